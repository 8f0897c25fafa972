/*
 * Where the PEs are. A host is a machine. A node is a set of its PEs that map each other's memory:
 * all of them, unless their numbers have no one stride, or HALYARD_PES_PER_NODE divides them.
 */
#ifndef HY_BOOT_PLACEMENT_H
#define HY_BOOT_PLACEMENT_H

#include "util/base.h"

#include <halyard/operations.h>

/* A PE's rank is its position in its node, or among the PEs of its host. */
typedef struct {
    int start, stride, size; /* Rank i is PE start + i * stride. */
    int rank;
} hy_node_t;

typedef struct {
    int *pes; /* Ascending. */
    int size, rank;
} hy_host_t;

/* Runs of consecutive numbers that share a node. Run i is firsts[i] to firsts[i + 1] - 1. */
typedef struct {
    int *firsts;
    int count;
} hy_runs_t;

/* This PE's node and host, and the runs of the whole job. */
extern HY_HIDDEN hy_node_t hy_node;
extern HY_HIDDEN hy_host_t hy_host;
extern HY_HIDDEN hy_runs_t hy_runs;

/* `hosts` has a number for each PE's host, or is NULL if there is one host. */
void hy_placement_find(const char *call, int pe, int npes, const uint64_t *hosts,
                       size_t most_per_node);
void hy_placement_clear(void);

/* This and hy_host_rank return -1 for a PE that is elsewhere. */
HY_INLINE int hy_node_rank(int pe)
{
    if (HY_LIKELY(hy_node.stride == 1))
        return (unsigned)(pe - hy_node.start) < (unsigned)hy_node.size ? pe - hy_node.start : -1;
    return halyard_position_in(hy_node.start, hy_node.stride, hy_node.size, pe);
}

int hy_host_rank(int pe);

HY_INLINE int hy_node_pe(int rank)
{
    return hy_node.start + rank * hy_node.stride;
}

/* The run that holds `number`. */
int hy_run_of(const hy_runs_t *runs, int number);

#endif
