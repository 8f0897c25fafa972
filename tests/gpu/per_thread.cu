/*
 * This file is compiled with --default-stream per-thread. Stream 0 is then the thread's own, in
 * both the shmemx_ and the nvshmemx_ calls.
 */
#include "../support/gpu.cuh"

#include <nvshmem.h>
#include <thread>

__global__ void store_late(volatile int *word, int value)
{
    for (const long long start = clock64(); clock64() - start < 200000;)
        continue;
    *word = value;
}

__global__ void add_one(int *word)
{
    ++*word;
}

static int load(const int *word)
{
    int value;

    CUDA(cudaMemcpyAsync(&value, word, sizeof value, cudaMemcpyDeviceToHost, nullptr));
    CUDA(cudaStreamSynchronize(nullptr));
    return value;
}

static void enqueue_round(const Job &job, int *words)
{
    shmemx_int_put_on_stream(&words[1], &words[0], 1, job.next, nullptr);
    shmemx_barrier_all_on_stream(nullptr);
    CHECK(nvshmemx_int_sum_reduce_on_stream(NVSHMEM_TEAM_WORLD, &words[2], &words[1], 1, nullptr) ==
          0);
}

static void test_order_and_capture(const Job &job)
{
    int *words = (int *)job.arena;
    void *arguments[] = {&words};

    for (int round = 1; round <= job.rounds; round++) {
        store_late<<<1, 1>>>(words, round);
        enqueue_round(job, words);
        CHECK(load(&words[2]) == round * job.npes);
    }

    cudaGraphExec_t graph = instantiate(capture(nullptr, [&] {
        CHECK(shmemx_collective_launch((const void *)add_one, 1, 1, arguments, 0, nullptr) == 0);
        enqueue_round(job, words);
    }));
    for (int round = 1; round <= 3; round++) {
        CUDA(cudaGraphLaunch(graph, nullptr));
        CHECK(load(&words[2]) == (job.rounds + round) * job.npes);
    }
    CUDA(cudaGraphExecDestroy(graph));
}

/* On the legacy stream, the wait would hold up the signal. */
static void test_two_threads(const Job &job)
{
    uint64_t *signal = (uint64_t *)job.arena;

    clear_arena(job);
    nvshmemx_signal_wait_until_on_stream(signal, NVSHMEM_CMP_EQ, 7, nullptr);
    std::thread([&] {
        CUDA(cudaSetDevice(0));
        nvshmemx_signal_op_on_stream(signal, 7, NVSHMEM_SIGNAL_SET, job.next, nullptr);
        CUDA(cudaStreamSynchronize(nullptr));
    }).join();
    CHECK(load((int *)signal) == 7);
}

int main(int argc, char **argv)
{
    CUDA(cudaSetDevice(0));

    const Job job = start_job(argc, argv);
    test_order_and_capture(job);
    test_two_threads(job);
    shmem_finalize();
    return 0;
}
