/* Terms are combined in team order, so every run gives the same results. */
#include "coll/node/reduce.h"

#include "coll/access.h"
#include "coll/accumulator.h"
#include "gpu/gpu.h"
#include "rma/check.h"
#include "team/sync.h"

#include <stdlib.h>

/* A tile of results stays in the first cache, unless each takes a request: then in the second. */
enum { TILE_BYTES = 8192, REQUESTED_TILE_BYTES = 256 * 1024 };

typedef struct {
    const char *call;
    hy_team_t *team;
    halyard_reduction_t kind;
    hy_accumulator_t accumulator;
    bool keeps_floats; /* See hy_coll_node_reduce_to_floats. */
} reduction_t;

/* Scratch for one tile. Only an accumulator that rounds has `rounded`. */
typedef struct {
    char *partials, *terms, *rounded;
} tile_t;

/* A member publishes them when its terms are too large to be eager. */
_Static_assert(sizeof(hy_arrays_t) <= HY_SYNC_LEAST_BYTES, "the offsets must fit any sync slot");

/* The terms travel in the sync slots, so one sync is enough. */
static void reduce_eager(const char *call, hy_team_t *team, halyard_reduction_t kind,
                         halyard_element_t element, void *dest, const void *source, size_t bytes,
                         hy_signature_t signature)
{
    _Alignas(max_align_t) char terms[HY_SYNC_MOST_BYTES], partials[2 * HY_SYNC_MOST_BYTES];

    hy_sync_arrive(team, signature, hy_coll_readable(call, team, source, bytes, terms), bytes);

    const hy_accumulator_t accumulator = hy_accumulator(kind, element, bytes);
    const int members = kind <= HALYARD_SUM ? team->size : team->me + (kind == HALYARD_SUM_INSCAN);
    if (bytes > 0)
        hy_check_symmetric(call, "dest", dest, bytes);
    hy_sync_await(call, team, signature);

    if (members > 0)
        hy_accumulator_start(&accumulator, partials, hy_sync_data(team, 0), bytes);
    else
        memset(partials, 0, sizeof partials);
    for (int member = 1; member < members; member++)
        accumulator.add_terms(partials, partials, hy_sync_data(team, member), bytes);
    hy_put(call, team->context, dest, hy_accumulator_results(&accumulator, terms, partials, bytes),
           bytes, hy_job.pe);
    hy_coll_flush(call, team);
}

/* Returns where the member's terms can be read: in place, or in `scratch` if they had to be copied.
 */
static const char *terms_of(const reduction_t *reduction, int member, size_t offset, size_t bytes,
                            char *scratch, bool must_copy)
{
    const hy_arrays_t *arrays = hy_sync_data(reduction->team, member);
    const char *source = hy_local_address(arrays->source) + offset;
    const int pe = hy_team_job_pe(reduction->team, member);

    if (!must_copy && hy_sym_offset_is_mapped(arrays->source, pe))
        return hy_peer_address(arrays->source, pe) + offset;
    hy_get(reduction->call, reduction->team->context, scratch, source, bytes, pe);
    return scratch;
}

static void deliver(const reduction_t *reduction, int member, size_t offset, const char *results,
                    size_t bytes)
{
    const hy_arrays_t *arrays = hy_sync_data(reduction->team, member);

    hy_put(reduction->call, reduction->team->context, hy_local_address(arrays->dest) + offset,
           results, bytes, hy_team_job_pe(reduction->team, member));
}

static const char *results_of(const reduction_t *reduction, const tile_t *tile,
                              const char *partials, size_t bytes)
{
    return hy_accumulator_results(&reduction->accumulator, tile->rounded, partials, bytes);
}

/* Returns where the partial results are that the first member's terms make. */
static const char *start_tile(const reduction_t *reduction, const tile_t *tile, size_t offset,
                              size_t bytes, bool must_copy)
{
    if (!reduction->accumulator.widen)
        return terms_of(reduction, 0, offset, bytes, tile->partials, must_copy);
    reduction->accumulator.widen(tile->partials,
                                 terms_of(reduction, 0, offset, bytes, tile->terms, false), bytes);
    return tile->partials;
}

/* In both, a member's terms are read before its results are written, so dest may be source. */
static void scan_tile(const reduction_t *reduction, const tile_t *tile, size_t offset, size_t bytes)
{
    const bool exclusive = reduction->kind == HALYARD_SUM_EXSCAN;
    const char *so_far = start_tile(reduction, tile, offset, bytes, true);

    deliver(reduction, 0, offset,
            exclusive ? memset(tile->terms, 0, bytes) : results_of(reduction, tile, so_far, bytes),
            bytes);
    for (int member = 1; member < reduction->team->size; member++) {
        const char *terms = terms_of(reduction, member, offset, bytes, tile->terms, exclusive);

        if (exclusive)
            deliver(reduction, member, offset, results_of(reduction, tile, so_far, bytes), bytes);
        reduction->accumulator.add_terms(tile->partials, so_far, terms, bytes);
        if (!exclusive)
            deliver(reduction, member, offset, results_of(reduction, tile, so_far, bytes), bytes);
    }
}

static void reduce_tile(const reduction_t *reduction, const tile_t *tile, size_t offset,
                        size_t bytes)
{
    const hy_team_t *team = reduction->team;
    const hy_sym_offset_t own = ((const hy_arrays_t *)hy_sync_data(team, team->me))->dest;
    const bool ends_in_dest =
        team->size > 1 && !hy_sym_offset_is_on_gpu(own) && !reduction->accumulator.round;
    const char *so_far = start_tile(reduction, tile, offset, bytes, team->size == 1);

    for (int member = 1; member < team->size; member++) {
        char *results = ends_in_dest && member == team->size - 1 ? hy_local_address(own) + offset
                                                                 : tile->partials;

        reduction->accumulator.add_terms(
            results, so_far, terms_of(reduction, member, offset, bytes, tile->terms, false), bytes);
        so_far = results;
    }
    if (reduction->keeps_floats) {
        hy_floats_split(tile->rounded, tile->terms, so_far, bytes);
        deliver(reduction, 0, offset, tile->rounded, bytes);
        deliver(reduction, 1, offset, tile->terms, bytes);
        return;
    }
    so_far = results_of(reduction, tile, so_far, bytes);
    for (int member = 0; member < team->size; member++)
        if (member != team->me || !ends_in_dest)
            deliver(reduction, member, offset, so_far, bytes);
}

/*
 * `scratch` has twice `tile_bytes`. With partial results in floats, a tile has half as many terms.
 */
static void reduce_range(const reduction_t *reduction, size_t begin, size_t end, char *scratch,
                         size_t tile_bytes)
{
    const size_t step = reduction->accumulator.widen ? tile_bytes / 2 : tile_bytes;
    const tile_t tile = {scratch, scratch + tile_bytes, scratch + tile_bytes + step};
    const size_t between_yields = HY_BYTES_BETWEEN_YIELDS / (size_t)reduction->team->size;

    for (size_t offset = begin; offset < end; offset += step) {
        (reduction->kind > HALYARD_SUM ? scan_tile : reduce_tile)(reduction, &tile, offset,
                                                                  hy_min(step, end - offset));
        if (hy_team_is_polled(reduction->team) && (offset - begin + step) % between_yields < step)
            hy_fiber_yield(true);
    }
}

static bool takes_requests(const hy_team_t *team, const hy_arrays_t *arrays)
{
    const int next = hy_team_job_pe(team, (team->me + 1) % team->size);

    return !hy_sym_offset_is_mapped(arrays->source, next) ||
           !hy_sym_offset_is_mapped(arrays->dest, next);
}

/* Each member works out one slice for everyone, and alone touches that slice. */
static void reduce_own_slice(const reduction_t *reduction, const hy_arrays_t *arrays, size_t bytes)
{
    const size_t slice = halyard_reduce_block_bytes(bytes, reduction->team->size);
    const size_t begin = slice * (size_t)reduction->team->me, end = hy_min(begin + slice, bytes);

    if (slice > TILE_BYTES && takes_requests(reduction->team, arrays)) {
        const size_t tile_bytes = hy_min(slice, REQUESTED_TILE_BYTES);
        char *tiles = hy_allocate(reduction->call, 2, tile_bytes);

        reduce_range(reduction, begin, end, tiles, tile_bytes);
        free(tiles);
    } else {
        _Alignas(HY_CACHE_LINE) char tiles[2 * TILE_BYTES];

        reduce_range(reduction, begin, end, tiles, TILE_BYTES);
    }
}

/* Whether all members passed the same two arrays of the GPU heap. */
static bool is_all_on_gpu(const hy_team_t *team, const hy_arrays_t *own)
{
    bool is_on_gpu =
        own->dest.region == SHMEMX_SPACE_DEVICE && own->source.region == SHMEMX_SPACE_DEVICE;

    for (int member = 0; member < team->size && is_on_gpu; member++)
        is_on_gpu = memcmp(hy_sync_data(team, member), own, sizeof *own) == 0;
    return is_on_gpu;
}

void hy_coll_node_reduce(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                         const void *source, size_t count, halyard_reduction_t kind,
                         halyard_element_t element)
{
    const size_t bytes = hy_saturating_multiply(count, halyard_element_size(element));

    if (bytes <= hy_sync_capacity(team)) {
        if (bytes > 0)
            hy_check_readable(call, "source", source, bytes);
        reduce_eager(call, team, kind, element, dest, source, bytes, signature);
        return;
    }

    const reduction_t reduction = {call, team, kind, hy_accumulator(kind, element, bytes), false};
    const hy_arrays_t arrays = hy_check_reduction(call, dest, source, bytes);
    hy_sync_with_data(call, team, signature, &arrays, sizeof arrays);

    /* A task launches no kernel, which could queue behind the one that waits for the task. */
    if (!is_all_on_gpu(team, &arrays) || hy_team_is_polled(team) ||
        !hy_gpu_reduce_block(call, team, dest, source, bytes, kind, element))
        reduce_own_slice(&reduction, &arrays, bytes);
    hy_coll_flush(call, team);
    hy_sync(call, team, signature);
}

const char *hy_coll_node_reduce_to_floats(const char *call, hy_team_t *node_team,
                                          hy_signature_t signature, void *dest, const void *source,
                                          size_t bytes, halyard_reduction_t kind,
                                          const hy_accumulator_t *accumulator)
{
    const reduction_t reduction = {call, node_team, kind, *accumulator, true};
    const hy_arrays_t arrays = hy_check_reduction(call, dest, source, bytes);

    hy_sync_with_data(call, node_team, signature, &arrays, sizeof arrays);

    const char *low_bits =
        hy_local_address(((const hy_arrays_t *)hy_sync_data(node_team, 1))->dest);
    reduce_own_slice(&reduction, &arrays, bytes);
    hy_coll_flush(call, node_team);
    hy_sync(call, node_team, signature);
    return low_bits;
}
