/* Copies between the CPU and the GPU move every byte and no other, as checked with cudaMemcpy. */
#include "../support/gpu.cuh"

#include <algorithm>
#include <thread>
#include <vector>

using Bytes = std::vector<char>;

constexpr size_t GUARD = 160, HOST_BYTES = ARENA_BYTES;

enum Method { MEMCPY, BLOCKING, NONBLOCKING, METHODS };

static void randomize(char *data, size_t bytes, uint64_t *seed)
{
    uint64_t word = next_random(seed);

    for (size_t i = 0; i < bytes; i += sizeof word) {
        word = word * 6364136223846793005U + 1;
        memcpy(data + i, &word, std::min(sizeof word, bytes - i));
    }
}

static Bytes read_with_cuda(const char *anywhere, size_t bytes)
{
    Bytes copy(bytes);

    CUDA(cudaMemcpy(copy.data(), anywhere, bytes, cudaMemcpyDefault));
    return copy;
}

static Bytes randomize_with_cuda(char *anywhere, size_t bytes, uint64_t *seed)
{
    Bytes data(bytes);

    randomize(data.data(), bytes, seed);
    CUDA(cudaMemcpy(anywhere, data.data(), bytes, cudaMemcpyDefault));
    CUDA(cudaStreamSynchronize(nullptr));
    return data;
}

static void copy(Method method, bool is_put, char *dest, const char *source, size_t bytes, int pe)
{
    if (method == MEMCPY)
        CHECK(shmemx_memcpy(dest, source, bytes) == 0);
    else if (is_put)
        (method == BLOCKING ? shmem_putmem : shmem_putmem_nbi)(dest, source, bytes, pe);
    else
        (method == BLOCKING ? shmem_getmem : shmem_getmem_nbi)(dest, source, bytes, pe);
}

/*
 * Several copies in a row make a burst, so that the driver does the first and the service kernel
 * the rest.
 */
static void test_size(const Job &job, char *local, size_t bytes, uint64_t *seed)
{
    static const size_t skews[][2] = {{0, 0}, {1, 0}, {8, 8},   {0, 3},  {4, 20}, {127, 15},
                                      {0, 0}, {2, 2}, {16, 64}, {13, 7}, {8, 0},  {0, 0}};
    const size_t step = (bytes + 2 * GUARD + 255) / 256 * 256;
    const size_t count = std::min(COUNT(skews), std::max<size_t>((8 << 20) / step, 2));
    const size_t span = count * step, first = next_random(seed);

    for (const bool is_put : {true, false}) {
        char *to = is_put ? job.arena : local, *from = is_put ? local : job.arena;
        const Bytes source = randomize_with_cuda(from, span, seed);
        Bytes expected = randomize_with_cuda(to, span, seed);
        const auto offset = [&](size_t i, bool in_arena) {
            return i * step + GUARD / 128 * 128 + skews[(first + i) % COUNT(skews)][!in_arena];
        };

        for (size_t i = 0; i < count; i++)
            copy(Method((first / 16 + i) % METHODS), is_put, to + offset(i, is_put),
                 from + offset(i, !is_put), bytes, job.me);
        shmem_quiet();
        for (size_t i = 0; i < count; i++)
            memcpy(&expected[offset(i, is_put)], &source[offset(i, !is_put)], bytes);
        if (read_with_cuda(to, span) != expected || read_with_cuda(from, span) != source) {
            fprintf(stderr, "%zu bytes %s the GPU\n", bytes, is_put ? "to" : "from");
            CHECK(false);
        }
    }
}

/* The tables' rows and the other thresholds between paths are all at powers of two. */
static void test_sizes(const Job &job, char *local, size_t largest, uint64_t *seed)
{
    for (size_t edge = 2; edge <= largest; edge *= 2)
        for (const size_t bytes :
             {edge - 1, edge, edge + 1, edge + next_random(seed) % (edge / 4 + 1)})
            test_size(job, local, bytes, seed);
}

static void test_kinds_of_memory(const Job &job, uint64_t *seed)
{
    constexpr size_t LARGEST = 256 << 10, CAPACITY = 8 << 20;
    Bytes pageable(HOST_BYTES);
    char *pinned, *on_gpu, *in_pool;
    char *in_pinned_heap = static_cast<char *>(shmemx_space_malloc(SHMEMX_SPACE_PINNED, CAPACITY));

    test_sizes(job, pageable.data(), job.rounds >= 100 ? 16 << 20 : 2 << 20, seed);
    CUDA(cudaMallocHost(&pinned, CAPACITY));
    CUDA(cudaMalloc(&on_gpu, CAPACITY));
    CUDA(cudaMallocAsync(&in_pool, CAPACITY, nullptr));
    for (char *local : {in_pinned_heap, pinned, on_gpu, in_pool, job.arena + ARENA_BYTES / 2})
        test_sizes(job, local, LARGEST, seed);
    CUDA(cudaFreeAsync(in_pool, nullptr));
    CUDA(cudaFree(on_gpu));
    CUDA(cudaFreeHost(pinned));
    shmem_free(in_pinned_heap);
}

/*
 * Puts more than the ring memory holds to another PE, from one buffer that is overwritten as soon
 * as each put returns.
 */
static void test_source_is_free_on_return(const Job &job, uint64_t *seed)
{
    for (const size_t bytes : {8, 24, 3000, 70000, 600000, 5000000}) {
        const size_t count = std::min<size_t>(ARENA_BYTES / bytes, 3000);
        uint64_t own = *seed + job.me, theirs = *seed + job.previous;
        Bytes buffer(bytes), expected(count * bytes);

        shmem_barrier_all();
        for (size_t i = 0; i < count; i++) {
            randomize(buffer.data(), bytes, &own);
            shmem_putmem(job.arena + i * bytes, buffer.data(), bytes, job.next);
        }
        shmem_barrier_all();

        const Bytes arrived = read_with_cuda(job.arena, expected.size());
        for (size_t i = 0; i < count; i++)
            randomize(&expected[i * bytes], bytes, &theirs);
        CHECK(arrived == expected);
    }
    shmem_barrier_all();
}

static void copy_at_random(const Job &job, char *region, size_t capacity, uint64_t seed,
                           long *counter)
{
    Bytes model = randomize_with_cuda(region, capacity, &seed), back(capacity);

    for (int round = 0; round < 10 * job.rounds; round++) {
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the capacity has over 20 bits.
        const size_t bytes = 1 + next_random(&seed) % (capacity >> next_random(&seed) % 21);
        const size_t offset = next_random(&seed) % (capacity - bytes + 1);

        randomize(&model[offset], bytes, &seed);
        copy(Method(round % METHODS), true, region + offset, &model[offset], bytes, job.me);
        shmem_long_atomic_inc(counter, job.me);
        shmem_quiet();
        copy(Method(round / METHODS % METHODS), false, back.data(), region + offset, bytes, job.me);
        shmem_quiet();
        CHECK(memcmp(back.data(), &model[offset], bytes) == 0);
    }
    CHECK(read_with_cuda(region, capacity) == model);
}

static void test_threads(const Job &job, uint64_t *seed)
{
    constexpr size_t THREADS = 4, CAPACITY = 2 << 20;
    long *counter = reinterpret_cast<long *>(job.arena + THREADS * CAPACITY), total = 0;
    std::vector<std::thread> threads;

    clear_arena(job);
    for (size_t i = 0; i < THREADS; i++)
        threads.emplace_back(copy_at_random, job, job.arena + i * CAPACITY, CAPACITY,
                             next_random(seed), counter);
    for (std::thread &thread : threads)
        thread.join();
    CUDA(cudaMemcpy(&total, counter, sizeof total, cudaMemcpyDeviceToHost));
    CHECK(total == (long)THREADS * 10 * job.rounds);
}

/* An overrun must be an error, not a fault in the service kernel that would ruin the context. */
static void test_overrun(const Job &job)
{
    constexpr size_t CAPACITY = 2 << 20;
    Bytes data(8192, 1);
    char *on_gpu;

    CUDA(cudaMalloc(&on_gpu, CAPACITY));
    for (int i = 0; i < 20; i++)
        CHECK(shmemx_memcpy(on_gpu, data.data(), data.size()) == 0);
    CHECK(shmemx_memcpy(on_gpu + CAPACITY - 4096, data.data(), data.size()) < 0);
    for (int i = 0; i < 20; i++)
        CHECK(shmemx_memcpy(job.arena, data.data(), data.size()) == 0);
    CHECK(shmemx_memcpy(job.arena, data.data(), size_t(1) << 34) < 0);
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaFree(on_gpu));
}

/* No thread can have so large a stack. */
static void refuse_threads()
{
    pthread_attr_t attributes;

    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setstacksize(&attributes, size_t(1) << 60) == 0 &&
          pthread_setattr_default_np(&attributes) == 0 && pthread_attr_destroy(&attributes) == 0);
}

int main(int argc, char **argv)
{
    const Job job = start_job(argc, argv);
    uint64_t seed = 6;
    const bool has_threads = getenv("REFUSE_THREADS") == nullptr;

    if (!has_threads)
        refuse_threads();
    test_source_is_free_on_return(job, &seed);
    if (has_threads) {
        test_kinds_of_memory(job, &seed);
        test_threads(job, &seed);
    }
    test_overrun(job);
    shmem_finalize();
    return 0;
}
