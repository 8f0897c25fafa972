/* The GPU's calls on memory that only the proxy reaches, and serving beside a spinning kernel. */
#include "../support/atomics.h"
#include "../support/comparisons.h"
#include "../support/gpu.cuh"

#include <initializer_list>
#include <unistd.h>
#include <vector>

constexpr size_t HOST_BYTES = size_t(8) << 20;

alignas(64) static char in_static_data[HOST_BYTES];
static const long constant = 4711;
static cudaStream_t stream;

static void clear(char *host, size_t bytes = HOST_BYTES)
{
    shmem_barrier_all();
    memset(host, 0, bytes);
    shmem_barrier_all();
}

static bool has_pattern(const char *data, size_t bytes, int pe, int round)
{
    for (size_t i = 0; i < bytes; i++)
        if (data[i] != pattern(pe, round, i))
            return false;
    return data[-1] == 0 && data[bytes] == 0;
}

#define EXTENDED(name, type) EXPECT_EXTENDED_ATOMICS(name, type, host + 8, job.next)
#define STANDARD(name, type) EXPECT_STANDARD_ATOMICS(name, type, host + 8, job.next)
#define BITWISE(name, type) EXPECT_BITWISE_ATOMICS(name, type, host + 8, job.next)
#define COMPARE(name, type) EXPECT_COMPARISONS(name, type, host + 64, job.me)
#define FLOATING(name, type) EXPECT_FLOATING_ADDS(name, type, host + 8, job.next)
#define EACH_KIND(X) X(int32, int32_t) X(ulong, unsigned long)

__global__ void words(Job job, char *host, const long *read_only)
{
    EXPECT(shmem_addr_accessible(host, job.next) && !shmem_ptr(host, job.me));
    EXPECT(shmem_long_g(read_only, job.next) == 4711);
    EACH_KIND(EXTENDED)
    EACH_KIND(STANDARD)
    EACH_KIND(BITWISE)
    EACH_KIND(COMPARE)
    FLOATING(double, double)
}

/* Puts the data with a signal, and gets what the previous PE has put. */
__global__ void round_trip(Job job, Group group, char *host, char *local, size_t bytes,
                           uint64_t *signal, int round)
{
    for (size_t i = rank(); i < bytes; i += size())
        local[i] = pattern(job.me, round, i);
    if (group == THREAD)
        shmem_putmem_signal(host, local, bytes, signal, 1, SHMEM_SIGNAL_ADD, job.next);
    else if (group == WARP)
        shmemx_putmem_signal_warp(host, local, bytes, signal, 1, SHMEM_SIGNAL_ADD, job.next);
    else
        shmemx_putmem_signal_block(host, local, bytes, signal, 1, SHMEM_SIGNAL_ADD, job.next);
    if (rank() == 0)
        shmem_signal_wait_until(signal, SHMEM_CMP_GE, round);
    shmemx_getmem_block(local + 3, host, bytes, job.me);
    for (size_t i = rank(); i < bytes; i += size())
        EXPECT(local[3 + i] == pattern(job.previous, round, i));
}

/* The signal lies in GPU memory, or in host memory too. */
static void test_arrays(const Job &job, char *host)
{
    for (uint64_t *signal : {(uint64_t *)job.arena, (uint64_t *)host}) {
        int round = 0;

        clear_arena(job);
        clear(host);
        for (const Group group : {THREAD, WARP, BLOCK}) {
            for (const size_t bytes : {0, 1, 250, 16384, 16385, group == BLOCK ? 5000001 : 70001}) {
                char *dest = host + 64 + ++round % 16;

                round_trip<<<1, shape_of(group)>>>(job, group, dest, job.arena + 64 + round / 3,
                                                   bytes, signal, round);
                FINISH_KERNELS();
                CHECK(has_pattern(dest, bytes, job.previous, round));
                clear(dest, bytes);
            }
        }
    }
}

/* Posts far more descriptors than the device queue holds, of mixed sizes, from many threads. */
__global__ void flood(Job job, long *host, long *count)
{
    const size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    long values[40];

    shmem_long_p(&host[index], (long)index + job.me + 1, job.next);
    shmem_long_atomic_inc(count, job.next);
    if (index % 64 != 0)
        return;
    for (long &value : values)
        value = (long)index + 1;
    shmem_long_put(&host[(size_t)gridDim.x * blockDim.x + index], values, 40, job.next);
    shmem_quiet();
    EXPECT(shmem_long_g(&host[index], job.next) == (long)index + job.me + 1);
}

/* The CPU's barrier completes what the finished kernel left under way. */
static void test_flood(const Job &job, char *host)
{
    const size_t threads = 256 * (job.rounds < 20 ? 40 : 800);
    long *count = (long *)host, *array = count + 1;

    clear(host);
    flood<<<threads / 256, 256>>>(job, array, count);
    FINISH_KERNELS();
    shmem_barrier_all();
    CHECK(*count == (long)threads);
    for (size_t i = 0; i < threads; i++) {
        CHECK(array[i] == (long)i + job.previous + 1);
        CHECK(array[threads + i] == (i % 64 < 40 ? (long)(i - i % 64) + 1 : 0));
    }
}

/* A fence orders a put to host memory before one to GPU memory, and a barrier completes both. */
__global__ void mixed_order(Job job, long *host)
{
    long *flag = (long *)job.arena;

    for (long round = 1; round <= job.rounds; round++) {
        shmem_long_p(host, round, job.next);
        shmem_fence();
        shmem_long_p(flag, round, job.next);
        shmem_long_wait_until(flag, SHMEM_CMP_EQ, round);
        EXPECT(shmem_long_g(host, job.me) == round);
        shmem_long_p(host + 1, round, job.next);
        shmem_barrier_all();
        EXPECT(shmem_long_test_all(host, 2, nullptr, SHMEM_CMP_EQ, round));
        shmem_sync_all();
    }
}

static void test_streams(const Job &job, char *host)
{
    constexpr size_t bytes = 300001;
    std::vector<char> data(bytes + 2);
    uint64_t *signal = (uint64_t *)host;
    long *counter = (long *)host + 1, *old = (long *)job.arena;
    char *local = job.arena + 64, *back = local + 2 * bytes;

    clear_arena(job);
    clear(host);
    for (size_t i = 0; i < bytes; i++)
        data[i] = pattern(job.me, 0, i);
    CHECK(shmemx_memcpy(local, data.data(), bytes) == 0);

    cudaGraphExec_t graph = instantiate(capture(stream, [&] {
        shmemx_putmem_signal_on_stream(host + 64, local, bytes, signal, 2, SHMEM_SIGNAL_ADD,
                                       job.next, stream);
        shmemx_signal_consume_on_stream(signal, 2, stream);
        shmemx_getmem_on_stream(back, host + 64, bytes, job.me, stream);
        shmemx_char_iput_on_stream(host + 32, local, 2, 3, 4, job.next, stream);
        shmemx_long_atomic_fetch_add_nbi_on_stream(old, counter, 1, job.next, stream);
        shmemx_long_p_on_stream(counter + 1, 7, job.next, stream);
        shmemx_long_wait_until_all_on_stream(counter, 2, nullptr, SHMEM_CMP_GT, 0, stream);
        shmemx_barrier_all_on_stream(stream);
    }));
    for (int round = 0; round < 5; round++)
        CUDA(cudaGraphLaunch(graph, stream));
    CUDA(cudaStreamSynchronize(stream));
    CUDA(cudaGraphExecDestroy(graph));
    CHECK(*signal == 0 && counter[0] == 5 && counter[1] == 7 && shmem_long_g(old, job.me) == 4);
    CHECK(host[32 + 6] == pattern(job.previous, 0, 9) && host[32 + 5] == 0);
    CHECK(shmemx_memcpy(data.data(), back - 1, bytes + 2) == 0);
    CHECK(has_pattern(host + 64, bytes, job.previous, 0) &&
          has_pattern(&data[1], bytes, job.previous, 0));
}

/*
 * Local operands in GPU memory: a CPU's, and a kernel's that is too large to go through the queue.
 */
__global__ void put_from_heap(Job job, char *dest, const char *source, size_t bytes,
                              uint64_t *signal)
{
    shmemx_putmem_signal_block(dest, source, bytes, signal, 2, SHMEM_SIGNAL_SET, job.next);
}

static void test_gpu_to_gpu(const Job &job)
{
    constexpr size_t bytes = 3000001;
    std::vector<char> data(bytes + 2);
    uint64_t *signal = (uint64_t *)job.arena;
    char *recvbuf = job.arena + FIRST_GROWTH_BYTES - bytes / 2, *sendbuf = job.arena + 64,
         *private_memory;

    CUDA(cudaMalloc(&private_memory, bytes));
    clear_arena(job);
    for (int round = 1; round <= 2; round++) {
        for (size_t i = 0; i < bytes; i++)
            data[i] = pattern(job.me, round, i);
        CHECK(shmemx_memcpy(round == 1 ? private_memory : sendbuf, data.data(), bytes) == 0);
        if (round == 1)
            shmem_putmem_signal(recvbuf, private_memory, bytes, signal, 1, SHMEM_SIGNAL_SET,
                                job.next);
        else
            put_from_heap<<<1, 256>>>(job, recvbuf, sendbuf, bytes, signal);
        shmem_signal_wait_until(signal, SHMEM_CMP_EQ, round);
        CHECK(shmemx_memcpy(data.data(), recvbuf - 1, bytes + 2) == 0);
        CHECK(has_pattern(&data[1], bytes, job.previous, round));
        FINISH_KERNELS();
        shmem_barrier_all();
        shmem_getmem(private_memory, recvbuf, bytes, job.next);
        CHECK(shmemx_memcpy(&data[1], private_memory, bytes) == 0);
        CHECK(has_pattern(&data[1], bytes, job.me, round));
        shmem_barrier_all();
    }
    CUDA(cudaFree(private_memory));
}

__global__ void __launch_bounds__(1024, 2) hog(uint64_t *signal, uint64_t wanted)
{
    if (threadIdx.x == 0)
        shmem_signal_wait_until(signal, SHMEM_CMP_EQ, wanted);
    __syncthreads();
}

__global__ void never_launched_before(uint64_t *word)
{
    *word = 0;
}

/* PE 0's kernel fills the GPU and its CPU is stuck in CUDA, while PE 1 gets, puts and signals. */
static void test_serving_a_blocked_pe(const Job &job)
{
    uint64_t *signal = (uint64_t *)job.arena, value = 0;
    std::vector<char> sent(200000), got(sent.size());
    void *spare;

    clear_arena(job);
    for (uint64_t round = 1; round <= 7; round++) {
        const bool adds = round > 4; /* That needs a multiprocessor. */

        if (job.me == 0) {
            CUDA(cudaMalloc(&spare, 4 << 20));
            hog<<<(adds ? 1 : 2000), 1024>>>(signal, round);
            if (round == 2 || round == 6)
                CUDA(cudaMemcpy(&value, signal, sizeof value, cudaMemcpyDeviceToHost));
            else if (round == 3 || round == 7)
                CUDA(cudaFree(spare));
            else if (round == 4)
                never_launched_before<<<1, 1>>>(signal + 1);
            FINISH_KERNELS();
        } else if (job.me == 1) {
            usleep(100000);
            memset(sent.data(), (int)round, sent.size());
            shmem_putmem(job.arena + 64, sent.data(), sent.size(), 0);
            shmem_quiet();
            shmem_getmem(got.data(), job.arena + 64, got.size(), 0);
            CHECK(sent == got && shmem_uint64_g(signal, 0) == round - 1);
            if (adds)
                shmem_signal_add(signal, 1, 0);
            else
                shmem_signal_set(signal, round, 0);
        }
        shmem_barrier_all();
    }
}

__global__ void sum_into_gpu_memory(long *dest, const long *source, size_t count)
{
    EXPECT(shmemx_long_sum_reduce_block(SHMEM_TEAM_WORLD, dest, source, count) == 0);
}

/* The host fallback runs the kernel's reduction, while the program already waits for the result. */
static void test_collective_before_a_copy(const Job &job, long *host)
{
    std::vector<long> sums(10000);

    clear_arena(job);
    for (size_t i = 0; i < sums.size(); i++)
        host[i] = (long)i;
    sum_into_gpu_memory<<<1, 64>>>((long *)job.arena, host, sums.size());
    CUDA(cudaMemcpy(sums.data(), job.arena, sums.size() * sizeof(long), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < sums.size(); i++)
        CHECK(sums[i] == (long)i * job.npes);
    FINISH_KERNELS();
}

int main(int argc, char **argv)
{
    const Job job = start_job(argc, argv);
    char *in_heap = (char *)shmem_malloc(HOST_BYTES);

    CHECK(in_heap != nullptr);
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (char *host : {in_heap, in_static_data}) {
        clear_arena(job);
        clear(host);
        words<<<1, 1>>>(job, host, &constant);
        FINISH_KERNELS();
        clear(host);
        mixed_order<<<1, 1>>>(job, (long *)host);
        FINISH_KERNELS();
        test_arrays(job, host);
        test_flood(job, host);
        test_streams(job, host);
    }
    test_collective_before_a_copy(job, (long *)in_heap);
    test_gpu_to_gpu(job);
    if (job.npes > 1 && getenv("HOG_THE_GPU"))
        test_serving_a_blocked_pe(job);
    shmem_finalize();
    return 0;
}
