/* The service kernel loses no command when it exits, and delays other work little. One PE. */
#include "../support/gpu.cuh"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

constexpr double MOST_DELAY_US = 200;
constexpr size_t BLOCK_WORDS = 1500;

struct Shared {
    uint64_t counter, latest, flag, reply;
    uint64_t block[BLOCK_WORDS];
    uint64_t log[];
};

static cudaStream_t stream;

static double microseconds()
{
    const auto now = std::chrono::steady_clock::now().time_since_epoch();

    return std::chrono::duration<double, std::micro>(now).count();
}

static void spin_for(double span)
{
    for (const double end = microseconds() + span; microseconds() < end;)
        continue;
}

static void burst(Shared *shared)
{
    for (uint64_t i = 0; i < 12; i++) {
        shmem_uint64_p(&shared->latest, i, 0);
        shmem_quiet();
    }
}

/*
 * The pauses last up to just over the kernel's idle timeout, so each kind of command meets an
 * instance that is exiting.
 */
static void test_exits(const Job &job, Shared *shared)
{
    const size_t rounds = 100 * (size_t)job.rounds;
    std::vector<uint64_t> expected(4 * rounds), log(expected.size()), block(BLOCK_WORDS);
    uint64_t seed = (uint64_t)job.rounds, total = 0;

    clear_arena(job);
    for (size_t round = 0; round < rounds; round++) {
        uint64_t *entry = &expected[4 * round], back[4];

        for (size_t i = next_random(&seed) % 12; i > 0; i--, total++)
            shmem_uint64_atomic_inc(&shared->counter, 0);
        spin_for((double)(next_random(&seed) % 50000) / 1e3);
        std::generate(entry, entry + 4, [&] { return next_random(&seed) << 33 | round; });
        switch (next_random(&seed) % 5) {
        case 0:
            CHECK(shmem_uint64_atomic_fetch_add(&shared->counter, entry[0], 0) == total);
            total += entry[0];
            break;
        case 1:
            shmem_uint64_atomic_add(&shared->counter, entry[0], 0);
            total += entry[0];
            break;
        case 2:
            shmem_getmem(back, &shared->log[4 * (round / 2)], sizeof back, 0);
            CHECK(round == 0 || memcmp(back, &expected[4 * (round / 2)], sizeof back) == 0);
            break;
        case 3:
            std::fill(block.begin(), block.end(), entry[0]);
            shmem_uint64_put(shared->block, block.data(), BLOCK_WORDS, 0);
            std::fill(block.begin(), block.end(), 0);
            shmem_uint64_get(block.data(), shared->block, BLOCK_WORDS, 0);
            CHECK((size_t)std::count(block.begin(), block.end(), entry[0]) == BLOCK_WORDS);
            break;
        default:
            break;
        }
        shmem_uint64_put(&shared->log[4 * round], entry, 4, 0);
        shmem_uint64_p(&shared->latest, round, 0);
    }
    shmem_quiet();

    uint64_t words[2];
    CUDA(cudaMemcpy(words, shared, sizeof words, cudaMemcpyDeviceToHost));
    CUDA(cudaMemcpy(log.data(), shared->log, log.size() * 8, cudaMemcpyDeviceToHost));
    CHECK(words[0] == total && words[1] == rounds - 1 && log == expected);
}

__global__ void reply_to_signals(Shared *shared, uint64_t rounds)
{
    for (uint64_t round = 1; round <= rounds; round++) {
        shmem_signal_wait_until(&shared->flag, SHMEM_CMP_EQ, round);
        for (size_t i = threadIdx.x; i < BLOCK_WORDS; i += blockDim.x)
            EXPECT(shared->block[i] == round);
        __syncthreads();
        if (threadIdx.x == 0)
            shmem_uint64_atomic_set(&shared->reply, round, 0);
    }
}

/* No quiet follows these puts. A signal or a fence must keep the flag behind the data. */
static void test_ordering(const Job &job, Shared *shared)
{
    const uint64_t rounds = 20 * (uint64_t)job.rounds;
    std::vector<uint64_t> block(BLOCK_WORDS);

    clear_arena(job);
    reply_to_signals<<<1, 256, 0, stream>>>(shared, rounds);
    for (uint64_t round = 1; round <= rounds; round++) {
        std::fill(block.begin(), block.end(), round);
        if (round % 2) {
            shmem_uint64_put_signal(shared->block, block.data(), BLOCK_WORDS, &shared->flag, 1,
                                    SHMEM_SIGNAL_ADD, 0);
        } else {
            shmem_uint64_put(shared->block, block.data(), BLOCK_WORDS, 0);
            shmem_fence();
            shmem_uint64_p(&shared->flag, round, 0);
        }
        shmem_uint64_wait_until(&shared->reply, SHMEM_CMP_EQ, round);
    }
    FINISH_KERNELS();
}

__global__ void __launch_bounds__(1024, 1) occupy_gpu(Shared *shared, uint64_t round)
{
    if (threadIdx.x == 0)
        shmem_uint64_wait_until(&shared->flag, SHMEM_CMP_GE, round);
    __syncthreads();
}

/* The grid ends only when the last put arrives, and no call of the library's follows that. */
static void test_beside_a_full_gpu(const Job &job, Shared *shared)
{
    std::vector<uint64_t> data(1 << 19), back(data.size());

    clear_arena(job);
    for (uint64_t round = 1; round <= (uint64_t)job.rounds / 4 + 2; round++) {
        if (round % 2)
            burst(shared);
        occupy_gpu<<<10000, 1024, 0, stream>>>(shared, round);
        for (size_t words = 1; words <= data.size(); words *= 8) {
            for (uint64_t again = 0; again < 4; again++) {
                std::fill_n(data.begin(), words, round * words + again);
                shmem_uint64_put(shared->log, data.data(), words, 0);
                shmem_uint64_get(back.data(), shared->log, words, 0);
                CHECK(memcmp(back.data(), data.data(), words * 8) == 0);
            }
        }
        burst(shared);
        shmem_uint64_p(&shared->flag, round, 0);
        FINISH_KERNELS();
    }
}

__global__ void grid_barrier(unsigned *arrivals)
{
    if (threadIdx.x == 0)
        for (unsigned seen = atomicAdd(arrivals, 1) + 1; seen % gridDim.x != 0;)
            seen = atomicAdd(arrivals, 0);
}

/* Each returns how long its call took. */

static double synchronize(Shared *)
{
    const double start = microseconds();

    CUDA(cudaDeviceSynchronize());
    return microseconds() - start;
}

static double free_memory(Shared *)
{
    void *memory;

    CUDA(cudaMalloc(&memory, 4 << 20));

    const double start = microseconds();
    CUDA(cudaFree(memory));
    return microseconds() - start;
}

static double capture_graph(Shared *shared)
{
    const double start = microseconds();
    cudaGraph_t graph = capture(stream, [&] { occupy_gpu<<<1, 1, 0, stream>>>(shared, 0); });
    const double span = microseconds() - start;

    CUDA(cudaGraphDestroy(graph));
    return span;
}

/* Launches the largest grid allowed, which also needs the SMs that the service kernel is using. */
static double launch_collectively(Shared *shared)
{
    void *arrivals = &shared->reply, *arguments[] = {&arrivals};
    const double start = microseconds();

    CHECK(shmemx_collective_launch((const void *)grid_barrier, 0, 1024, arguments, 0, stream) == 0);
    CUDA(cudaStreamSynchronize(stream));
    return microseconds() - start;
}

/* The slowest tenth of the calls is ignored as the machine's own noise. */
template <class Call>
static double ninetieth_percentile(Call call)
{
    std::vector<double> times(200);

    std::generate(times.begin(), times.end(), call);
    std::sort(times.begin(), times.end());
    return times[times.size() * 9 / 10];
}

static void test_delay(const char *name, double (*call)(Shared *), Shared *shared)
{
    std::atomic<bool> is_over(false);
    const double alone = ninetieth_percentile([&] { return call(shared); });
    const double after = ninetieth_percentile([&] {
        burst(shared);
        return call(shared);
    });
    std::thread other([&] {
        while (!is_over.load(std::memory_order_relaxed))
            burst(shared);
    });
    const double beside = ninetieth_percentile([&] {
        spin_for(300 + (double)((long)microseconds() * 7 % 100));
        return call(shared);
    });

    is_over.store(true, std::memory_order_relaxed);
    other.join();
    printf("%s: %.0f us alone, %.0f after a burst, %.0f beside an endless one\n", name, alone,
           after, beside);
    CHECK(after - alone < MOST_DELAY_US && beside - alone < MOST_DELAY_US);
}

static void copy_round_trips(Shared *shared)
{
    std::vector<uint64_t> data(1 << 20, 7), back(data.size());

    for (const size_t words : {1, 1000, 1 << 20, 1, 1, 1, 1, 1000, 100000}) {
        shmem_uint64_put(shared->log, data.data(), words, 0);
        shmem_quiet();
        CHECK(shmemx_memcpy(back.data(), shared->log, words * 8) == 0);
        shmem_uint64_atomic_fetch_inc(&shared->counter, 0);
    }
    CHECK(back == data);
}

/* The capture is the calling thread's own, in the strictest mode. */
static void test_copies_during_a_capture(Shared *shared)
{
    CUDA(cudaGraphDestroy(capture(stream, [&] { copy_round_trips(shared); })));
}

__global__ void fail_soon()
{
    __nanosleep(100000);
    __trap();
}

/* Each case ends the program with a service kernel that is still running, or has been killed. */
static void end_abruptly(const std::string &how, Shared *shared)
{
    static char data[5000];

    if (how == "fault") {
        fail_soon<<<1, 1, 0, stream>>>();
        while (shmemx_memcpy(shared->block, data, sizeof data) == 0)
            continue;
        for (;;)
            burst(shared);
    }
    for (int i = 0; i < 100; i++)
        shmem_putmem(shared->block, data, how == "reset" ? sizeof data : 8, 0);
    if (how == "reset") {
        CUDA(cudaDeviceReset());
        shmem_finalize();
    }
}

int main(int argc, char **argv)
{
    const Job job = start_job(argc, argv);
    auto *shared = reinterpret_cast<Shared *>(job.arena);

    CHECK(job.npes == 1);
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (const char *how = getenv("END_BY")) {
        end_abruptly(how, shared);
        return 0;
    }
    test_exits(job, shared);
    test_copies_during_a_capture(shared);
    test_ordering(job, shared);
    test_beside_a_full_gpu(job, shared);
    clear_arena(job);
    test_delay("cudaDeviceSynchronize", synchronize, shared);
    test_delay("stream capture", capture_graph, shared);
    test_delay("collective launch", launch_collectively, shared);
    test_delay("cudaFree", free_memory, shared);
    shmem_finalize();
    return 0;
}
