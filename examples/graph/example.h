/* What the graph examples share. */
#ifndef EXAMPLES_GRAPH_EXAMPLE_H
#define EXAMPLES_GRAPH_EXAMPLE_H

#include <shmemx.h>
#include <stdbool.h>
#include <stdio.h>

#define V SHMEMX_VAL
#define NOW SHMEMX_NOW

/* The library has printed why. */
static inline void check(int code)
{
    if (code != 0)
        shmem_global_exit(1);
}

static inline shmemx_graph_t new_graph(size_t arena_bytes)
{
    shmemx_graph_t graph;

    check(shmemx_graph_create(SHMEM_TEAM_WORLD, SHMEMX_SPACE_HOST, arena_bytes, &graph));
    return graph;
}

/* Ends the job's use of the library, and returns the status for main. */
static inline int finish(shmemx_graph_t graph, const char *what, bool is_right)
{
    static int wrong;

    wrong = !is_right;
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (shmem_my_pe() == 0)
        printf("%s on %d PEs: %s\n", what, shmem_n_pes(), wrong ? "WRONG" : "right");
    shmemx_graph_destroy(graph);
    shmem_finalize();
    return wrong != 0;
}

#endif
