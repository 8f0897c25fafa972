/* Which PEs share a node, from what the test was started with and not from the library. */
#ifndef TESTS_SUPPORT_NODES_H
#define TESTS_SUPPORT_NODES_H

#include <shmem.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline int number_in(const char *variable)
{
    const char *text = getenv(variable);

    return text ? (int)strtol(text, NULL, 10) : 0;
}

/* On real hosts a test is given the PEs in each block, or the hosts of a round-robin mapping. */
static inline int node_of(int pe)
{
    const int block = number_in("HALYARD_PES_PER_NODE") + number_in("TEST_BLOCKS_OF");
    const int turns = number_in("TEST_TURNS_OF");

    return block > 0 ? pe / block : turns > 0 ? pe % turns : 0;
}

static inline bool is_on_node(int pe)
{
    return node_of(pe) == node_of(shmem_my_pe());
}

static inline bool maps_gpu_of(int pe)
{
    const char *peers = getenv("HALYARD_GPU_PEERS");

    return pe == shmem_my_pe() || (is_on_node(pe) && !(peers && strcmp(peers, "none") == 0));
}

static inline int count_node_pes(void)
{
    int count = 0;

    for (int pe = 0; pe < shmem_n_pes(); pe++)
        count += is_on_node(pe);
    return count;
}

static inline bool has_one_node(void)
{
    return count_node_pes() == shmem_n_pes();
}

#endif
