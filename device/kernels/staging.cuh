/* The GPU's part in a stream's collective among GPUs that do not all map each other. */
#ifndef HY_DEVICE_KERNELS_STAGING_CUH
#define HY_DEVICE_KERNELS_STAGING_CUH

#include "kernels/arguments.h"
#include "kernels/common.cuh"

namespace staging
{

/* This is no collective, so it does not enter the channel: other members may have no such copy. */
HALYARD_DEVICE void copy_by_proxy(const halyard_fallback_t &what)
{
    const uint64_t position = reserve(1);

    ((halyard_fallback_request_t *)halyard_data_at(halyard_state.queue, position))->what = what;
    post_plain(position, HALYARD_DESCRIPTOR_COLLECTIVE, 0, COMPLETION);
}

/* ---- The copies that a CPU asks for ---- */

HALYARD_DEVICE void serve_mailbox(hy_mailbox_t *mailbox, unsigned own_block)
{
    enum : unsigned { WARPS = HY_MAILBOX_THREADS / warp::LANES };
    __shared__ uint64_t posted;
    const auto *tiles = reinterpret_cast<const hy_mailbox_tile_t *>(mailbox + 1);
    const uint64_t *word = &mailbox->blocks[own_block].command;
    uint64_t command;

    do {
        if (threadIdx.x == 0)
            posted = await_proxy(word, uint64_t(HY_COMMAND_POSTED));

        /* The first thread exits if the job is ending, and the others must then follow it. */
        if (__syncthreads_count(true) != HY_MAILBOX_THREADS)
            return;
        command = posted;
#pragma unroll 1
        for (size_t i = threadIdx.x / warp::LANES * HY_MAILBOX_BLOCKS + own_block;
             i < command >> HY_COMMAND_FLAG_BITS; i += size_t(WARPS) * HY_MAILBOX_BLOCKS) {
            const hy_mailbox_tile_t tile = tiles[i];

            copy_runs<warp>(tile.dest, tile.source, tile.bytes);
        }
        block::sync();
        if (threadIdx.x == 0)
            store_released((uint64_t)word, 0);
    } while (!(command & HY_COMMAND_IS_LAST));
}

/* The first block has the CPUs do the collective, and the others copy for this PE's. */
HALYARD_DEVICE void fall_back_and_copy(const hy_fallback_task_t &task)
{
    if (blockIdx.x > 0)
        serve_mailbox(static_cast<hy_mailbox_t *>(task.what.piece.mailbox), blockIdx.x - 1);
    else if (threadIdx.x == 0)
        fall_back_to_host(task.call, task.what, true);
}

/* ---- A reduction through shared pinned memory ---- */

/* The thread blocks that work on one phase. */
struct phase_group {
    HALYARD_DEVICE unsigned rank()
    {
        return blockIdx.x / HY_PHASES * blockDim.x + threadIdx.x;
    }

    HALYARD_DEVICE unsigned size()
    {
        return gridDim.x / HY_PHASES * blockDim.x;
    }
};

/* The part of a piece that one member combines, in the caller's own arrays. */
struct piece_block {
    size_t source_offset, dest_offset, bytes;

    HALYARD_METHOD piece_block(const hy_shared_step_t &step, const hy_shared_piece_t &piece,
                               int member)
    {
        const size_t begin = halyard_scatters(&step.collective)
                                 ? 0
                                 : min(piece.block_bytes * (size_t)member, piece.bytes);

        dest_offset = piece.offset + begin;
        source_offset = dest_offset + halyard_source_offset(&step.collective, member);
        bytes = min(piece.block_bytes, piece.bytes - begin);
    }
};

/* Stages the terms that the other members combine, or gathers their results. */
HALYARD_DEVICE void copy_blocks(const hy_shared_step_t &step, const hy_shared_piece_t &piece,
                                bool stages)
{
    const halyard_collective_t &arrays = step.collective;

    if (stages ? !arrays.source : !arrays.dest || halyard_scatters(&arrays))
        return;
#pragma unroll 1
    for (int turn = 1; turn < step.members; turn++) {
        const int member = (step.me + turn) % step.members;
        const piece_block its(step, piece, member);

        copy_runs<phase_group>(stages ? hy_shared_terms(&step, &piece, step.me, member)
                                      : arrays.dest + its.dest_offset,
                               stages ? arrays.source + its.source_offset
                                      : hy_shared_results(&step, &piece, step.me, member),
                               its.bytes);
    }
}

/* A thread reads the caller's own terms before it writes its results, so dest may be source. */
HALYARD_DEVICE void combine_block(const hy_shared_step_t &step, const hy_shared_piece_t &piece)
{
    const halyard_collective_t &arrays = step.collective;
    const runtime_combiner combine = {step.reduction, step.element};
    const piece_block own(step, piece, step.me);
    const bool scans = step.reduction > HALYARD_SUM;

#pragma unroll 1
    for (size_t at = phase_group::rank() * sizeof(vector_t); at < own.bytes;
         at += phase_group::size() * sizeof(vector_t)) {
        const unsigned bytes = vector_bytes(own.bytes - at);
        const auto deliver = [&](int member, vector_t results) {
            const bool is_in_dest = member == step.me && arrays.dest;

            if (is_in_dest)
                store_vector(arrays.dest + own.dest_offset + at, results, bytes);
            if (!is_in_dest || (!scans && !halyard_scatters(&arrays)))
                store_vector(hy_shared_results(&step, &piece, member, step.me) + at, results,
                             bytes);
        };
        partials so_far = {};
        vector_t results = {0, 0, 0, 0};

#pragma unroll 1
        for (int member = 0; member < step.members; member++) {
            const char *from = member == step.me && arrays.source
                                   ? arrays.source + own.source_offset
                                   : hy_shared_terms(&step, &piece, member, step.me);
            const vector_t terms = load_vector(from + at, bytes), before = results;

            so_far =
                member == 0 ? start_partials(combine, terms) : add_terms(combine, so_far, terms);
            if (!scans && member < step.members - 1)
                continue;
            results = results_of(combine, so_far);
            deliver(scans ? member : step.me,
                    step.reduction == HALYARD_SUM_EXSCAN ? before : results);
        }
    }
}

/* The phases run side by side, which keeps both directions of PCIe busy. */
HALYARD_DEVICE void take_shared_step(const hy_shared_step_t &step)
{
    const unsigned phase = blockIdx.x % HY_PHASES;
    const hy_shared_piece_t &piece = step.pieces[phase];

    if (piece.bytes == 0)
        return;
    if (phase == HY_COMBINES_TERMS)
        combine_block(step, piece);
    else
        copy_blocks(step, piece, phase == HY_STAGES_TERMS);
    fence_pinned_writes(true);
}

} // namespace staging

#endif
