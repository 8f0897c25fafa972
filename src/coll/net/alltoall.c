/* All-to-alls across nodes. Small shares go by way of the leaders, and large ones directly. */
#include "coll/net/alltoall.h"

#include "rma/access.h"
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

    /* A parcel has a cell for each sender of one part and each receiver of another. */
    size_t side, parcel_bytes;
} alltoall_t;

static size_t largest_part(const hy_runs_t *node_runs)
{
    size_t largest = 0;

    for (int part = 0; part < node_runs->count; part++)
        largest = hy_max(largest, (size_t)(node_runs->firsts[part + 1] - node_runs->firsts[part]));
    return largest;
}

/* A member's whole array as packed `row`: from its source, or to its dest. */
static void copy_row(const alltoall_t *task, int pe, char *row, bool is_source)
{
    const halyard_strides_t *share = &task->share;
    const size_t count = share->count * (size_t)task->team->size;

    if (is_source)
        hy_get_strided(task->call, SHMEM_CTX_DEFAULT, row, task->source,
                       &(halyard_strides_t){count, share->block, share->block, share->source_step},
                       pe);
    else
        hy_put_strided(task->call, SHMEM_CTX_DEFAULT, task->dest, row,
                       &(halyard_strides_t){count, share->block, share->dest_step, share->block},
                       pe);
    hy_local_flush(task->call);
}

/* Parcel i is for the part i places on while it is packed, and from the one i places back after. */
static void sort_row(const alltoall_t *task, size_t member, char *row, char *parcels, bool packs)
{
    const hy_runs_t *node_runs = &task->team->node_runs;
    const int me = task->team->own_run;

    for (int part = 0; part < node_runs->count; part++) {
        const int distance =
            ((packs ? part - me : me - part) + node_runs->count) % node_runs->count;
        char *parcel = parcels + (size_t)distance * task->parcel_bytes;

        for (size_t other = 0;
             other < (size_t)(node_runs->firsts[part + 1] - node_runs->firsts[part]);
             other++, row += task->share_bytes) {
            if (packs)
                memcpy(parcel + (member * task->side + other) * task->share_bytes, row,
                       task->share_bytes);
            else
                memcpy(row, parcel + (other * task->side + member) * task->share_bytes,
                       task->share_bytes);
        }
    }
}

/* Bruck's algorithm: a parcel moves on by each power of two that its distance has in it. */
static void pass_parcels(const alltoall_t *task, char *parcels)
{
    const size_t count = (size_t)task->team->node_runs.count, size = task->parcel_bytes;
    char *out = hy_allocate(task->call, count, size), *in = out + count / 2 * size;

    for (size_t bit = 1; bit < count; bit *= 2) {
        size_t bytes = 0;

        for (size_t i = bit; i < count; i = (i + 1) | bit, bytes += size)
            memcpy(out + bytes, parcels + i * size, size);
        hy_leaders_shift(task->call, task->team, (int)bit, out, (int)bit, in, bytes);
        bytes = 0;
        for (size_t i = bit; i < count; i = (i + 1) | bit, bytes += size)
            memcpy(parcels + i * size, in + bytes, size);
    }
    free(out);
}

static void relay(const alltoall_t *task)
{
    const hy_team_t *part = task->team->node_team;
    char *parcels =
        hy_allocate(task->call, (size_t)task->team->node_runs.count, task->parcel_bytes);
    char *row = hy_allocate(task->call, (size_t)task->team->size, task->share_bytes);

    for (int member = 0; member < part->size; member++) {
        copy_row(task, hy_team_job_pe(part, member), row, true);
        sort_row(task, (size_t)member, row, parcels, true);
    }
    pass_parcels(task, parcels);
    for (int member = 0; member < part->size; member++) {
        sort_row(task, (size_t)member, row, parcels, false);
        copy_row(task, hy_team_job_pe(part, member), row, false);
    }
    free(row);
    free(parcels);
}

/* Into dest, or into a packed `row` if that is not NULL. Each member starts with itself. */
static void pull_shares(const alltoall_t *task, char *row)
{
    const hy_team_t *team = task->team;
    halyard_strides_t share = task->share;
    const char *source = task->source + (size_t)team->me * share.count * share.source_step;

    if (row)
        share.dest_step = share.block;
    for (int step = 0; step < team->size; step++) {
        const int member = (team->me + step) % team->size, pe = hy_team_job_pe(team, member);
        char *dest = (row ? row : task->dest) + (size_t)member * share.count * share.dest_step;

        if (halyard_has_no_gaps(&share))
            hy_get_nbi(task->call, SHMEM_CTX_DEFAULT, dest, source, task->share_bytes, pe);
        else
            hy_get_strided(task->call, SHMEM_CTX_DEFAULT, dest, source, &share, pe);
    }
    hy_quiet(task->call, SHMEM_CTX_DEFAULT);
}

void hy_coll_net_alltoall(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                          const void *source, const halyard_strides_t *share)
{
    alltoall_t task = {.call = call,
                       .team = team,
                       .dest = dest,
                       .source = source,
                       .share = *share,
                       .share_bytes = halyard_bytes(share->count, share->block),
                       .side = largest_part(&team->node_runs)};
    halyard_strides_t all = *share;

    all.count = halyard_bytes(share->count, (size_t)team->size);
    task.parcel_bytes = halyard_bytes(task.side * task.side, task.share_bytes);

    const size_t dest_span = halyard_span(&all, all.dest_step);
    const size_t source_span = halyard_span(&all, all.source_step);
    if (task.share_bytes > 0) {
        hy_check_symmetric(call, "dest", dest, dest_span);
        hy_check_readable(call, "source", source, source_span);
    }
    hy_sync(call, team, signature);
    if (task.share_bytes == 0)
        return;
    if (task.share_bytes <= LARGEST_RELAYED_SHARE &&
        task.parcel_bytes <= MOST_BYTES_RELAYED / (size_t)team->node_runs.count) {
        if (team->node_team->me == 0)
            relay(&task);
        hy_sync(call, team->node_team, signature);
        return;
    }

    /* Others still read the source, and a get cannot bring host memory to the GPU. */
    char *row = hy_is_on_gpu(dest) || halyard_overlap(dest, dest_span, source, source_span)
                    ? hy_allocate(call, (size_t)team->size, task.share_bytes)
                    : NULL;
    pull_shares(&task, row);
    hy_sync(call, team, signature);
    if (row)
        copy_row(&task, hy_job.pe, row, false);
    free(row);
}
