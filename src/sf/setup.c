/*
 * Derives the roots' side of a forest from the leaves' side, which the program gives.
 *
 * A PE talks only to the owners of its leaves' roots. With AMOs on an owner's counters it reserves
 * a receive buffer there, and space for a set-up message. That message then lists the roots that it
 * uses.
 */
#include "sf/setup.h"

#include "coll/barrier.h"
#include "rma/access.h"
#include "runtime/team_block.h"

#include <stdlib.h>

/* This is far beyond any memory, yet the sum over all PEs cannot overflow. */
#define MAX_BYTES ((size_t)1 << 44)

typedef struct {
    uint64_t nroots;
    uint64_t buffer_bytes, message_bytes; /* Reserved so far. */
} counters_t;

typedef struct {
    size_t member, edges;
    size_t leaves_buffer, roots_buffer;
    size_t roots[];
} setup_message_t;

typedef struct {
    size_t key, number;
} entry_t;

typedef struct {
    const char *call;
    hy_team_t *team;
    const hy_sf_shape_t *shape;
    hy_side_t *leaves;
    entry_t *entries;         /* The leaves, by their roots' owners. */
    counters_t *reservations; /* What each neighbour's counters held before this PE's AMOs. */
    counters_t own_counters;
    hy_reason_t why;
} work_t;

static int by_key_then_number(const void *left, const void *right)
{
    const entry_t *a = left, *b = right;

    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->number > b->number) - (a->number < b->number);
}

/* Programs often list their leaves in order already. */
static void sort(entry_t *entries, size_t count)
{
    size_t sorted = 1;

    while (sorted < count && entries[sorted - 1].key <= entries[sorted].key)
        sorted++;
    if (sorted < count)
        qsort(entries, count, sizeof *entries, by_key_then_number);
}

static bool check_sizes(const hy_sf_shape_t *shape, hy_reason_t *why)
{
    if (shape->max_unit_bytes == 0)
        return hy_fail(why, "max_unit_bytes is 0; pass the size of the largest unit to be moved");
    if (hy_saturating_multiply(hy_max(shape->nroots, shape->nleaves), shape->max_unit_bytes) >
        MAX_BYTES)
        return hy_fail(why,
                       "%zu roots and %zu leaves of %zu bytes each are more than memory can hold; "
                       "check the arguments",
                       shape->nroots, shape->nleaves, shape->max_unit_bytes);
    return shape->nleaves == 0 || shape->root_of_leaf ||
           hy_fail(why, "root_of_leaf is NULL; pass a root for each of the %zu leaves",
                   shape->nleaves);
}

static bool check_leaf_indices(work_t *work)
{
    const hy_sf_shape_t *shape = work->shape;
    entry_t *entries = work->entries;

    for (size_t leaf = 0; leaf < shape->nleaves; leaf++) {
        entries[leaf] = (entry_t){shape->leaf_index[leaf], leaf};
        if (entries[leaf].key > MAX_BYTES / shape->max_unit_bytes)
            return hy_fail(&work->why,
                           "leaf %zu is at index %zd, which no array has; check leaf_index", leaf,
                           (ssize_t)entries[leaf].key);
    }
    sort(entries, shape->nleaves);
    for (size_t i = 1; i < shape->nleaves; i++)
        if (entries[i].key == entries[i - 1].key)
            return hy_fail(&work->why,
                           "leaves %zu and %zu are both at index %zu; give each its own in "
                           "leaf_index",
                           entries[i - 1].number, entries[i].number, entries[i].key);
    return true;
}

static bool sort_by_owner(work_t *work)
{
    const hy_sf_shape_t *shape = work->shape;

    if (!check_sizes(shape, &work->why))
        return false;
    work->entries = hy_allocate(work->call, shape->nleaves + 1, sizeof *work->entries);
    if (shape->leaf_index && !check_leaf_indices(work))
        return false;
    for (size_t leaf = 0; leaf < shape->nleaves; leaf++) {
        const int owner = shape->root_of_leaf[leaf].pe;

        if (owner < 0 || owner >= work->team->size)
            return hy_fail(&work->why,
                           "leaf %zu names a root on PE %d, which is out of range; pass the team's "
                           "number for it, from 0 to %d",
                           leaf, owner, work->team->size - 1);
        work->entries[leaf] = (entry_t){(size_t)owner, leaf};
    }
    sort(work->entries, shape->nleaves);
    return true;
}

static hy_index_set_t index_set_of(const size_t *list, size_t edges)
{
    for (size_t edge = 1; edge < edges; edge++)
        if (list[edge] != list[0] + edge)
            return (hy_index_set_t){list, 0};
    return (hy_index_set_t){NULL, list[0]};
}

static size_t buffer_bytes(const work_t *work, const hy_neighbour_t *neighbour)
{
    const size_t bytes = sizeof(hy_recv_buffer_t) + neighbour->edges * work->shape->max_unit_bytes;

    return neighbour->pe == hy_job.pe ? 0 : hy_round_up(bytes, HY_CACHE_PAIR);
}

static size_t message_bytes(size_t edges)
{
    return sizeof(setup_message_t) + edges * sizeof(size_t);
}

static void add_neighbour(hy_side_t *side, hy_neighbour_t neighbour)
{
    if (neighbour.pe == hy_job.pe)
        side->own = &side->neighbours[side->neighbour_count];
    side->neighbours[side->neighbour_count++] = neighbour;
}

/* The leaves' receive buffers come first, and those that other PEs reserve follow. */
static void set_up_leaves(work_t *work)
{
    const hy_sf_shape_t *shape = work->shape;
    const entry_t *entries = work->entries;
    hy_side_t *side = work->leaves;
    size_t owners = 0;

    side->index_storage = hy_allocate(work->call, shape->nleaves + 1, sizeof *side->index_storage);
    for (size_t i = 0; i < shape->nleaves; i++) {
        side->index_storage[i] =
            shape->leaf_index ? shape->leaf_index[entries[i].number] : entries[i].number;
        owners += i == 0 || entries[i].key != entries[i - 1].key;
    }
    side->neighbours = hy_allocate(work->call, owners + 1, sizeof *side->neighbours);
    work->reservations = hy_allocate(work->call, owners + 1, sizeof *work->reservations);
    for (size_t first = 0, end = 0; first < shape->nleaves; first = end) {
        while (end < shape->nleaves && entries[end].key == entries[first].key)
            end++;

        const hy_neighbour_t neighbour = {
            .pe = hy_team_job_pe(work->team, (int)entries[first].key),
            .edges = end - first,
            .indices = index_set_of(&side->index_storage[first], end - first),
            .buffer = work->own_counters.buffer_bytes};
        add_neighbour(side, neighbour);
        work->own_counters.buffer_bytes += buffer_bytes(work, &neighbour);
    }
}

static void fetch_add(const char *call, uint64_t *word, uint64_t more, uint64_t *old, int pe)
{
    hy_atomic_nbi(call, SHMEM_CTX_DEFAULT, HALYARD_ATOMIC_ADD, word, sizeof more, &more, &more, old,
                  pe);
}

static bool reserve_buffers(work_t *work)
{
    const char *call = work->call;
    counters_t *counters =
        (counters_t *)hy_team_block_take(call, work->team, SHMEMX_SPACE_HOST, sizeof *counters);

    if (!counters)
        return false;
    *counters = work->own_counters;
    hy_team_sync(call, work->team);
    for (size_t i = 0; i < work->leaves->neighbour_count; i++) {
        const hy_neighbour_t *neighbour = &work->leaves->neighbours[i];
        counters_t *reservation = &work->reservations[i];

        hy_get_nbi(call, SHMEM_CTX_DEFAULT, &reservation->nroots, &counters->nroots,
                   sizeof counters->nroots, neighbour->pe);
        fetch_add(call, &counters->buffer_bytes, buffer_bytes(work, neighbour),
                  &reservation->buffer_bytes, neighbour->pe);
        fetch_add(call, &counters->message_bytes, message_bytes(neighbour->edges),
                  &reservation->message_bytes, neighbour->pe);
    }
    hy_barrier(call, work->team);
    work->own_counters = *counters;
    hy_team_block_release(call, SHMEMX_SPACE_HOST, (char *)counters);
    return true;
}

static bool check_roots(work_t *work)
{
    const entry_t *entry = work->entries;

    for (size_t i = 0; i < work->leaves->neighbour_count; i++) {
        for (size_t edge = 0; edge < work->leaves->neighbours[i].edges; edge++, entry++) {
            const shmemx_sf_root_t root = work->shape->root_of_leaf[entry->number];

            if (root.index >= work->reservations[i].nroots)
                return hy_fail(&work->why,
                               "leaf %zu names root %zd of PE %d, which has only %zu roots; check "
                               "root_of_leaf, and that PE's nroots",
                               entry->number, (ssize_t)root.index, root.pe,
                               (size_t)work->reservations[i].nroots);
        }
    }
    return true;
}

static void send_setup_messages(const work_t *work, char *messages)
{
    const entry_t *entry = work->entries;

    for (size_t i = 0; i < work->leaves->neighbour_count; i++) {
        hy_neighbour_t *neighbour = &work->leaves->neighbours[i];
        setup_message_t *message = hy_allocate(work->call, 1, message_bytes(neighbour->edges));

        neighbour->peer_buffer = work->reservations[i].buffer_bytes;
        *message = (setup_message_t){(size_t)work->team->me, neighbour->edges, neighbour->buffer,
                                     neighbour->peer_buffer};
        for (size_t edge = 0; edge < neighbour->edges; edge++, entry++)
            message->roots[edge] = work->shape->root_of_leaf[entry->number].index;
        hy_put(work->call, SHMEM_CTX_DEFAULT, messages + work->reservations[i].message_bytes,
               message, message_bytes(neighbour->edges), neighbour->pe);
        free(message);
    }
}

static const setup_message_t *message_at(const hy_side_t *side, size_t offset)
{
    return (const setup_message_t *)((const char *)side->index_storage + offset);
}

/*
 * The messages lie in the order of their reservation, which differs from run to run, so this sorts
 * them by sender.
 */
static void set_up_roots(const work_t *work, const char *messages, hy_side_t *side)
{
    const size_t bytes = work->own_counters.message_bytes;
    size_t count = 0;

    side->index_storage = memcpy(hy_allocate(work->call, 1, bytes + 1), messages, bytes);
    for (size_t at = 0; at < bytes; at += message_bytes(message_at(side, at)->edges))
        count++;

    entry_t *senders = hy_allocate(work->call, count + 1, sizeof *senders);
    for (size_t i = 0, at = 0; i < count; at += message_bytes(message_at(side, at)->edges))
        senders[i++] = (entry_t){message_at(side, at)->member, at};
    sort(senders, count);

    side->neighbours = hy_allocate(work->call, count + 1, sizeof *side->neighbours);
    for (size_t i = 0; i < count; i++) {
        const setup_message_t *message = message_at(side, senders[i].number);

        add_neighbour(side,
                      (hy_neighbour_t){.pe = hy_team_job_pe(work->team, (int)message->member),
                                       .edges = message->edges,
                                       .indices = index_set_of(message->roots, message->edges),
                                       .buffer = message->roots_buffer,
                                       .peer_buffer = message->leaves_buffer});
    }
    free(senders);
}

static int set_up_sides(work_t *work, hy_forest_t *forest)
{
    const char *call = work->call;

    if (!hy_sync_agree(call, work->team, sort_by_owner(work), &work->why))
        return SHMEMX_ERROR_ARGUMENT;
    set_up_leaves(work);
    if (!reserve_buffers(work))
        return SHMEMX_ERROR_NO_MEMORY;
    if (!hy_sync_agree(call, work->team, check_roots(work), &work->why))
        return SHMEMX_ERROR_ARGUMENT;

    char *messages =
        hy_team_block_take(call, work->team, SHMEMX_SPACE_HOST, work->own_counters.message_bytes);
    if (!messages)
        return SHMEMX_ERROR_NO_MEMORY;
    send_setup_messages(work, messages);
    hy_barrier(call, work->team);
    set_up_roots(work, messages, &forest->sides[HY_ROOTS]);
    hy_team_block_release(call, SHMEMX_SPACE_HOST, messages);
    forest->half_bytes = hy_sync_most(call, work->team, work->own_counters.buffer_bytes);
    return 0;
}

int hy_forest_set_up(const char *call, hy_team_t *team, const hy_sf_shape_t *shape,
                     hy_forest_t *forest)
{
    work_t work = {.call = call,
                   .team = team,
                   .shape = shape,
                   .leaves = &forest->sides[HY_LEAVES],
                   .own_counters.nroots = shape->nroots};
    const int error = set_up_sides(&work, forest);

    free(work.entries);
    free(work.reservations);
    return error;
}
