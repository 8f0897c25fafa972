/* Short forms for the tests of graphs. */
#ifndef TESTS_SUPPORT_GRAPHS_H
#define TESTS_SUPPORT_GRAPHS_H

#include "check.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define V SHMEMX_VAL
#define NOW SHMEMX_NOW
#define ALL SHMEMX_ALL

static inline shmemx_graph_t new_graph(shmemx_space_t arena_space, size_t arena_bytes)
{
    shmemx_graph_t graph;

    CHECK(shmemx_graph_create(SHMEM_TEAM_WORLD, arena_space, arena_bytes, &graph) == 0);
    return graph;
}

static inline void launch(shmemx_graph_t graph, const uint64_t *params)
{
    CHECK(shmemx_graph_launch(graph, params) == 0);
}

static inline uint64_t value_of(shmemx_graph_t graph, shmemx_val_t value)
{
    uint64_t result = 0xbad;

    CHECK(shmemx_graph_wait(graph, value, &result) == 0);
    return result;
}

static inline void run(shmemx_graph_t graph, const uint64_t *params)
{
    launch(graph, params);
    CHECK(value_of(graph, ALL) == 0);
}

static inline bool has_background_thread(void)
{
    const char *progress = getenv("HALYARD_GRAPH_PROGRESS");

    return !progress || strcmp(progress, "caller") != 0;
}

/* Bytes that differ by seed and offset. The caller frees them. */
static inline unsigned char *pattern(size_t bytes, uint64_t seed)
{
    unsigned char *data = (unsigned char *)malloc(bytes + sizeof seed);

    CHECK(data != NULL);
    for (size_t i = 0; i < bytes; i += sizeof seed) {
        const uint64_t word = next_random(&seed) * 0x100000001U;

        memcpy(data + i, &word, sizeof word);
    }
    return data;
}

static inline void fill(void *memory, size_t bytes, uint64_t seed)
{
    unsigned char *data = pattern(bytes, seed);

    CHECK(shmemx_memcpy(memory, data, bytes) == 0);
    free(data);
}

static inline bool is_filled(const void *memory, size_t bytes, uint64_t seed)
{
    unsigned char *data = pattern(bytes, seed), *found = (unsigned char *)malloc(bytes + 1);

    CHECK(found != NULL && shmemx_memcpy(found, memory, bytes) == 0);

    const bool is_same = memcmp(found, data, bytes) == 0;
    free(found);
    free(data);
    return is_same;
}

/* Collective: a name in the working folder that all PEs get, and no other job. */
static inline const char *shared_path(void)
{
    static char path[64];
    static long id;

    shmem_barrier_all();
    id = getpid();
    shmem_long_broadcast(SHMEM_TEAM_WORLD, &id, &id, 1, 0);
    snprintf(path, sizeof path, "graph-%ld", id);
    return path;
}

#endif
