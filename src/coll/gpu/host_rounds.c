#include "coll/gpu/host_rounds.h"

#include "coll/alltoallv.h"
#include "coll/collectives.h"
#include "diag/wait_record.h"
#include "kernels/staging.h"

#include <stdlib.h>

/* One round's pieces in one direction. Four times this and the tables stay within 8 MiB. */
#define ROUND_BYTES (2 * HY_MIB - 64 * HY_KIB)

/* Offsets in the staging memory. Two outgoing buffers are followed by two incoming ones. */
typedef struct {
    size_t piece_bytes, buffer_bytes;
    size_t counts, buffers, end;
} layout_t;

typedef struct {
    const char *call;
    hy_team_t *team;
    const halyard_fallback_t *what;
    bool is_collect;
    layout_t layout;
    hy_mailbox_t *mailbox;
    size_t tiles; /* So many are listed for the next command. */
    hy_share_tables_t whole, round;
} rounds_t;

static size_t tiles_in(size_t bytes)
{
    return hy_divide_up(bytes, HY_MAILBOX_TILE_BYTES);
}

/* A command has at most a piece for and from each member, and the counts. */
static layout_t layout_for(int team_size)
{
    const size_t members = (size_t)team_size, counts_bytes = members * sizeof(size_t);
    const size_t piece = hy_max(hy_round_down(ROUND_BYTES / members, HY_CACHE_PAIR), HY_CACHE_PAIR);
    const size_t tiles = 2 * members * tiles_in(piece) + tiles_in(counts_bytes);
    const size_t counts = sizeof(hy_mailbox_t) + tiles * sizeof(hy_mailbox_tile_t);
    const size_t buffers = hy_round_up(counts + counts_bytes, HY_CACHE_PAIR);

    return (layout_t){piece, members * piece, counts, buffers, buffers + 4 * members * piece};
}

size_t hy_host_rounds_bytes(int members)
{
    return layout_for(members).end;
}

static char *buffer_of(const rounds_t *rounds, size_t round, bool is_incoming)
{
    return (char *)rounds->mailbox + rounds->layout.buffers +
           (round % 2 + (is_incoming ? 2 : 0)) * rounds->layout.buffer_bytes;
}

static size_t piece_of(const rounds_t *rounds, hy_share_t share, size_t round)
{
    const size_t most = rounds->layout.piece_bytes;

    return hy_min(hy_saturating_subtract(share.bytes, round * most), most);
}

/* ---- Copies ---- */

/* Lists a copy for the kernel if the collective has the `flag`, or else makes it. */
static void add_copy(rounds_t *rounds, uint32_t flag, void *dest, const void *source, size_t bytes)
{
    hy_mailbox_tile_t *tiles = (hy_mailbox_tile_t *)(rounds->mailbox + 1);

    if (!(rounds->what->piece.flags & flag)) {
        hy_array_copy(rounds->call, rounds->team, dest, source, bytes, false);
        return;
    }
    for (size_t at = 0; at < bytes; at += HY_MAILBOX_TILE_BYTES)
        tiles[rounds->tiles++] = (hy_mailbox_tile_t){(char *)dest + at, (const char *)source + at,
                                                     hy_min(bytes - at, HY_MAILBOX_TILE_BYTES)};
}

static _Atomic uint64_t *command_of(const rounds_t *rounds, int block)
{
    return (_Atomic uint64_t *)&rounds->mailbox->blocks[block].command;
}

/* The release publishes the tiles, and the data that has arrived for them. */
static void start_copies(rounds_t *rounds, bool is_last)
{
    const bool has_kernel = rounds->what->piece.flags != 0;
    const uint64_t command = rounds->tiles << HY_COMMAND_FLAG_BITS | HY_COMMAND_POSTED |
                             (is_last ? HY_COMMAND_IS_LAST : 0);

    if (rounds->tiles > 0 || (is_last && has_kernel))
        for (int block = 0; block < HY_MAILBOX_BLOCKS; block++)
            atomic_store_explicit(command_of(rounds, block), command, memory_order_release);
    rounds->tiles = 0;
}

static void await_copies(const rounds_t *rounds)
{
    hy_wait_t wait = {0};

    for (int block = 0; block < HY_MAILBOX_BLOCKS; block++)
        while (atomic_load_explicit(command_of(rounds, block), memory_order_acquire) != 0)
            if (hy_wait_step(&wait))
                hy_record_wait(&wait, HY_WAIT_TRAFFIC, rounds->call, "the GPU to copy its arrays");
}

/* ---- Sizes ---- */

static hy_alltoall_t agree_on_alltoallv(rounds_t *rounds, size_t *counts)
{
    const halyard_fallback_t *what = rounds->what;
    const size_t bytes = (size_t)rounds->team->size * sizeof *counts;

    add_copy(rounds, HY_GPU_COPIES_COUNTS, counts, what->counts.counts, bytes);
    start_copies(rounds, false);
    await_copies(rounds);
    rounds->whole.counts = counts;
    return hy_alltoallv_agree(rounds->call, rounds->team, &rounds->whole, what->counts.dest_nelems,
                              halyard_chunk_bytes(&what->task));
}

/* A collect has one share for all members, which is the first that it sends. */
static hy_alltoall_t agree_on_collect(const rounds_t *rounds)
{
    const hy_share_tables_t *whole = &rounds->whole;
    hy_alltoall_t sizes = {.source_bytes = halyard_chunk_bytes(&rounds->what->task)};

    hy_collect(rounds->call, rounds->team, whole->counts, &sizes.source_bytes, sizeof(size_t));
    whole->sent[0].bytes = sizes.source_bytes;
    for (int member = 0; member < rounds->team->size; member++) {
        whole->received[member].bytes = whole->counts[member];
        whole->dest_offsets[member] = sizes.dest_bytes;
        sizes.dest_bytes = hy_saturating_add(sizes.dest_bytes, whole->counts[member]);
    }
    return sizes;
}

static void check_arrays(const rounds_t *rounds, const hy_alltoall_t *sizes)
{
    const halyard_collective_t *task = &rounds->what->task;
    const bool is_in_place =
        rounds->is_collect && (uintptr_t)task->source - (uintptr_t)task->dest ==
                                  rounds->whole.dest_offsets[rounds->team->me];

    (void)hy_array_source(rounds->call, task->source, sizes->source_bytes, 1);
    (void)hy_array_dest(rounds->call, task->dest, sizes->dest_bytes, 1);
    if (!is_in_place &&
        halyard_overlap(task->dest, sizes->dest_bytes, task->source, sizes->source_bytes))
        hy_reject_overwrite(rounds->call, task->dest, task->source);
}

/*
 * Between nodes, only the two ends of a share take part in its exchange. So each node has as many
 * rounds of an alltoallv as its own members need.
 */
static size_t count_rounds(const rounds_t *rounds)
{
    size_t longest = 0;

    for (int member = 0; member < rounds->team->size; member++)
        longest = hy_max(longest, hy_max(rounds->whole.sent[member].bytes,
                                         rounds->whole.received[member].bytes));
    if (!rounds->is_collect)
        longest = hy_sync_most(rounds->call, hy_team_on_node(rounds->team), longest);
    return hy_divide_up(longest, rounds->layout.piece_bytes);
}

/* ---- One round. Its outgoing pieces lie at fixed places, and its incoming ones packed. ---- */

static void stage(rounds_t *rounds, size_t round)
{
    const size_t most = rounds->layout.piece_bytes;

    for (int member = 0; member < rounds->team->size; member++) {
        const hy_share_t share = rounds->whole.sent[member];
        const size_t bytes = piece_of(rounds, share, round);

        if (bytes > 0)
            add_copy(rounds, HY_GPU_COPIES_SOURCE,
                     buffer_of(rounds, round, false) + (size_t)member * most,
                     rounds->what->task.source + share.offset + round * most, bytes);
    }
}

static void exchange(const rounds_t *rounds, size_t round, hy_signature_t signature)
{
    const hy_share_tables_t *whole = &rounds->whole, *pieces = &rounds->round;
    const size_t most = rounds->layout.piece_bytes;
    char *outgoing = buffer_of(rounds, round, false), *incoming = buffer_of(rounds, round, true);
    hy_team_t *team = rounds->team;
    hy_alltoall_t alltoall = {.signature = signature,
                              .source_bytes = rounds->layout.buffer_bytes,
                              .sent = pieces->sent,
                              .received = pieces->received,
                              .dest_offsets = pieces->dest_offsets};

    if (rounds->is_collect) {
        hy_collect(rounds->call, team, incoming, outgoing, piece_of(rounds, whole->sent[0], round));
        return;
    }
    for (int member = 0; member < team->size; member++) {
        pieces->sent[member] =
            (hy_share_t){(size_t)member * most, piece_of(rounds, whole->sent[member], round)};
        pieces->received[member] =
            (hy_share_t){(size_t)team->me * most, piece_of(rounds, whole->received[member], round)};
        pieces->dest_offsets[member] = alltoall.dest_bytes;
        alltoall.dest_bytes += pieces->received[member].bytes;
    }
    hy_exchange_shares(rounds->call, team, incoming, outgoing, &alltoall);
}

static void deliver(rounds_t *rounds, size_t round)
{
    const char *from = buffer_of(rounds, round, true);

    for (int member = 0; member < rounds->team->size; member++) {
        const size_t bytes = piece_of(rounds, rounds->whole.received[member], round);
        const size_t offset =
            rounds->whole.dest_offsets[member] + round * rounds->layout.piece_bytes;

        if (bytes > 0)
            add_copy(rounds, HY_GPU_COPIES_DEST, rounds->what->task.dest + offset, from, bytes);
        from += bytes;
    }
}

void hy_coll_run_in_rounds(const char *call, hy_team_t *team, const halyard_fallback_t *what)
{
    const size_t members = (size_t)team->size;
    char *tables = hy_allocate(call, 2 * members, HY_SHARE_ENTRY_BYTES);
    rounds_t rounds = {.call = call,
                       .team = team,
                       .what = what,
                       .is_collect = what->task.pattern == HALYARD_COLLECT,
                       .layout = layout_for(team->size),
                       .mailbox = what->piece.mailbox,
                       .whole = hy_share_tables(tables, members),
                       .round = hy_share_tables(tables + members * HY_SHARE_ENTRY_BYTES, members)};
    size_t *counts = (size_t *)((char *)rounds.mailbox + rounds.layout.counts);
    const hy_alltoall_t sizes =
        rounds.is_collect ? agree_on_collect(&rounds) : agree_on_alltoallv(&rounds, counts);

    check_arrays(&rounds, &sizes);

    const size_t count = count_rounds(&rounds);
    for (size_t step = 0; step <= count; step++) {
        stage(&rounds, step);
        if (step >= 2)
            deliver(&rounds, step - 2);
        start_copies(&rounds, false);
        if (step >= 1)
            exchange(&rounds, step - 1, sizes.signature);
        await_copies(&rounds);
    }
    if (count > 0)
        deliver(&rounds, count - 1);
    if (!rounds.is_collect)
        add_copy(&rounds, HY_GPU_COPIES_COUNTS, what->counts.received, counts,
                 members * sizeof *counts);

    /* The stream waits for the kernel, so the CPU need not wait for these. */
    start_copies(&rounds, true);
    hy_coll_flush(call, team);
    free(tables);
}
