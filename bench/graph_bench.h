/* What the files of the graph benchmark share. */
#ifndef BENCH_GRAPH_BENCH_H
#define BENCH_GRAPH_BENCH_H

#include "timing.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>

#define V SHMEMX_VAL
#define NOW SHMEMX_NOW
#define say(...) (shmem_my_pe() == 0 ? (void)printf(__VA_ARGS__) : (void)0)

void time_collectives(void);
void time_hiding(void);

static inline bool has_one_node(void)
{
    return shmem_team_n_pes(SHMEM_TEAM_SHARED) == shmem_n_pes();
}

static inline shmemx_graph_t new_graph(size_t arena_bytes)
{
    shmemx_graph_t graph;

    require(!shmemx_graph_create(SHMEM_TEAM_WORLD, SHMEMX_SPACE_HOST, arena_bytes, &graph),
            "making a graph");
    return graph;
}

static inline uint64_t value_of(shmemx_graph_t graph, shmemx_val_t value)
{
    uint64_t result = 0;

    require(shmemx_graph_wait(graph, value, &result) == 0, "a launch");
    return result;
}

static inline void run(shmemx_graph_t graph, const uint64_t *params)
{
    require(shmemx_graph_launch(graph, params) == 0, "launching");
    (void)value_of(graph, SHMEMX_ALL);
}

#endif
