/*
 * Small shares are relayed by the leaders. Each member gets large ones directly from their sources.
 */
#include "coll/net/alltoall.h"

#include "coll/access.h"
#include "rma/check.h"
#include "rma/strided.h"
#include "team/leaders.h"
#include "team/sync.h"

#include <stdlib.h>

/* Up to here a message costs more than carrying a share through several leaders. */
#define LARGEST_RELAYED_SHARE 256
#define MOST_BYTES_RELAYED (8 * HY_MIB)

typedef struct {
    const char *call;
    hy_team_t *team;
    char *dest;
    const char *source;
    halyard_strides_t share;
    size_t share_bytes;

    /* A Bruck block has a cell for each sender of one node run and each receiver of another. */
    size_t side, block_bytes;
} alltoall_t;

static size_t largest_run(const hy_runs_t *node_runs)
{
    size_t largest = 0;

    for (int run = 0; run < node_runs->count; run++)
        largest = hy_max(largest, (size_t)(node_runs->firsts[run + 1] - node_runs->firsts[run]));
    return largest;
}

/* Packs a member's whole source, or unpacks into its whole dest. */
static void copy_packed(const alltoall_t *alltoall, int pe, char *packed, bool is_source)
{
    const halyard_strides_t *share = &alltoall->share;
    const size_t count = share->count * (size_t)alltoall->team->size;

    if (is_source)
        hy_get_strided(alltoall->call, alltoall->team->context, packed, alltoall->source,
                       &(halyard_strides_t){count, share->block, share->block, share->source_step},
                       pe);
    else
        hy_put_strided(alltoall->call, alltoall->team->context, alltoall->dest, packed,
                       &(halyard_strides_t){count, share->block, share->dest_step, share->block},
                       pe);
    hy_coll_flush(alltoall->call, alltoall->team);
}

/*
 * Before the exchange, block i is for the run that is i further on. Afterwards it is from the run
 * that is i further back.
 */
static void transpose(const alltoall_t *alltoall, size_t member, char *packed, char *blocks,
                      bool packs)
{
    const hy_runs_t *node_runs = &alltoall->team->node_runs;
    const int me = alltoall->team->own_run;

    for (int run = 0; run < node_runs->count; run++) {
        const int distance = ((packs ? run - me : me - run) + node_runs->count) % node_runs->count;
        char *block = blocks + (size_t)distance * alltoall->block_bytes;

        for (size_t other = 0;
             other < (size_t)(node_runs->firsts[run + 1] - node_runs->firsts[run]);
             other++, packed += alltoall->share_bytes) {
            if (packs)
                memcpy(block + (member * alltoall->side + other) * alltoall->share_bytes, packed,
                       alltoall->share_bytes);
            else
                memcpy(packed, block + (other * alltoall->side + member) * alltoall->share_bytes,
                       alltoall->share_bytes);
        }
    }
}

/* In Bruck's algorithm a block moves on by each power of two that its distance contains. */
static void bruck_exchange(const alltoall_t *alltoall, char *blocks)
{
    const size_t count = (size_t)alltoall->team->node_runs.count, size = alltoall->block_bytes;
    char *out = hy_allocate(alltoall->call, count, size), *in = out + count / 2 * size;

    for (size_t bit = 1; bit < count; bit *= 2) {
        size_t bytes = 0;

        for (size_t i = bit; i < count; i = (i + 1) | bit, bytes += size)
            memcpy(out + bytes, blocks + i * size, size);
        hy_leaders_shift(alltoall->call, alltoall->team, (int)bit, out, (int)bit, in, bytes);
        bytes = 0;
        for (size_t i = bit; i < count; i = (i + 1) | bit, bytes += size)
            memcpy(blocks + i * size, in + bytes, size);
    }
    free(out);
}

static void relay(const alltoall_t *alltoall)
{
    const hy_team_t *run = alltoall->team->node_team;
    char *blocks =
        hy_allocate(alltoall->call, (size_t)alltoall->team->node_runs.count, alltoall->block_bytes);
    char *packed = hy_allocate(alltoall->call, (size_t)alltoall->team->size, alltoall->share_bytes);

    for (int member = 0; member < run->size; member++) {
        copy_packed(alltoall, hy_team_job_pe(run, member), packed, true);
        transpose(alltoall, (size_t)member, packed, blocks, true);
    }
    bruck_exchange(alltoall, blocks);
    for (int member = 0; member < run->size; member++) {
        transpose(alltoall, (size_t)member, packed, blocks, false);
        copy_packed(alltoall, hy_team_job_pe(run, member), packed, false);
    }
    free(packed);
    free(blocks);
}

/* Into dest, or into a packed `packed` if that is not NULL. Each member starts with itself. */
static void pull_shares(const alltoall_t *alltoall, char *packed)
{
    const hy_team_t *team = alltoall->team;
    halyard_strides_t share = alltoall->share;
    const char *source = alltoall->source + (size_t)team->me * share.count * share.source_step;

    if (packed)
        share.dest_step = share.block;
    for (int step = 0; step < team->size; step++) {
        const int member = (team->me + step) % team->size, pe = hy_team_job_pe(team, member);
        char *dest =
            (packed ? packed : alltoall->dest) + (size_t)member * share.count * share.dest_step;

        if (halyard_has_no_gaps(&share))
            hy_get_nbi(alltoall->call, alltoall->team->context, dest, source, alltoall->share_bytes,
                       pe);
        else
            hy_get_strided(alltoall->call, alltoall->team->context, dest, source, &share, pe);
    }
    hy_quiet(alltoall->call, alltoall->team->context);
}

void hy_coll_net_alltoall(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                          const void *source, const halyard_strides_t *share)
{
    alltoall_t alltoall = {.call = call,
                           .team = team,
                           .dest = dest,
                           .source = source,
                           .share = *share,
                           .share_bytes = halyard_bytes(share->count, share->block),
                           .side = largest_run(&team->node_runs)};
    halyard_strides_t all = *share;

    all.count = halyard_bytes(share->count, (size_t)team->size);
    alltoall.block_bytes = halyard_bytes(alltoall.side * alltoall.side, alltoall.share_bytes);

    const size_t dest_span = halyard_span(&all, all.dest_step);
    const size_t source_span = halyard_span(&all, all.source_step);
    if (alltoall.share_bytes > 0) {
        hy_check_symmetric(call, "dest", dest, dest_span);
        hy_check_readable(call, "source", source, source_span);
    }
    hy_sync(call, team, signature);
    if (alltoall.share_bytes == 0)
        return;
    if (alltoall.share_bytes <= LARGEST_RELAYED_SHARE &&
        alltoall.block_bytes <= MOST_BYTES_RELAYED / (size_t)team->node_runs.count) {
        if (team->node_team->me == 0)
            relay(&alltoall);
        hy_sync(call, team->node_team, signature);
        return;
    }

    /* Others still read the source, and a get cannot bring host memory to the GPU. */
    char *packed = hy_is_on_gpu(dest) || halyard_overlap(dest, dest_span, source, source_span)
                       ? hy_allocate(call, (size_t)team->size, alltoall.share_bytes)
                       : NULL;
    pull_shares(&alltoall, packed);
    hy_sync(call, team, signature);
    if (packed)
        copy_packed(&alltoall, hy_job.pe, packed, false);
    free(packed);
}
