/* The GPU memory bandwidth that the job's PEs get together: the better of a read and a copy, in
 * GB/s. */
#include "timing.h"

#include <shmemx.h>

constexpr size_t PACKS = size_t(1) << 26;
constexpr int THREADS = 256, PACKS_FOR_A_THREAD = 4, PASSES = 10;

template <bool COPIES>
__global__ void pass(uint4 *dest, const uint4 *source, unsigned expected, unsigned *mistakes)
{
    const size_t first = (size_t)blockIdx.x * THREADS * PACKS_FOR_A_THREAD + threadIdx.x;
    uint4 packs[PACKS_FOR_A_THREAD];
    unsigned difference = 0;

    for (int k = 0; k < PACKS_FOR_A_THREAD; k++)
        packs[k] = source[first + (size_t)k * THREADS];
    for (int k = 0; k < PACKS_FOR_A_THREAD; k++) {
        if (COPIES)
            dest[first + (size_t)k * THREADS] = packs[k];
        difference |= (packs[k].x ^ expected) | (packs[k].y ^ expected) | (packs[k].z ^ expected) |
                      (packs[k].w ^ expected);
    }
    if (difference != 0)
        atomicAdd(mistakes, 1U);
}

template <bool COPIES>
static double measure(uint4 *dest, const uint4 *source, unsigned *mistakes)
{
    double times[ROUNDS];

    for (double &time : times) {
        shmem_barrier_all();

        const double start = nanoseconds();
        for (int i = 0; i < PASSES; i++)
            pass<COPIES><<<PACKS / THREADS / PACKS_FOR_A_THREAD, THREADS>>>(dest, source,
                                                                            0x5a5a5a5a, mistakes);
        require(cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess,
                "a kernel");
        shmem_barrier_all();
        time = nanoseconds() - start;
    }
    return (double)((1 + COPIES) * PACKS * sizeof *source) * PASSES * shmem_n_pes() / median(times);
}

int main()
{
    shmem_init();

    auto *source = (uint4 *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 2 * PACKS + 1, sizeof(uint4));
    require(source && cudaMemset(source, 0x5a, PACKS * sizeof *source) == cudaSuccess,
            "GPU memory");

    auto *mistakes = (unsigned *)&source[2 * PACKS];
    const double copying = measure<true>(source + PACKS, source, mistakes);
    const double reading = measure<false>(nullptr, source + PACKS, mistakes);
    require(shmem_uint_g(mistakes, shmem_my_pe()) == 0, "the data");
    if (shmem_my_pe() == 0)
        printf("%.0f (read %.0f, copy %.0f)\n", reading > copying ? reading : copying, reading,
               copying);
    shmem_finalize();
    return 0;
}
