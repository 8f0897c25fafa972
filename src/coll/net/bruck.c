#include "coll/net/bruck.h"

#include <stdlib.h>

/* Up to here a message costs more than carrying a share through several leaders. */
#define LARGEST_RELAYED_SHARE 256
#define MOST_BYTES_RELAYED (8 * HY_MIB)

typedef struct {
    const char *call;
    hy_team_t *team;
    size_t share_bytes;

    /* A Bruck block has a cell for each sender of one node run and each receiver of another. */
    size_t side, block_bytes;
} relay_t;

static size_t largest_run(const hy_runs_t *node_runs)
{
    size_t largest = 0;

    for (int run = 0; run < node_runs->count; run++)
        largest = hy_max(largest, (size_t)(node_runs->firsts[run + 1] - node_runs->firsts[run]));
    return largest;
}

/*
 * Before the exchange, block i is for the run that is i further on. Afterwards it is from the run
 * that is i further back.
 */
static void transpose(const relay_t *relay, size_t member, char *packed, char *blocks, bool packs)
{
    const hy_runs_t *node_runs = &relay->team->node_runs;
    const int me = relay->team->own_run;

    for (int run = 0; run < node_runs->count; run++) {
        const int distance = ((packs ? run - me : me - run) + node_runs->count) % node_runs->count;
        char *block = blocks + (size_t)distance * relay->block_bytes;

        for (size_t other = 0;
             other < (size_t)(node_runs->firsts[run + 1] - node_runs->firsts[run]);
             other++, packed += relay->share_bytes) {
            if (packs)
                memcpy(block + (member * relay->side + other) * relay->share_bytes, packed,
                       relay->share_bytes);
            else
                memcpy(packed, block + (other * relay->side + member) * relay->share_bytes,
                       relay->share_bytes);
        }
    }
}

/* In Bruck's algorithm a block moves on by each power of two that its distance contains. */
static void bruck_exchange(const relay_t *relay, char *blocks)
{
    const size_t count = (size_t)relay->team->node_runs.count, size = relay->block_bytes;
    char *out = hy_allocate(relay->call, count, size), *in = out + count / 2 * size;

    for (size_t bit = 1; bit < count; bit *= 2) {
        size_t bytes = 0;

        for (size_t i = bit; i < count; i = (i + 1) | bit, bytes += size)
            memcpy(out + bytes, blocks + i * size, size);
        hy_leaders_shift(relay->call, relay->team, (int)bit, out, (int)bit, in, bytes);
        bytes = 0;
        for (size_t i = bit; i < count; i = (i + 1) | bit, bytes += size)
            memcpy(blocks + i * size, in + bytes, size);
    }
    free(out);
}

/* `packed` has the sources of the node's members on entry, and their dests on return. */
static void lead(const relay_t *relay, char *packed)
{
    const size_t members = (size_t)relay->team->node_team->size;
    const size_t each = (size_t)relay->team->size * relay->share_bytes;
    char *blocks =
        hy_allocate(relay->call, (size_t)relay->team->node_runs.count, relay->block_bytes);

    for (size_t member = 0; member < members; member++)
        transpose(relay, member, packed + member * each, blocks, true);
    bruck_exchange(relay, blocks);
    for (size_t member = 0; member < members; member++)
        transpose(relay, member, packed + member * each, blocks, false);
    free(blocks);
}

bool hy_coll_net_try_bruck(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall)
{
    hy_team_t *node_team = team->node_team;
    const size_t side = largest_run(&team->node_runs), bytes = alltoall->source_bytes;
    const relay_t relay = {call, team, alltoall->share_bytes, side,
                           halyard_bytes(side * side, alltoall->share_bytes)};

    if (relay.share_bytes > LARGEST_RELAYED_SHARE ||
        relay.block_bytes > MOST_BYTES_RELAYED / (size_t)team->node_runs.count)
        return false;

    char *packed = node_team->me == 0 ? hy_allocate(call, (size_t)node_team->size, bytes) : NULL;
    hy_coll_node_gather(call, node_team, alltoall->signature, packed, alltoall->source,
                        alltoall->source_layout, bytes);
    if (packed) {
        hy_leaders_allreduce(call, team, alltoall->signature, NULL, 0, NULL);
        lead(&relay, packed);
    }
    hy_coll_node_scatter(call, node_team, alltoall->signature, alltoall->dest,
                         alltoall->dest_layout, packed, bytes);
    free(packed);
    return true;
}
