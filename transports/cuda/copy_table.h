/* How a copy between pageable memory and the GPU is cut up, by its size and direction. */
#ifndef HY_TRANSPORTS_CUDA_COPY_TABLE_H
#define HY_TRANSPORTS_CUDA_COPY_TABLE_H

#include "util/error.h"

enum { HY_MOST_ROWS = 16, HY_MOST_BUFFERS = 128, HY_MOST_HELPERS = 31 };

/* Buffers are multiples of this, and aligned to it as their GPU memory is. */
enum { HY_BUFFER_GRAIN = 128 };

typedef enum { HY_TO_GPU, HY_FROM_GPU } hy_direction_t;

typedef struct {
    size_t up_to;   /* The largest copy that the row serves. The last row serves all the rest. */
    size_t buffer;  /* The size of each. */
    size_t count;   /* Of buffers in the ring. */
    size_t helpers; /* Threads that copy beside the caller. */
} hy_copy_row_t;

typedef struct {
    size_t nrows;
    hy_copy_row_t rows[HY_MOST_ROWS];
} hy_copy_table_t;

/* Reads rows of the form UP_TO:BUFFER:COUNT:THREADS, with commas between them. */
bool hy_copy_table_parse(const char *text, hy_copy_table_t *table, hy_reason_t *why);

/* Takes each direction's table from its setting, or else the built-in one. */
bool hy_copy_tables_read(hy_reason_t *why);

hy_copy_row_t hy_copy_row(hy_direction_t direction, size_t bytes);

#endif
