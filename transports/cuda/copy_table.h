/* The tuning table, which gives a staged copy its buffers and threads by size and direction. */
#ifndef HY_TRANSPORTS_CUDA_COPY_TABLE_H
#define HY_TRANSPORTS_CUDA_COPY_TABLE_H

#include "util/error.h"

enum { HY_MOST_ROWS = 16, HY_MOST_BUFFERS = 128, HY_MOST_COPY_WORKERS = 31 };

/* A buffer's size is a multiple of this. Modulo this, its address equals that of its GPU memory. */
enum { HY_BUFFER_ALIGNMENT = 128 };

typedef enum { HY_TO_GPU, HY_FROM_GPU } hy_direction_t;

typedef struct {
    size_t up_to;   /* The largest copy that the row serves. The last row serves all the rest. */
    size_t buffer;  /* The size of each buffer. */
    size_t count;   /* The number of buffers in the ring. */
    size_t workers; /* Threads that copy beside the caller. */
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
