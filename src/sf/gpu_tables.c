#include "sf/gpu_tables.h"

#include "boot/job.h"
#include "rma/pointer.h"

#include <stdlib.h>

/* A block can move this much with all its loads in flight at once. */
#define TILE_BYTES (8 * HY_KIB)

typedef struct {
    const char *call;
    const hy_forest_t *forest;
    size_t max_tiles;
    uintptr_t block, tables;
    char *image;
    size_t used;
} layout_t;

/*
 * Reserves `bytes` in the tables, fills them with `data` unless NULL, and returns their GPU
 * address.
 */
static void *append(layout_t *layout, const void *data, size_t bytes)
{
    const size_t offset = layout->used;

    if (layout->image && data)
        memcpy(layout->image + offset, data, bytes);
    layout->used = hy_round_up(offset + bytes, HY_CACHE_PAIR);
    return (void *)(layout->tables + offset);
}

static bool needs_proxy(const hy_neighbour_t *neighbour)
{
    return halyard_gpu_access(HALYARD_MEMORY_GPU, hy_node_rank(neighbour->pe), hy_job.p2p_levels) ==
           HALYARD_P2P_NONE;
}

static hy_gpu_neighbour_t describe_neighbour(layout_t *layout, const hy_neighbour_t *neighbour)
{
    const size_t bytes = neighbour->edges * layout->forest->max_unit_bytes;
    hy_gpu_neighbour_t described = {
        .indices = neighbour->indices,
        .edges = neighbour->edges,
        .pe = neighbour->pe,
        .tiles = (uint32_t)hy_min(hy_divide_up(bytes, TILE_BYTES), layout->max_tiles)};

    if (neighbour->indices.list)
        described.indices.list =
            append(layout, neighbour->indices.list, neighbour->edges * sizeof(size_t));
    if (neighbour->pe == hy_job.pe)
        return described;
    described.buffer = layout->block + neighbour->buffer;
    described.peer_buffer = layout->block + neighbour->peer_buffer;
    if (layout->image && !needs_proxy(neighbour))
        described.peer_buffer = (uintptr_t)hy_pointer_for_kernels(
            layout->call, (void *)described.peer_buffer, neighbour->pe);
    return described;
}

static void add_tiles(hy_tile_t *tiles, uint32_t *count, const hy_gpu_neighbour_t *neighbours,
                      size_t neighbour)
{
    for (uint32_t tile = 0; tile < neighbours[neighbour].tiles; tile++)
        tiles[(*count)++] = (hy_tile_t){(uint32_t)neighbour, tile};
}

/* Appends the side's index lists and tiles. The caller appends `neighbours`, which this fills. */
static hy_gpu_side_t describe_side(layout_t *layout, const hy_side_t *side,
                                   hy_gpu_neighbour_t *neighbours)
{
    hy_gpu_side_t described = {.neighbour_count = (uint32_t)side->neighbour_count};
    size_t ntiles = 0;

    for (size_t i = 0; i < side->neighbour_count; i++) {
        neighbours[i] = describe_neighbour(layout, &side->neighbours[i]);
        ntiles += neighbours[i].tiles;
    }

    hy_tile_t *tiles = hy_allocate(layout->call, ntiles + 1, sizeof *tiles);
    for (size_t i = 0; i < side->neighbour_count; i++)
        if (&side->neighbours[i] != side->own)
            add_tiles(tiles, &described.ntiles, neighbours, i);
    described.peer_tiles = described.ntiles;
    if (side->own)
        add_tiles(tiles, &described.ntiles, neighbours, (size_t)(side->own - side->neighbours));
    described.tiles = append(layout, tiles, ntiles * sizeof *tiles);
    free(tiles);
    return described;
}

/* ---- The edges, grouped by root ---- */

typedef struct {
    size_t root;
    hy_edge_t edge;
} sort_entry_t;

static int by_root_then_edge(const void *left, const void *right)
{
    const sort_entry_t *a = left, *b = right;

    if (a->root != b->root)
        return a->root < b->root ? -1 : 1;
    if (a->edge.neighbour != b->edge.neighbour)
        return a->edge.neighbour < b->edge.neighbour ? -1 : 1;
    return (a->edge.index > b->edge.index) - (a->edge.index < b->edge.index);
}

static size_t group_by_root(const char *call, const hy_side_t *side, size_t count, hy_root_t *roots,
                            hy_edge_t *edges)
{
    sort_entry_t *entries = hy_allocate(call, count + 1, sizeof *entries), *next = entries;
    size_t nroots = 0;

    for (size_t neighbour = 0; neighbour < side->neighbour_count; neighbour++)
        for (size_t edge = 0; edge < side->neighbours[neighbour].edges; edge++)
            *next++ = (sort_entry_t){hy_index_at(side->neighbours[neighbour].indices, edge),
                                     {neighbour, edge}};
    qsort(entries, count, sizeof *entries, by_root_then_edge);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || entries[i].root != entries[i - 1].root)
            roots[nroots++] = (hy_root_t){entries[i].root, i};
        edges[i] = entries[i].edge;
    }
    roots[nroots].first_edge = count;
    free(entries);
    return nroots;
}

static void *in_image(const layout_t *layout, const void *on_gpu)
{
    return layout->image + ((uintptr_t)on_gpu - layout->tables);
}

static void describe_roots(layout_t *layout, hy_gpu_tables_t *tables)
{
    const hy_side_t *side = &layout->forest->sides[HY_ROOTS];
    hy_gpu_roots_t *all = &tables->by_root;
    size_t count = 0;

    for (size_t neighbour = 0; neighbour < side->neighbour_count; neighbour++)
        count += side->neighbours[neighbour].edges;
    all->roots = append(layout, NULL, (count + 1) * sizeof *all->roots);
    all->edges = append(layout, NULL, count * sizeof *all->edges);
    all->blocks_done = append(layout, NULL, sizeof *all->blocks_done);
    if (layout->image)
        all->nroots = group_by_root(layout->call, side, count, in_image(layout, all->roots),
                                    in_image(layout, all->edges));
    tables->has_shared_roots = all->nroots < count;
}

static void add_send_buffers(layout_t *layout, const hy_side_t *side,
                             hy_gpu_neighbour_t *neighbours)
{
    for (size_t i = 0; i < side->neighbour_count; i++)
        if (needs_proxy(&side->neighbours[i]))
            neighbours[i].send_buffer =
                append(layout, NULL, neighbours[i].edges * layout->forest->max_unit_bytes);
}

hy_gpu_tables_t hy_gpu_tables_lay_out(const char *call, const hy_forest_t *forest, size_t max_tiles,
                                      const char *block, char *image)
{
    const hy_side_t *sides = forest->sides;
    layout_t layout = {
        call,  forest, max_tiles, (uintptr_t)block, (uintptr_t)block + 2 * forest->half_bytes,
        image, 0};
    hy_gpu_neighbour_t *neighbours[HY_SIDES], *own[HY_SIDES];
    hy_gpu_tables_t tables = {0};

    for (int side = 0; side < HY_SIDES; side++) {
        neighbours[side] =
            hy_allocate(call, sides[side].neighbour_count + 1, sizeof *neighbours[side]);
        own[side] =
            sides[side].own ? &neighbours[side][sides[side].own - sides[side].neighbours] : NULL;
        tables.sides[side] = describe_side(&layout, &sides[side], neighbours[side]);
        tables.sides[side].neighbours =
            append(&layout, NULL, sides[side].neighbour_count * sizeof *neighbours[side]);
    }
    if (own[HY_ROOTS] && own[HY_LEAVES]) {
        own[HY_ROOTS]->other_indices = own[HY_LEAVES]->indices;
        own[HY_LEAVES]->other_indices = own[HY_ROOTS]->indices;
    }
    describe_roots(&layout, &tables);
    tables.bytes = layout.used;
    for (int side = 0; side < HY_SIDES; side++) {
        add_send_buffers(&layout, &sides[side], neighbours[side]);
        if (image)
            memcpy(in_image(&layout, tables.sides[side].neighbours), neighbours[side],
                   sides[side].neighbour_count * sizeof *neighbours[side]);
        free(neighbours[side]);
    }
    tables.send_buffer_bytes = layout.used - tables.bytes;
    return tables;
}
