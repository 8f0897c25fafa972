/*
 * The leaders relay small shares of one size. Of longer ones, each member may get its own from the
 * others. Otherwise a share is pulled within a node run, and is a message between two runs.
 */
#include "coll/net/alltoall.h"

#include "coll/access.h"
#include "coll/net/bruck.h"
#include "coll/net/messages.h"

#include <stdlib.h>

/* A share travels in messages of this size, which bounds the scratch of those that are packed. */
#define MESSAGE_BYTES HY_MIB

#define LONG_SHARE_BYTES (64 * HY_KIB)

/* One direction of the messages. `scratch` is NULL if they use the array in place. */
typedef struct {
    hy_array_t array;
    hy_layout_t layout;
    char *scratch;
    size_t longest; /* Of a message. */
} side_t;

/* Each member starts with itself. Shares for the GPU arrive in host memory, and go on in one copy.
 */
static void get_shares(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall)
{
    const size_t bytes = alltoall->share_bytes;
    const char *source = alltoall->source.address +
                         hy_layout_offset(alltoall->source_layout, (size_t)team->me * bytes);
    char *packed = alltoall->dest.is_direct ? NULL : hy_allocate(call, (size_t)team->size, bytes);
    const hy_layout_t layout =
        packed ? hy_layout_packed(alltoall->dest_layout) : alltoall->dest_layout;
    const halyard_strides_t share = hy_layout_strides(layout, alltoall->source_layout, bytes);

    for (int step = 0; step < team->size; step++) {
        const int member = (team->me + step) % team->size, pe = hy_team_job_pe(team, member);
        char *dest = (packed ? packed : alltoall->dest.address) +
                     hy_layout_offset(layout, (size_t)member * bytes);

        if (halyard_has_no_gaps(&share))
            hy_get_nbi(call, team->context, dest, source, bytes, pe);
        else
            hy_get_strided(call, team->context, dest, source, &share, pe);
    }
    hy_quiet(call, team->context);
    hy_sync(call, team, alltoall->signature);
    if (packed)
        hy_array_copy_strided(call, team, alltoall->dest.address, packed, alltoall->dest_layout,
                              layout, alltoall->dest_bytes, false);
    free(packed);
}

static side_t side_of(const char *call, hy_array_t array, hy_layout_t layout, size_t bytes)
{
    const size_t longest = hy_min(bytes, MESSAGE_BYTES);
    const bool is_in_place = bytes == 0 || (array.is_direct && layout.step == layout.element);

    return (side_t){array, layout,
                    is_in_place ? NULL : hy_allocate(call, HY_MESSAGES_AT_ONCE, longest), longest};
}

/* The part of a share that the message from `done` on carries. */
static hy_share_t piece_of(size_t offset, size_t bytes, size_t done)
{
    return (hy_share_t){offset + done, hy_min(hy_saturating_subtract(bytes, done), MESSAGE_BYTES)};
}

/* Where message `index` of a batch is. */
static char *data_of(const side_t *side, int index, hy_share_t piece)
{
    if (piece.bytes == 0)
        return NULL;
    return side->scratch ? side->scratch + (size_t)index * side->longest
                         : side->array.address + piece.offset;
}

static void copy_packed(const char *call, const hy_team_t *team, const side_t *side, int index,
                        hy_share_t piece, bool packs)
{
    if (!side->scratch || piece.bytes == 0)
        return;

    const hy_layout_t packed = hy_layout_packed(side->layout);
    char *part = side->array.address + hy_layout_offset(side->layout, piece.offset);
    char *data = data_of(side, index, piece);
    hy_array_copy_strided(call, team, packs ? data : part, packs ? part : data,
                          packs ? packed : side->layout, packs ? side->layout : packed, piece.bytes,
                          side->array.is_direct);
}

static bool is_in_own_run(const hy_team_t *team, int member)
{
    return (unsigned)(member - hy_team_node_start(team)) < (unsigned)team->node_team->size;
}

/*
 * In step s a member sends to the one that is s further on. This takes a batch of steps, and of
 * each share the message from `done` on. Returns whether there was any.
 */
static bool exchange_batch(const char *call, const hy_team_t *team, const hy_alltoall_t *alltoall,
                           const side_t *out, const side_t *in, int first_step, size_t done)
{
    hy_share_t incoming[HY_MESSAGES_AT_ONCE] = {{0}};
    hy_messages_t messages = {.count = 0};

    for (int i = 0; i < HY_MESSAGES_AT_ONCE && first_step + i < team->size; i++) {
        const int to = (team->me + first_step + i) % team->size;
        const int from = (team->me + team->size - first_step - i) % team->size;
        const hy_share_t outgoing =
            piece_of(alltoall->sent[to].offset, alltoall->sent[to].bytes, done);

        if (!is_in_own_run(team, from)) {
            incoming[i] =
                piece_of(alltoall->dest_offsets[from], alltoall->received[from].bytes, done);
            hy_messages_add(&messages, team, from, true, data_of(in, i, incoming[i]),
                            incoming[i].bytes);
        }
        if (!is_in_own_run(team, to)) {
            copy_packed(call, team, out, i, outgoing, true);
            hy_messages_add(&messages, team, to, false, data_of(out, i, outgoing), outgoing.bytes);
        }
    }
    hy_messages_exchange(call, team, &messages);
    for (int i = 0; i < HY_MESSAGES_AT_ONCE; i++)
        copy_packed(call, team, in, i, incoming[i], false);
    return messages.count > 0;
}

static void exchange_by_tables(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall)
{
    const int start = hy_team_node_start(team);
    const side_t out =
        side_of(call, alltoall->source, alltoall->source_layout, alltoall->source_bytes);
    const side_t in = side_of(call, alltoall->dest, alltoall->dest_layout, alltoall->dest_bytes);
    hy_alltoall_t on_node = *alltoall;

    on_node.sent += start;
    on_node.received += start;
    on_node.dest_offsets += start;
    hy_coll_node_alltoall(call, team->node_team, &on_node);
    for (int step = 1; step < team->size; step += HY_MESSAGES_AT_ONCE)
        for (size_t done = 0; exchange_batch(call, team, alltoall, &out, &in, step, done);)
            done += MESSAGE_BYTES;
    free(out.scratch);
    free(in.scratch);
}

static void exchange_equal_shares(const char *call, hy_team_t *team, hy_alltoall_t alltoall)
{
    const size_t size = (size_t)team->size, bytes = alltoall.share_bytes;
    hy_share_t *shares = hy_allocate(call, 2 * size, sizeof *shares);
    size_t *offsets = hy_allocate(call, size, sizeof *offsets);

    for (size_t member = 0; member < size; member++) {
        offsets[member] = member * bytes;
        shares[member] = (hy_share_t){offsets[member], bytes};
        shares[size + member] = (hy_share_t){(size_t)team->me * bytes, bytes};
    }
    alltoall.sent = shares;
    alltoall.received = shares + size;
    alltoall.dest_offsets = offsets;
    exchange_by_tables(call, team, &alltoall);
    free(offsets);
    free(shares);
}

/*
 * This is the collective's first sync. All members must pass the same symmetric source. Long shares
 * in host memory are quicker as messages, which need no request and no second sync.
 */
static bool agree_on_gets(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall)
{
    const hy_array_t source = alltoall->source;
    const bool suits_messages = source.is_direct && alltoall->share_bytes >= LONG_SHARE_BYTES;

    return hy_sync_is_same_in(call, team, alltoall->signature,
                              source.is_shared && !suits_messages
                                  ? (uint64_t)source.offset * HY_REGION_COUNT + source.region
                                  : ~(uint64_t)team->me);
}

void hy_coll_net_alltoall(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall)
{
    if (alltoall->sent)
        exchange_by_tables(call, team, alltoall);
    else if (alltoall->share_bytes == 0)
        hy_sync(call, team, alltoall->signature);
    else if (hy_coll_net_try_bruck(call, team, alltoall))
        return;
    else if (agree_on_gets(call, team, alltoall))
        get_shares(call, team, alltoall);
    else
        exchange_equal_shares(call, team, *alltoall);
    hy_coll_flush(call, team);
}
