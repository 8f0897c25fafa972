/*
 * A small source is eager: it travels in the sync slot, so one sync is enough. A larger one uses a
 * rendezvous: each member publishes where its source is and gets what it needs from the others, and
 * a second sync tells them that their sources are free.
 */
#include "coll/node/exchange.h"

#include "coll/access.h"
#include "rma/check.h"
#include "rma/strided.h"
#include "team/sync.h"

#include <stdlib.h>

/* An offset that no source has. */
#define NO_OFFSET (SIZE_MAX / 2)

typedef struct {
    const char *call;
    hy_team_t *team;
    hy_signature_t signature;
    bool is_eager; /* The same on all members. */

    char *dest;
    halyard_strides_t layout; /* Of all that is written to dest, with dest's step on both sides. */
    char *target; /* dest, or a private buffer if that overlaps what others still read. */
} exchange_t;

/* The sync carries this in place of a source that is not eager. */
typedef struct {
    hy_sym_offset_t location;
    size_t bytes;
} rendezvous_t;

_Static_assert(sizeof(rendezvous_t) <= HY_SYNC_LEAST_BYTES, "a rendezvous must fit any sync slot");

static void publish_source(const exchange_t *exchange, const void *source, size_t bytes)
{
    char scratch[HY_SYNC_MOST_BYTES];
    rendezvous_t mine = {.bytes = bytes};

    if (bytes > 0)
        mine.location = hy_check_readable(exchange->call, "source", source, bytes);
    if (exchange->is_eager)
        hy_sync_with_data(exchange->call, exchange->team, exchange->signature,
                          hy_coll_readable(exchange->call, exchange->team, source, bytes, scratch),
                          bytes);
    else
        hy_sync_with_data(exchange->call, exchange->team, exchange->signature, &mine, sizeof mine);
}

/* A source at `own_offset` of dest is already where it belongs, so nothing overwrites it. */
static void set_target(exchange_t *exchange, char *dest, halyard_strides_t layout,
                       const char *source, size_t source_bytes, size_t own_offset)
{
    const size_t span = halyard_span(&layout, layout.dest_step);

    exchange->target = exchange->dest = dest;
    exchange->layout = layout;
    if (span == 0)
        return;
    hy_check_symmetric(exchange->call, "dest", dest, span);
    if (!exchange->is_eager && halyard_overlap(dest, span, source, source_bytes) &&
        (uintptr_t)source - (uintptr_t)dest != own_offset)
        exchange->target = hy_allocate(exchange->call, 1, span);
}

static void finish(const exchange_t *exchange)
{
    if (!exchange->is_eager)
        hy_sync(exchange->call, exchange->team, exchange->signature);
    if (exchange->target != exchange->dest) {
        hy_put_strided(exchange->call, exchange->team->context, exchange->dest, exchange->target,
                       &exchange->layout, hy_job.pe);
        free(exchange->target);
    }
    hy_coll_flush(exchange->call, exchange->team);
}

/* A get cannot bring host memory to the GPU, but a put can. */
static void pull_to_gpu(const char *call, shmem_ctx_t context, char *dest, const char *source,
                        const halyard_strides_t *strides, int pe)
{
    const size_t span = halyard_span(strides, strides->source_step);
    char *readable, *staging = NULL;

    if (!hy_mapped(context, source, span, pe, &readable)) {
        readable = staging = hy_allocate(call, 1, span);
        hy_route_get(call, context, staging, source, span, pe);
    }
    hy_put_strided(call, context, dest, readable, strides, hy_job.pe);
    free(staging);
}

/* Copies to `dest_offset` of this PE's dest, from `offset` of the member's source. */
static void pull(const exchange_t *exchange, size_t dest_offset, int member, size_t offset,
                 const halyard_strides_t *strides)
{
    char *dest = exchange->target + dest_offset;
    const void *published = hy_sync_data(exchange->team, member);
    const int pe = hy_team_job_pe(exchange->team, member);

    if (exchange->is_eager) {
        hy_put_strided(exchange->call, exchange->team->context, dest,
                       (const char *)published + offset, strides, hy_job.pe);
        return;
    }

    const hy_sym_offset_t location = ((const rendezvous_t *)published)->location;
    const char *source = hy_local_address(location) + offset;
    if (pe == hy_job.pe && source == dest)
        return;
    if (!hy_sym_offset_is_on_gpu(location) && hy_is_on_gpu(dest))
        pull_to_gpu(exchange->call, exchange->team->context, dest, source, strides, pe);
    else
        hy_get_strided(exchange->call, exchange->team->context, dest, source, strides, pe);
}

static HY_COLD void pull_in_slices(const exchange_t *exchange, size_t offset, int member,
                                   size_t bytes)
{
    for (size_t done = 0; done < bytes; done += HY_BYTES_BETWEEN_YIELDS) {
        const halyard_strides_t slice =
            halyard_contiguous(hy_min(bytes - done, HY_BYTES_BETWEEN_YIELDS));

        pull(exchange, offset + done, member, done, &slice);
        hy_fiber_yield(true);
    }
}

static void pull_bytes(const exchange_t *exchange, size_t offset, int member, size_t bytes)
{
    const halyard_strides_t whole = halyard_contiguous(bytes);

    if (bytes > HY_BYTES_BETWEEN_YIELDS && hy_team_is_polled(exchange->team))
        pull_in_slices(exchange, offset, member, bytes);
    else if (bytes > 0)
        pull(exchange, offset, member, 0, &whole);
}

/* Each member starts with itself, so that they do not all read one source at once. */
static int member_at(const hy_team_t *team, int step)
{
    return team->me + step - (team->me + step < team->size ? 0 : team->size);
}

void hy_coll_node_broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                            size_t bytes, int root, bool to_root)
{
    exchange_t exchange = {.call = call,
                           .team = team,
                           .signature = hy_signature(HY_SYNC_BROADCAST, (uint32_t)root, bytes),
                           .is_eager = bytes <= hy_sync_capacity(team)};
    const size_t source_bytes = team->me == root ? bytes : 0;
    const size_t wanted = team->me != root || to_root ? bytes : 0;

    set_target(&exchange, dest, halyard_contiguous(wanted), source, source_bytes, 0);
    publish_source(&exchange, source, source_bytes);
    pull_bytes(&exchange, 0, root, wanted);
    finish(&exchange);
}

void hy_coll_node_fcollect(const char *call, hy_team_t *team, void *dest, const void *source,
                           size_t bytes)
{
    exchange_t exchange = {.call = call,
                           .team = team,
                           .signature = hy_signature(HY_SYNC_FCOLLECT, 0, bytes),
                           .is_eager = bytes <= hy_sync_capacity(team)};

    set_target(&exchange, dest,
               halyard_contiguous(hy_saturating_multiply(bytes, (size_t)team->size)), source, bytes,
               bytes * (size_t)team->me);
    publish_source(&exchange, source, bytes);
    for (int step = 0; step < team->size; step++) {
        const int member = member_at(team, step);

        pull_bytes(&exchange, bytes * (size_t)member, member, bytes);
    }
    finish(&exchange);
}

static size_t bytes_of(const hy_team_t *team, int member)
{
    return ((const rendezvous_t *)hy_sync_data(team, member))->bytes;
}

void hy_coll_node_collect(const char *call, hy_team_t *team, void *dest, const void *source,
                          size_t bytes)
{
    exchange_t exchange = {
        .call = call, .team = team, .signature = hy_signature(HY_SYNC_COLLECT, 0, 0)};
    size_t offset = 0, total = 0;

    publish_source(&exchange, source, bytes);
    for (int member = 0; member < team->size; member++) {
        if (member == team->me)
            offset = total;
        total += bytes_of(team, member);
    }
    set_target(&exchange, dest, halyard_contiguous(total), source, bytes, offset);
    for (int step = 0; step < team->size; step++) {
        const int member = member_at(team, step);

        if (member == 0)
            offset = 0;
        pull_bytes(&exchange, offset, member, bytes_of(team, member));
        offset += bytes_of(team, member);
    }
    finish(&exchange);
}

void hy_coll_node_alltoall(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                           const void *source, const halyard_strides_t *share)
{
    const size_t count = share->count, size = share->block;
    const halyard_strides_t all = {hy_saturating_multiply(count, (size_t)team->size), size,
                                   share->dest_step, share->source_step};
    const size_t source_span = halyard_span(&all, all.source_step);
    exchange_t exchange = {.call = call,
                           .team = team,
                           .signature = signature,
                           .is_eager = source_span <= hy_sync_capacity(team)};

    set_target(&exchange, dest, (halyard_strides_t){all.count, size, all.dest_step, all.dest_step},
               source, source_span, NO_OFFSET);
    publish_source(&exchange, source, source_span);
    for (int step = 0; step < team->size && count > 0; step++) {
        const int member = member_at(team, step);

        pull(&exchange, (size_t)member * count * all.dest_step, member,
             (size_t)team->me * count * all.source_step, share);
    }
    finish(&exchange);
}
