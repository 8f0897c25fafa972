#include "boot/placement.h"

#include "diag/status_table.h"
#include "util/error.h"

#include <stdlib.h>

hy_node_t hy_node;
hy_host_t hy_host;
hy_runs_t hy_runs;

/* The index of the last of `count` ascending numbers that is at most `number`, or else 0. */
static int last_up_to(const int *numbers, int count, int number)
{
    int low = 0;

    while (count > 1) {
        const int half = count / 2;

        low += numbers[low + half] <= number ? half : 0;
        count -= half;
    }
    return low;
}

int hy_run_of(const hy_runs_t *runs, int number)
{
    return last_up_to(runs->firsts, runs->count, number);
}

int hy_host_rank(int pe)
{
    const int rank = last_up_to(hy_host.pes, hy_host.size, pe);

    return hy_host.pes[rank] == pe ? rank : -1;
}

static bool share_host(const uint64_t *hosts, int pe, int other)
{
    return !hosts || hosts[pe] == hosts[other];
}

static hy_node_t run_around(int pe)
{
    const int *firsts = &hy_runs.firsts[hy_run_of(&hy_runs, pe)];

    return (hy_node_t){firsts[0], 1, firsts[1] - firsts[0], pe - firsts[0]};
}

/*
 * With round-robin placement, each PE is a run of one. Such PEs of a host form a node if their
 * numbers have a constant stride.
 */
static hy_node_t strided_node_of(int pe, size_t most_per_node)
{
    hy_node_t node = {.stride = 1};

    for (int rank = 0; rank < hy_host.size; rank++) {
        const int other = hy_host.pes[rank];

        if (run_around(other).size > 1)
            continue;
        if (node.size == 1 && most_per_node > 1)
            node.stride = other - node.start;
        if (node.size > 0 && (size_t)node.size < most_per_node &&
            other == node.start + node.size * node.stride)
            node.size++;
        else if (other <= pe)
            node = (hy_node_t){other, 1, 1, 0};
        else
            break;
    }
    node.rank = (pe - node.start) / node.stride;
    return node;
}

void hy_placement_find(const char *call, int pe, int npes, const uint64_t *hosts,
                       size_t most_per_node)
{
    hy_host = (hy_host_t){.pes = hy_allocate(call, (size_t)npes, sizeof(int))};
    hy_runs = (hy_runs_t){.firsts = hy_allocate(call, (size_t)npes + 1, sizeof(int))};
    for (int other = 0; other < npes; other++) {
        if (share_host(hosts, pe, other))
            hy_host.pes[hy_host.size++] = other;
        if (other == 0 || !share_host(hosts, other - 1, other) ||
            (size_t)(other - hy_runs.firsts[hy_runs.count - 1]) == most_per_node)
            hy_runs.firsts[hy_runs.count++] = other;
    }
    if (hy_host.size > HY_MOST_PES_ON_A_HOST)
        hy_fatal(call, "%d PEs are too many for one host; start at most %d on each", hy_host.size,
                 HY_MOST_PES_ON_A_HOST);
    hy_runs.firsts[hy_runs.count] = npes;
    hy_host.rank = hy_host_rank(pe);
    hy_node = run_around(pe);
    if (hy_node.size == 1)
        hy_node = strided_node_of(pe, most_per_node);
}

void hy_placement_clear(void)
{
    free(hy_host.pes);
    free(hy_runs.firsts);
    hy_host = (hy_host_t){0};
    hy_runs = (hy_runs_t){0};
}
