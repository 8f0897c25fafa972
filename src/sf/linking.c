/*
 * From the leaves' side of a forest, which the program gives, to the roots' side.
 *
 * A PE talks only to the owners of its leaves' roots. With atomics on an owner's desk it books a
 * port there, and room for a letter; the letter then says which roots it wants.
 */
#include "sf/forest.h"

#include "coll/barrier.h"
#include "rma/access.h"
#include "runtime/team_block.h"

#include <stdlib.h>

/* Far beyond any memory, yet the sum over all PEs cannot overflow. */
#define MOST_BYTES ((size_t)1 << 44)

typedef struct {
    uint64_t nroots;
    uint64_t port_bytes, letter_bytes; /* Booked so far. */
} desk_t;

typedef struct {
    size_t member, edges;
    size_t leaves_port, roots_port;
    size_t roots[];
} letter_t;

typedef struct {
    size_t key, number;
} entry_t;

typedef struct {
    const char *call;
    hy_team_t *team;
    const hy_sf_shape_t *shape;
    hy_side_t *leaves;
    entry_t *entries; /* The leaves, by their roots' owners. */
    desk_t *bookings; /* What each link found on its owner's desk. */
    desk_t own_desk;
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
        MOST_BYTES)
        return hy_fail(why,
                       "%zu roots and %zu leaves of %zu bytes each are more than memory can hold; "
                       "check the arguments",
                       shape->nroots, shape->nleaves, shape->max_unit_bytes);
    return shape->nleaves == 0 || shape->root_of_leaf ||
           hy_fail(why, "root_of_leaf is NULL; pass a root for each of the %zu leaves",
                   shape->nleaves);
}

static bool check_places(work_t *work)
{
    const hy_sf_shape_t *shape = work->shape;
    entry_t *entries = work->entries;

    for (size_t leaf = 0; leaf < shape->nleaves; leaf++) {
        entries[leaf] = (entry_t){shape->leaf_index[leaf], leaf};
        if (entries[leaf].key > MOST_BYTES / shape->max_unit_bytes)
            return hy_fail(&work->why,
                           "leaf %zu is at place %zd, which no array has; check leaf_index", leaf,
                           (ssize_t)entries[leaf].key);
    }
    sort(entries, shape->nleaves);
    for (size_t i = 1; i < shape->nleaves; i++)
        if (entries[i].key == entries[i - 1].key)
            return hy_fail(&work->why,
                           "leaves %zu and %zu are both at place %zu; give each its own in "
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
    if (shape->leaf_index && !check_places(work))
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

static hy_rows_t rows_of(const size_t *index, size_t edges)
{
    for (size_t edge = 1; edge < edges; edge++)
        if (index[edge] != index[0] + edge)
            return (hy_rows_t){index, 0};
    return (hy_rows_t){NULL, index[0]};
}

static size_t port_bytes(const work_t *work, const hy_link_t *link)
{
    const size_t bytes = sizeof(hy_port_t) + link->edges * work->shape->max_unit_bytes;

    return link->pe == hy_job.pe ? 0 : hy_round_up(bytes, HY_CACHE_PAIR);
}

static size_t letter_bytes(size_t edges)
{
    return sizeof(letter_t) + edges * sizeof(size_t);
}

static void add_link(hy_side_t *side, hy_link_t link)
{
    if (link.pe == hy_job.pe)
        side->own = &side->links[side->nlinks];
    side->links[side->nlinks++] = link;
}

/* The leaves' ports come first, and those that others book follow. */
static void link_leaves(work_t *work)
{
    const hy_sf_shape_t *shape = work->shape;
    const entry_t *entries = work->entries;
    hy_side_t *side = work->leaves;
    size_t owners = 0;

    side->indices = hy_allocate(work->call, shape->nleaves + 1, sizeof *side->indices);
    for (size_t i = 0; i < shape->nleaves; i++) {
        side->indices[i] =
            shape->leaf_index ? shape->leaf_index[entries[i].number] : entries[i].number;
        owners += i == 0 || entries[i].key != entries[i - 1].key;
    }
    side->links = hy_allocate(work->call, owners + 1, sizeof *side->links);
    work->bookings = hy_allocate(work->call, owners + 1, sizeof *work->bookings);
    for (size_t first = 0, end = 0; first < shape->nleaves; first = end) {
        while (end < shape->nleaves && entries[end].key == entries[first].key)
            end++;

        const hy_link_t link = {.pe = hy_team_job_pe(work->team, (int)entries[first].key),
                                .edges = end - first,
                                .rows = rows_of(&side->indices[first], end - first),
                                .port = work->own_desk.port_bytes};
        add_link(side, link);
        work->own_desk.port_bytes += port_bytes(work, &link);
    }
}

static void fetch_add(const char *call, uint64_t *word, uint64_t more, uint64_t *old, int pe)
{
    hy_atomic_nbi(call, SHMEM_CTX_DEFAULT, HALYARD_ATOMIC_ADD, word, sizeof more, &more, &more, old,
                  pe);
}

static bool book(work_t *work)
{
    const char *call = work->call;
    desk_t *desk = (desk_t *)hy_team_block_take(call, work->team, SHMEMX_SPACE_HOST, sizeof *desk);

    if (!desk)
        return false;
    *desk = work->own_desk;
    hy_team_sync(call, work->team);
    for (size_t i = 0; i < work->leaves->nlinks; i++) {
        const hy_link_t *link = &work->leaves->links[i];
        desk_t *booking = &work->bookings[i];

        hy_get_nbi(call, SHMEM_CTX_DEFAULT, &booking->nroots, &desk->nroots, sizeof desk->nroots,
                   link->pe);
        fetch_add(call, &desk->port_bytes, port_bytes(work, link), &booking->port_bytes, link->pe);
        fetch_add(call, &desk->letter_bytes, letter_bytes(link->edges), &booking->letter_bytes,
                  link->pe);
    }
    hy_barrier(call, work->team);
    work->own_desk = *desk;
    hy_team_block_release(call, SHMEMX_SPACE_HOST, (char *)desk);
    return true;
}

static bool check_roots(work_t *work)
{
    const entry_t *entry = work->entries;

    for (size_t i = 0; i < work->leaves->nlinks; i++) {
        for (size_t edge = 0; edge < work->leaves->links[i].edges; edge++, entry++) {
            const shmemx_sf_root_t root = work->shape->root_of_leaf[entry->number];

            if (root.index >= work->bookings[i].nroots)
                return hy_fail(&work->why,
                               "leaf %zu names root %zd of PE %d, which has only %zu roots; check "
                               "root_of_leaf, and that PE's nroots",
                               entry->number, (ssize_t)root.index, root.pe,
                               (size_t)work->bookings[i].nroots);
        }
    }
    return true;
}

static void send_letters(const work_t *work, char *letterbox)
{
    const entry_t *entry = work->entries;

    for (size_t i = 0; i < work->leaves->nlinks; i++) {
        hy_link_t *link = &work->leaves->links[i];
        letter_t *letter = hy_allocate(work->call, 1, letter_bytes(link->edges));

        link->far_port = work->bookings[i].port_bytes;
        *letter = (letter_t){(size_t)work->team->me, link->edges, link->port, link->far_port};
        for (size_t edge = 0; edge < link->edges; edge++, entry++)
            letter->roots[edge] = work->shape->root_of_leaf[entry->number].index;
        hy_put(work->call, SHMEM_CTX_DEFAULT, letterbox + work->bookings[i].letter_bytes, letter,
               letter_bytes(link->edges), link->pe);
        free(letter);
    }
}

static const letter_t *letter_at(const hy_side_t *side, size_t offset)
{
    return (const letter_t *)((const char *)side->indices + offset);
}

/* Letters lie in the order of their booking, which differs from run to run. */
static void link_roots(const work_t *work, const char *letterbox, hy_side_t *side)
{
    const size_t bytes = work->own_desk.letter_bytes;
    size_t count = 0;

    side->indices = memcpy(hy_allocate(work->call, 1, bytes + 1), letterbox, bytes);
    for (size_t at = 0; at < bytes; at += letter_bytes(letter_at(side, at)->edges))
        count++;

    entry_t *senders = hy_allocate(work->call, count + 1, sizeof *senders);
    for (size_t i = 0, at = 0; i < count; at += letter_bytes(letter_at(side, at)->edges))
        senders[i++] = (entry_t){letter_at(side, at)->member, at};
    sort(senders, count);

    side->links = hy_allocate(work->call, count + 1, sizeof *side->links);
    for (size_t i = 0; i < count; i++) {
        const letter_t *letter = letter_at(side, senders[i].number);

        add_link(side, (hy_link_t){.pe = hy_team_job_pe(work->team, (int)letter->member),
                                   .edges = letter->edges,
                                   .rows = rows_of(letter->roots, letter->edges),
                                   .port = letter->roots_port,
                                   .far_port = letter->leaves_port});
    }
    free(senders);
}

static int link_sides(work_t *work, hy_forest_t *forest)
{
    const char *call = work->call;

    if (!hy_sync_agree(call, work->team, sort_by_owner(work), &work->why))
        return SHMEMX_ERROR_ARGUMENT;
    link_leaves(work);
    if (!book(work))
        return SHMEMX_ERROR_NO_MEMORY;
    if (!hy_sync_agree(call, work->team, check_roots(work), &work->why))
        return SHMEMX_ERROR_ARGUMENT;

    char *letterbox =
        hy_team_block_take(call, work->team, SHMEMX_SPACE_HOST, work->own_desk.letter_bytes);
    if (!letterbox)
        return SHMEMX_ERROR_NO_MEMORY;
    send_letters(work, letterbox);
    hy_barrier(call, work->team);
    link_roots(work, letterbox, &forest->sides[HY_ROOTS]);
    hy_team_block_release(call, SHMEMX_SPACE_HOST, letterbox);
    forest->half_bytes = hy_sync_most(call, work->team, work->own_desk.port_bytes);
    return 0;
}

int hy_forest_link(const char *call, hy_team_t *team, const hy_sf_shape_t *shape,
                   hy_forest_t *forest)
{
    work_t work = {.call = call,
                   .team = team,
                   .shape = shape,
                   .leaves = &forest->sides[HY_LEAVES],
                   .own_desk.nroots = shape->nroots};
    const int error = link_sides(&work, forest);

    free(work.entries);
    free(work.bookings);
    return error;
}
