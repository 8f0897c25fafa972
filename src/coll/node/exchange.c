/*
 * A small source is eager: it travels in the sync slot, so one sync is enough. From a larger one
 * each member copies what it needs. Either way only its owner writes a dest, which can be any
 * memory.
 */
#include "coll/node/exchange.h"

/* An array and its layout. */
typedef struct {
    hy_array_t array;
    hy_layout_t layout;
} operand_t;

HY_INLINE operand_t without_gaps(hy_array_t array)
{
    return (operand_t){array, {0, 0}};
}

/* Each member starts with itself, so that they do not all read one source at once. */
static int member_at(const hy_team_t *team, int step)
{
    return team->me + step - (team->me + step < team->size ? 0 : team->size);
}

HY_INLINE void send_eager(const char *call, hy_team_t *team, hy_signature_t signature,
                          operand_t source, size_t bytes)
{
    hy_array_copy_strided(call, team, hy_sync_next_data(team), source.array.address,
                          hy_layout_packed(source.layout), source.layout, bytes,
                          source.array.is_direct);
    hy_sync_with_data(call, team, signature, NULL, 0);
}

/* Copies `share` of the member's source to the share at `offset` of dest. */
HY_INLINE void receive_eager(const char *call, hy_team_t *team, operand_t dest, size_t offset,
                             int member, hy_share_t share)
{
    hy_array_copy_strided(call, team, dest.array.address + hy_layout_offset(dest.layout, offset),
                          (const char *)hy_sync_data(team, member) + share.offset, dest.layout,
                          hy_layout_packed(dest.layout), share.bytes, dest.array.is_direct);
}

static __attribute__((noinline)) void pull_any(const hy_rounds_t *rounds, hy_piece_t piece,
                                               size_t bytes, char *to, hy_layout_t layout)
{
    const size_t most = hy_team_is_polled(rounds->team) ? HY_BYTES_BETWEEN_YIELDS : bytes;

    for (size_t at = 0; at < bytes; at += most) {
        hy_rounds_read_any(rounds, piece, at, hy_min(bytes - at, most),
                           to + hy_layout_offset(layout, at), layout);
        if (bytes > most)
            hy_fiber_yield(true);
    }
}

/* Copies this round's piece of `share` of the member's source to the share at `offset` of dest. */
HY_INLINE void pull(const hy_rounds_t *rounds, operand_t dest, size_t offset, int member,
                    hy_share_t share)
{
    const size_t bytes = hy_rounds_piece_bytes(rounds, share.bytes);

    if (bytes == 0)
        return;

    const hy_piece_t piece = hy_rounds_source(rounds, member, share.offset);
    char *to = dest.array.address + hy_layout_offset(dest.layout, offset + rounds->done);
    if (to == piece.address && piece.pe == HY_ANY_PE)
        return;
    if (HY_UNLIKELY(!piece.is_direct || !dest.array.is_direct || dest.layout.element > 0 ||
                    (bytes > HY_BYTES_BETWEEN_YIELDS && hy_team_is_polled(rounds->team))))
        pull_any(rounds, piece, bytes, to, dest.layout);
    else if (hy_rounds_are_streamed(rounds, bytes))
        hy_copy_part(to, piece.address, bytes, true);
    else
        hy_copy(to, piece.address, bytes);
}

/*
 * Returns dest, or a private buffer if dest overlaps what is still to be read. A source at
 * `own_offset` of dest is already where it belongs, so nothing overwrites it.
 */
HY_INLINE operand_t choose_target(const hy_rounds_t *rounds, char *dest, size_t bytes,
                                  size_t own_offset)
{
    const hy_array_t array = hy_array_dest(rounds->call, dest, bytes, 1);
    const char *source = rounds->source.address;

    if (HY_UNLIKELY(halyard_overlap(dest, bytes, source, rounds->bytes)) &&
        (uintptr_t)source - (uintptr_t)dest != own_offset)
        return without_gaps(hy_array_private(hy_allocate(rounds->call, 1, bytes)));
    return without_gaps(array);
}

void hy_coll_node_broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                            size_t bytes, int root, bool wants)
{
    const hy_signature_t signature = hy_signature(HY_SYNC_BROADCAST, (uint32_t)root, bytes);
    const size_t source_bytes = team->me == root ? bytes : 0;
    const hy_array_t own = hy_array_source(call, source, source_bytes, 1);
    const hy_share_t share = {0, wants ? bytes : 0};
    hy_rounds_t rounds;

    if (bytes <= hy_sync_capacity(team)) {
        const operand_t target = without_gaps(hy_array_dest(call, dest, share.bytes, 1));

        send_eager(call, team, signature, without_gaps(own), source_bytes);
        receive_eager(call, team, target, 0, root, share);
        hy_coll_flush(call, team);
        return;
    }
    hy_rounds_init(&rounds, call, team, signature, own, source_bytes);
    rounds.root = root;

    const operand_t target = choose_target(&rounds, dest, share.bytes, 0);
    hy_rounds_begin(&rounds);
    do
        pull(&rounds, target, 0, root, share);
    while (hy_rounds_next(&rounds));
    hy_array_write_back(call, team, dest, target.array.address, share.bytes, NULL);
}

/* In these two, `share` of each member's source goes to that member's position in dest. */
HY_INLINE void exchange_eager(const char *call, hy_team_t *team, hy_signature_t signature,
                              operand_t dest, operand_t source, size_t bytes, hy_share_t share)
{
    send_eager(call, team, signature, source, bytes);
    for (int member = 0; member < team->size && share.bytes > 0; member++)
        receive_eager(call, team, dest, share.bytes * (size_t)member, member, share);
    hy_coll_flush(call, team);
}

HY_INLINE void pull_from_all(hy_rounds_t *rounds, operand_t dest, hy_share_t share)
{
    hy_rounds_begin(rounds);
    do {
        for (int step = 0; step < rounds->team->size; step++) {
            const int member = member_at(rounds->team, step);

            pull(rounds, dest, share.bytes * (size_t)member, member, share);
        }
    } while (hy_rounds_next(rounds));
}

void hy_coll_node_fcollect(const char *call, hy_team_t *team, void *dest, const void *source,
                           size_t bytes)
{
    const hy_signature_t signature = hy_signature(HY_SYNC_FCOLLECT, 0, bytes);
    const size_t total = hy_saturating_multiply(bytes, (size_t)team->size);
    const hy_array_t own = hy_array_source(call, source, bytes, 1);
    hy_rounds_t rounds;

    if (bytes <= hy_sync_capacity(team)) {
        exchange_eager(call, team, signature, without_gaps(hy_array_dest(call, dest, total, 1)),
                       without_gaps(own), bytes, (hy_share_t){0, bytes});
        return;
    }
    hy_rounds_init(&rounds, call, team, signature, own, bytes);

    const operand_t target = choose_target(&rounds, dest, total, bytes * (size_t)team->me);
    pull_from_all(&rounds, target, (hy_share_t){0, bytes});
    hy_array_write_back(call, team, dest, target.array.address, total, NULL);
}

void hy_coll_node_collect(const char *call, hy_team_t *team, void *dest, const void *source,
                          size_t bytes)
{
    size_t own_offset = 0, total = 0;
    hy_rounds_t rounds;

    hy_rounds_init(&rounds, call, team, hy_signature(HY_SYNC_COLLECT, 0, 0),
                   hy_array_source(call, source, bytes, 1), bytes);
    hy_rounds_begin(&rounds);
    for (int member = 0; member < team->size; member++) {
        if (member == team->me)
            own_offset = total;
        total = hy_saturating_add(total, hy_rounds_slot(&rounds, member)->longest_share);
    }

    const operand_t target = choose_target(&rounds, dest, total, own_offset);
    do {
        size_t offset = own_offset;

        for (int step = 0; step < team->size; step++) {
            const int member = member_at(team, step);
            const hy_share_t share = {0, hy_rounds_slot(&rounds, member)->longest_share};

            if (member == 0)
                offset = 0;
            pull(&rounds, target, offset, member, share);
            offset += share.bytes;
        }
    } while (hy_rounds_next(&rounds));
    hy_array_write_back(call, team, dest, target.array.address, total, NULL);
}

static void pull_by_tables(hy_rounds_t *rounds, operand_t dest, const hy_alltoall_t *alltoall)
{
    rounds->shares = alltoall->sent;
    rounds->share_bytes = 0;
    hy_rounds_begin(rounds);
    do {
        for (int step = 0; step < rounds->team->size; step++) {
            const int member = member_at(rounds->team, step);

            pull(rounds, dest, alltoall->dest_offsets[member], member, alltoall->received[member]);
        }
    } while (hy_rounds_next(rounds));
}

void hy_coll_node_alltoall(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall)
{
    const operand_t dest = {alltoall->dest, alltoall->dest_layout};
    const operand_t source = {alltoall->source, alltoall->source_layout};
    const hy_share_t share = {alltoall->share_bytes * (size_t)team->me, alltoall->share_bytes};
    hy_rounds_t rounds;

    if (!alltoall->sent && alltoall->source_bytes <= hy_sync_capacity(team)) {
        exchange_eager(call, team, alltoall->signature, dest, source, alltoall->source_bytes,
                       share);
        return;
    }
    hy_rounds_init(&rounds, call, team, alltoall->signature, source.array, alltoall->source_bytes);
    rounds.layout = source.layout;
    if (HY_UNLIKELY(alltoall->sent)) {
        pull_by_tables(&rounds, dest, alltoall);
        return;
    }
    rounds.stride = rounds.share_bytes = share.bytes;
    pull_from_all(&rounds, dest, share);
}

void hy_coll_node_gather(const char *call, hy_team_t *team, hy_signature_t signature, char *all,
                         hy_array_t source, hy_layout_t layout, size_t bytes)
{
    const operand_t dest = {hy_array_private(all), hy_layout_packed(layout)};
    const hy_share_t share = {0, team->me == 0 ? bytes : 0};
    hy_rounds_t rounds;

    if (bytes <= hy_sync_capacity(team)) {
        exchange_eager(call, team, signature, dest, (operand_t){source, layout}, bytes, share);
        return;
    }
    hy_rounds_init(&rounds, call, team, signature, source, bytes);
    rounds.layout = layout;
    pull_from_all(&rounds, dest, share);
}

void hy_coll_node_scatter(const char *call, hy_team_t *team, hy_signature_t signature,
                          hy_array_t dest, hy_layout_t layout, char *all, size_t bytes)
{
    const bool is_root = team->me == 0;
    hy_rounds_t rounds;

    hy_rounds_init(&rounds, call, team, signature,
                   is_root ? hy_array_private(all) : hy_array_source(call, NULL, 0, 1),
                   is_root ? bytes * (size_t)team->size : 0);
    rounds.layout = hy_layout_packed(layout);
    rounds.stride = rounds.share_bytes = bytes;
    rounds.root = 0;
    hy_rounds_begin(&rounds);
    do
        pull(&rounds, (operand_t){dest, layout}, 0, 0,
             (hy_share_t){bytes * (size_t)team->me, bytes});
    while (hy_rounds_next(&rounds));
}
