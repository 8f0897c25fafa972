#include "sf/gpu_tables.h"

#include "boot/job.h"
#include "rma/pointer.h"

#include <stdlib.h>

/* A block moves so much in one go, with all its loads in flight. */
#define TILE_BYTES (8 * HY_KIB)

typedef struct {
    const char *call;
    const hy_forest_t *forest;
    size_t most_tiles;
    uintptr_t block, tables;
    char *image;
    size_t used;
} layout_t;

/* Returns the address on the GPU of room for `bytes`, which get `data` unless that is NULL. */
static void *append(layout_t *layout, const void *data, size_t bytes)
{
    const size_t offset = layout->used;

    if (layout->image && data)
        memcpy(layout->image + offset, data, bytes);
    layout->used = hy_round_up(offset + bytes, HY_CACHE_PAIR);
    return (void *)(layout->tables + offset);
}

static bool needs_proxy(const hy_link_t *link)
{
    const int rank = hy_node_rank(link->pe);

    return link->pe != hy_job.pe && (rank < 0 || hy_job.p2p_levels[rank] == HALYARD_P2P_NONE);
}

static hy_gpu_link_t describe_link(layout_t *layout, const hy_link_t *link)
{
    const size_t bytes = link->edges * layout->forest->max_unit_bytes;
    hy_gpu_link_t described = {
        .rows = link->rows,
        .edges = link->edges,
        .pe = link->pe,
        .tiles = (uint32_t)hy_min((bytes + TILE_BYTES - 1) / TILE_BYTES, layout->most_tiles)};

    if (link->rows.index)
        described.rows.index = append(layout, link->rows.index, link->edges * sizeof(size_t));
    if (link->pe == hy_job.pe)
        return described;
    described.port = layout->block + link->port;
    described.far_port = layout->block + link->far_port;
    if (layout->image && !needs_proxy(link))
        described.far_port =
            (uintptr_t)hy_pointer_for_kernels(layout->call, (void *)described.far_port, link->pe);
    return described;
}

static void add_tiles(hy_tile_t *tiles, uint32_t *count, const hy_gpu_link_t *links, size_t link)
{
    for (uint32_t part = 0; part < links[link].tiles; part++)
        tiles[(*count)++] = (hy_tile_t){(uint32_t)link, part};
}

/* All but the links themselves. */
static hy_gpu_side_t describe_side(layout_t *layout, const hy_side_t *side, hy_gpu_link_t *links)
{
    hy_gpu_side_t described = {.nlinks = (uint32_t)side->nlinks};
    size_t ntiles = 0;

    for (size_t i = 0; i < side->nlinks; i++) {
        links[i] = describe_link(layout, &side->links[i]);
        ntiles += links[i].tiles;
    }

    hy_tile_t *tiles = hy_allocate(layout->call, ntiles + 1, sizeof *tiles);
    for (size_t i = 0; i < side->nlinks; i++)
        if (&side->links[i] != side->own)
            add_tiles(tiles, &described.ntiles, links, i);
    described.far_tiles = described.ntiles;
    if (side->own)
        add_tiles(tiles, &described.ntiles, links, (size_t)(side->own - side->links));
    described.tiles = append(layout, tiles, ntiles * sizeof *tiles);
    free(tiles);
    return described;
}

/* ---- The edges again, by root ---- */

typedef struct {
    size_t root;
    hy_ray_t ray;
} edge_t;

static int by_root_then_ray(const void *left, const void *right)
{
    const edge_t *a = left, *b = right;

    if (a->root != b->root)
        return a->root < b->root ? -1 : 1;
    if (a->ray.link != b->ray.link)
        return a->ray.link < b->ray.link ? -1 : 1;
    return (a->ray.edge > b->ray.edge) - (a->ray.edge < b->ray.edge);
}

static size_t sort_into_stars(const char *call, const hy_side_t *roots, size_t count,
                              hy_star_t *stars, hy_ray_t *rays)
{
    edge_t *edges = hy_allocate(call, count + 1, sizeof *edges), *next = edges;
    size_t nstars = 0;

    for (size_t link = 0; link < roots->nlinks; link++)
        for (size_t edge = 0; edge < roots->links[link].edges; edge++)
            *next++ = (edge_t){hy_row(roots->links[link].rows, edge), {link, edge}};
    qsort(edges, count, sizeof *edges, by_root_then_ray);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || edges[i].root != edges[i - 1].root)
            stars[nstars++] = (hy_star_t){edges[i].root, i};
        rays[i] = edges[i].ray;
    }
    stars[nstars].first_ray = count;
    free(edges);
    return nstars;
}

static void *in_image(const layout_t *layout, const void *on_gpu)
{
    return layout->image + ((uintptr_t)on_gpu - layout->tables);
}

static void describe_stars(layout_t *layout, hy_gpu_tables_t *tables)
{
    const hy_side_t *roots = &layout->forest->sides[HY_ROOTS];
    hy_gpu_stars_t *all = &tables->stars;
    size_t count = 0;

    for (size_t link = 0; link < roots->nlinks; link++)
        count += roots->links[link].edges;
    all->stars = append(layout, NULL, (count + 1) * sizeof *all->stars);
    all->rays = append(layout, NULL, count * sizeof *all->rays);
    all->blocks_done = append(layout, NULL, sizeof *all->blocks_done);
    if (layout->image)
        all->nstars = sort_into_stars(layout->call, roots, count, in_image(layout, all->stars),
                                      in_image(layout, all->rays));
    tables->has_shared_roots = all->nstars < count;
}

static void add_outboxes(layout_t *layout, const hy_side_t *side, hy_gpu_link_t *links)
{
    for (size_t i = 0; i < side->nlinks; i++)
        if (needs_proxy(&side->links[i]))
            links[i].outbox = append(layout, NULL, links[i].edges * layout->forest->max_unit_bytes);
}

hy_gpu_tables_t hy_gpu_tables_lay_out(const char *call, const hy_forest_t *forest,
                                      size_t most_tiles, const char *block, char *image)
{
    const hy_side_t *sides = forest->sides;
    layout_t layout = {
        call,  forest, most_tiles, (uintptr_t)block, (uintptr_t)block + 2 * forest->half_bytes,
        image, 0};
    hy_gpu_link_t *links[HY_SIDES], *own[HY_SIDES];
    hy_gpu_tables_t tables = {0};

    for (int side = 0; side < HY_SIDES; side++) {
        links[side] = hy_allocate(call, sides[side].nlinks + 1, sizeof *links[side]);
        own[side] = sides[side].own ? &links[side][sides[side].own - sides[side].links] : NULL;
        tables.sides[side] = describe_side(&layout, &sides[side], links[side]);
        tables.sides[side].links = append(&layout, NULL, sides[side].nlinks * sizeof *links[side]);
    }
    if (own[HY_ROOTS] && own[HY_LEAVES]) {
        own[HY_ROOTS]->other_rows = own[HY_LEAVES]->rows;
        own[HY_LEAVES]->other_rows = own[HY_ROOTS]->rows;
    }
    describe_stars(&layout, &tables);
    tables.bytes = layout.used;
    for (int side = 0; side < HY_SIDES; side++) {
        add_outboxes(&layout, &sides[side], links[side]);
        if (image)
            memcpy(in_image(&layout, tables.sides[side].links), links[side],
                   sides[side].nlinks * sizeof *links[side]);
        free(links[side]);
    }
    tables.outbox_bytes = layout.used - tables.bytes;
    return tables;
}
