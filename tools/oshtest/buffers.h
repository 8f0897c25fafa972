/* The symmetric memory under test. */
#ifndef HY_TOOLS_OSHTEST_BUFFERS_H
#define HY_TOOLS_OSHTEST_BUFFERS_H

#include "callers.h"

enum { TRANSFERS = 4, MOST_BYTES = 1 << 20, AREA_BYTES = TRANSFERS * MOST_BYTES };
enum { MOST_MEMORIES = 3 };

/* The local operands of a round. The words are each transfer's last, and then the counter. */
typedef struct {
    char sources[TRANSFERS][MOST_BYTES], copies[TRANSFERS][MOST_BYTES];
    uint64_t words[TRANSFERS + 1];
} operands_t;

typedef struct {
    uint64_t flags[TRANSFERS], counter;
    _Alignas(256) char area[AREA_BYTES];
    operands_t operands;
} first_block_t;

typedef struct {
    const char *name;
    shmemx_space_t space;
    first_block_t *first;
    char *grown; /* A block for which the heap has grown since it was first used, or NULL. */
    uint64_t expected_counter;
} memory_t;

/* All PEs call these two. If there is no room, the library says why and the job ends. */
memory_t memory_open(const char *name, shmemx_space_t space);
void memory_grow(memory_t *memory);

/* One of several areas of the grown block, which lie across likely borders of its growths. */
char *memory_grown_area(const memory_t *memory, uint64_t choice);

/* Copies between any two kinds of local memory. */
void copy_locally(void *dest, const void *source, size_t bytes);

#endif
