#include "coll/gpu/piece_copies.h"

enum { MOST_COPYING_BLOCKS = 32 };

hy_grid_t hy_grid_for_staging(size_t bytes)
{
    return hy_grid_for(bytes / HALYARD_VECTOR_BYTES, MOST_COPYING_BLOCKS);
}

void hy_stream_copy_strided(const hy_staged_call_t *staged, void *dest, const void *source,
                            halyard_strides_t strides)
{
    hy_kernel_launch(
        staged->task->call, HY_KERNEL_COPY_STRIDED,
        hy_grid_for_staging(strides.count * strides.block), staged->stream,
        &(hy_copy_task_t){.dest = dest, .source = source, .strides = strides, .is_pinned = true});
}

/* The array has `count` blocks of `bytes`, at this `step`. */
static void copy_blocks(const hy_staged_call_t *staged, bool packs, char *array, char *packed,
                        size_t count, size_t bytes, size_t step)
{
    const halyard_strides_t strides = {count, bytes, packs ? bytes : step, packs ? step : bytes};
    char *to = packs ? packed : array, *from = packs ? array : packed;

    if (packs ? staged->addressable.source : staged->addressable.dest)
        hy_stream_copy_strided(staged, to, from, strides);
    else
        hy_kernel_launch(
            staged->task->call, HY_KERNEL_COPY_BY_PROXY, HY_ONE_THREAD, staged->stream,
            &(hy_fallback_task_t){.what = {.task = {.dest = to, .source = from, .chunk = strides},
                                           .piece.flags = HY_ONLY_COPIES}});
}

size_t hy_chunks_in(const hy_collective_task_t *task, bool is_source)
{
    const bool has_all =
        is_source ? halyard_scatters(&task->collective) : halyard_gathers(&task->collective);

    return has_all ? (size_t)task->team.size : 1;
}

static void copy_piece(const hy_staged_call_t *staged, const hy_staged_piece_t *piece, char *packed,
                       bool packs)
{
    const halyard_collective_t *whole = &staged->task->collective;
    const size_t size = whole->chunk.block, chunks = hy_chunks_in(staged->task, packs);
    const size_t step = packs ? whole->chunk.source_step : whole->chunk.dest_step;
    const size_t chunk_step = whole->chunk.count * step;
    char *array = packs ? (char *)whole->source : whole->dest;

    if (piece->bytes == 0)
        return;
    if (step == size)
        copy_blocks(staged, packs, array + piece->offset, packed, chunks, piece->bytes, chunk_step);
    else if (piece->bytes == halyard_chunk_bytes(whole))
        copy_blocks(staged, packs, array, packed, chunks * whole->chunk.count, size, step);
    else
        for (size_t i = 0; i < chunks; i++)
            copy_blocks(staged, packs, array + i * chunk_step + piece->offset / size * step,
                        packed + i * piece->bytes, piece->bytes / size, size, step);
}

void hy_piece_pack(const hy_staged_call_t *staged, const hy_staged_piece_t *piece, char *packed)
{
    copy_piece(staged, piece, packed, true);
}

void hy_piece_unpack(const hy_staged_call_t *staged, const hy_staged_piece_t *piece, char *packed)
{
    copy_piece(staged, piece, packed, false);
}
