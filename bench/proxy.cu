/*
 * What the proxy costs, from kernels of PE 0 to PE 1, beside the CPU's own calls on the same
 * memory. Run it with 2 PEs, on one node or on two.
 */
#include "timing.h"

#include <shmemx.h>

enum { WORDS = 1 << 20, TRIPS = 2000, BLOCKS = 32, THREADS = 256 };

static long *words, *on_gpu, on_host[WORDS];
static long round_now;

__global__ void put_words(long *dest, long round)
{
    for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < WORDS; i += (long)BLOCKS * THREADS)
        shmem_long_p(&dest[i], round + i, 1);
    shmem_quiet();
}

__global__ void fill(long *source, long round)
{
    for (long i = threadIdx.x; i < WORDS; i += blockDim.x)
        source[i] = round + i;
}

__global__ void put_array(long *dest, const long *source)
{
    shmemx_long_put_block(dest, source, WORDS, 1);
    shmem_quiet();
}

__global__ void put_and_quiet(long *dest, long round)
{
    for (long i = 0; i < TRIPS; i++) {
        shmem_long_p(&dest[i], round + i, 1);
        shmem_quiet();
    }
}

static void cpu_put_words(void)
{
    for (long i = 0; i < WORDS; i++)
        shmem_long_p(&words[i], round_now + i, 1);
    shmem_quiet();
}

static void cpu_fill(void)
{
    for (long i = 0; i < WORDS; i++)
        on_host[i] = round_now + i;
}

static void cpu_put_array(void)
{
    shmem_long_put(words, on_host, WORDS, 1);
    shmem_quiet();
}

static void cpu_put_and_quiet(void)
{
    for (long i = 0; i < TRIPS; i++) {
        shmem_long_p(&words[i], round_now + i, 1);
        shmem_quiet();
    }
}

/* Nanoseconds for each of `count` words. `prepare` is not timed. */
template <class Prepare, class Work>
static double time_words(long count, Prepare prepare, Work work)
{
    double times[ROUNDS];

    for (double &time : times) {
        round_now += WORDS;
        prepare();
        require(cudaDeviceSynchronize() == cudaSuccess, "a kernel");
        shmem_barrier_all();

        const double start = nanoseconds();
        if (shmem_my_pe() == 0)
            work();
        require(cudaDeviceSynchronize() == cudaSuccess, "a kernel");
        time = (nanoseconds() - start) / (double)count;
        shmem_barrier_all();
        for (long i = 0; i < count && shmem_my_pe() == 1; i++)
            require(words[i] == round_now + i, "the data");
    }
    return median(times);
}

int main()
{
    const auto nothing = [] {};

    shmem_init();
    words = (long *)shmem_malloc(WORDS * sizeof *words);
    on_gpu = (long *)shmemx_space_malloc(SHMEMX_SPACE_DEVICE, WORDS * sizeof *on_gpu);
    require(shmem_n_pes() == 2 && words && on_gpu, "2 PEs and their memory");

    const double rates[] = {
        1e3 / time_words(WORDS, nothing, [] { put_words<<<BLOCKS, THREADS>>>(words, round_now); }),
        1e3 / time_words(WORDS, nothing, cpu_put_words)};
    const double trips[] = {
        time_words(TRIPS, nothing, [] { put_and_quiet<<<1, 1>>>(words, round_now); }) / 1e3,
        time_words(TRIPS, nothing, cpu_put_and_quiet) / 1e3};
    const double speeds[] = {sizeof(long) / time_words(
                                                WORDS, [] { fill<<<1, 1024>>>(on_gpu, round_now); },
                                                [] { put_array<<<1, 512>>>(words, on_gpu); }),
                             sizeof(long) / time_words(WORDS, cpu_fill, cpu_put_array)};
    if (shmem_my_pe() == 0)
        printf("%-44s %9s %9s\n%-44s %9.2f %9.2f\n%-44s %9.2f %9.2f\n%-44s %9.2f %9.2f\n",
               "into the other PE's host heap", "kernel", "CPU", "8-byte puts, millions a second",
               rates[0], rates[1], "one put and a quiet, microseconds", trips[0], trips[1],
               "8 MiB by one block, GB/s", speeds[0], speeds[1]);
    shmem_finalize();
    return 0;
}
