/*
 * --mode sync: the MPI way. The CPU waits for the GPU, communicates, and launches again.
 *
 * It is spared all that can be spared. There are two waits in an iteration and no copy: kernels
 * write to pinned memory what the CPU is to send or add up, and read the ghosts from there.
 */
#include "product.cuh"

#include <stdlib.h>
#include <string.h>

static shmemx_sf_t halo;
static double *exported, *ghosts;
static const uint8_t *is_exported;
static cudaEvent_t updated;

static __global__ void __launch_bounds__(THREADS)
    update(vectors_t v, int nrows, double alpha, double beta, const uint8_t *is_wanted,
           double *for_cpu)
{
    for (int row = first_row(); row < nrows; row += row_step()) {
        const bool goes_out = is_wanted[row];
        const double r = update_row(v, row, alpha, beta);

        if (goes_out)
            for_cpu[row] = r;
    }
}

/* The forest, run backwards, tells which rows are somebody's ghosts. */
static const uint8_t *mark_exported_rows(const system_t *system)
{
    auto *marks = (uint8_t *)allocate((size_t)system->nrows + system->nghosts, 1);

    memset(marks + system->nrows, 1, system->nghosts);
    check_halyard(shmemx_sf_reduce_begin(halo, SHMEMX_TYPE_UINT8, 1, marks + system->nrows, marks,
                                         SHMEMX_OP_OR));
    check_halyard(shmemx_sf_end(halo));

    const auto *copy = (const uint8_t *)on_gpu(marks, system->nrows);
    free(marks);
    return copy;
}

static void prepare(const system_t *system, product_t product)
{
    gpu_prepare(system);
    halo = system_forest(system, SHMEMX_SPACE_HOST);
    exported = (double *)pinned(system->nrows * sizeof *exported);
    ghosts = (double *)pinned(system->nghosts * sizeof *ghosts);
    is_exported = mark_exported_rows(system);
    check(cudaEventCreateWithFlags(&updated, cudaEventDisableTiming));
    product_prepare({product, true, ghosts, nullptr, nullptr});
}

static void reset()
{
    gpu_reset();
    memcpy(exported, gpu.system->b, gpu.system->nrows * sizeof *exported);
}

/* Where the product has a local part, the GPU works on that while the CPU wakes and exchanges. */
static void await_update()
{
    if (product_is_joined()) {
        check(cudaStreamSynchronize(gpu.stream));
        return;
    }
    check(cudaEventRecord(updated, gpu.stream));
    product_begin();
    check(cudaEventSynchronize(updated));
}

static state_t solve(state_t state)
{
    static sums_t own, all;
    const int nrows = gpu.system->nrows;

    product_begin();
    for (;;) {
        check_halyard(shmemx_sf_bcast_begin(halo, SHMEMX_TYPE_DOUBLE, 1, exported, ghosts,
                                            SHMEMX_OP_REPLACE));
        check_halyard(shmemx_sf_end(halo));
        product_end();
        check(cudaStreamSynchronize(gpu.stream));

        own = product_sums();
        check_halyard(shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &all.rr, &own.rr, 2));
        state = advance(state, all);
        if (state.outcome != RUNNING)
            return state;
        update<<<blocks_for(nrows, 2 * gpu.most_blocks), THREADS, 0, gpu.stream>>>(
            gpu.v, nrows, state.alpha, state.beta, is_exported, exported);
        check(cudaGetLastError());
        progress_show(state.iterations, state.rr);
        await_update();
    }
}

static void finish(double *x)
{
    product_finish();
    shmemx_sf_destroy(halo);
    check(cudaEventDestroy(updated));
    gpu_finish(x);
}

const solver_t sync_solver = {prepare, reset, solve, finish};
