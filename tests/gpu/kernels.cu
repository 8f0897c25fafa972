/* Calls in kernels, by threads, warps and blocks. */
#include "../support/atomics.h"
#include "../support/comparisons.h"
#include "../support/gpu.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <initializer_list>

constexpr size_t SEND_OFFSET = size_t(1) << 20; /* Where the sources lie in the arena. */

struct Strides {
    ptrdiff_t remote, local;
    size_t block, count;
};

/* Not inlined, to keep the test's compile time down. */
#define BY_GROUP(routine, parameters, ...)                 \
    static __device__ __noinline__ void routine parameters \
    {                                                      \
        if (group == THREAD)                               \
            shmem_##routine(__VA_ARGS__);                  \
        else if (group == WARP)                            \
            shmemx_##routine##_warp(__VA_ARGS__);          \
        else                                               \
            shmemx_##routine##_block(__VA_ARGS__);         \
    }
BY_GROUP(putmem, (Group group, char *dest, const char *source, size_t bytes, int pe), dest, source,
         bytes, pe)
BY_GROUP(getmem, (Group group, char *dest, const char *source, size_t bytes, int pe), dest, source,
         bytes, pe)
BY_GROUP(putmem_signal,
         (Group group, char *dest, const char *source, size_t bytes, uint64_t *word, uint64_t value,
          int op, int pe),
         dest, source, bytes, word, value, op, pe)
BY_GROUP(short_ibput, (Group group, short *dest, const short *source, Strides by, int pe), dest,
         source, by.remote, by.local, by.block, by.count, pe)
BY_GROUP(short_ibget, (Group group, short *dest, const short *source, Strides by, int pe), dest,
         source, by.local, by.remote, by.block, by.count, pe)
BY_GROUP(barrier_all, (Group group))

static __device__ void fill(char *data, size_t bytes, int pe, int round)
{
    for (size_t i = rank(); i < bytes; i += size())
        data[i] = pattern(pe, round, i);
}

/* Checks the data and the zeros on both sides, and leaves all of it zero. */
static __device__ void consume(char *data, size_t bytes, int pe, int round)
{
    for (size_t i = rank(); i < bytes; i += size()) {
        EXPECT(data[i] == pattern(pe, round, i));
        data[i] = 0;
    }
    EXPECT(data[-1] == 0 && data[bytes] == 0);
}

__global__ void queries(Job job, void *next_arena)
{
    int local = 0;

    EXPECT(shmem_my_pe() == job.me && shmem_n_pes() == job.npes);
    EXPECT(shmem_team_my_pe(SHMEM_TEAM_SHARED) == job.node_rank &&
           shmem_team_n_pes(SHMEM_TEAM_SHARED) == job.node_size &&
           shmem_team_n_pes(SHMEM_TEAM_INVALID) == -1);
    EXPECT(shmem_ptr(job.arena, job.next) == next_arena && !next_arena == !job.is_mapped &&
           shmem_ptr(job.arena, job.me) == job.arena);
    EXPECT(shmem_addr_accessible(job.arena, job.next) && !shmem_addr_accessible(&local, 0));
    EXPECT(!shmem_ptr(job.arena + (size_t(1) << 30), 0));
    EXPECT(!shmem_ptr(&local, 0) && !shmem_ptr(job.arena, job.npes));
}

#define EXPECT_ELEMENTS(name, type)                                       \
    {                                                                     \
        type *word = (type *)(job.arena + 8);                             \
                                                                          \
        shmem_##name##_p(word, (type)-0x300000003LL, job.next);           \
        EXPECT(shmem_##name##_g(word, job.next) == (type)-0x300000003LL); \
        EXPECT(NEIGHBOURS_UNTOUCHED(name##_g, word, job.next));           \
        shmem_ctx_##name##_p(SHMEM_CTX_DEFAULT, word, 0, job.next);       \
    }
#define EXTENDED(name, type) EXPECT_EXTENDED_ATOMICS(name, type, job.arena + 8, job.next)
#define STANDARD(name, type) EXPECT_STANDARD_ATOMICS(name, type, job.arena + 8, job.next)
#define BITWISE(name, type) EXPECT_BITWISE_ATOMICS(name, type, job.arena + 8, job.next)
#define COMPARE(name, type) EXPECT_COMPARISONS(name, type, job.arena + 64, job.me)

#define EXPECT_HALF(name, type)                                         \
    shmem_##name##_p((type *)(job.arena + 8), (type)1.5F, job.next);    \
    EXPECT((float)shmem_g((type *)(job.arena + 8), job.next) == 1.5F && \
           shmem_short_g((short *)(job.arena + 10), job.next) == 0);
#define FLOATING(name, type) EXPECT_FLOATING_ADDS(name, type, job.arena + 8, job.next)

__global__ void elements(Job job)
{
    HALYARD_GPU_RMA_TYPES(EXPECT_ELEMENTS)
    HALYARD_HALF_TYPES(EXPECT_HALF)
}

/* One name for each width and sign, as the others share their code. */
#define EACH_KIND(X) X(int32, int32_t) X(uint, unsigned) X(int64, int64_t) X(ulong, unsigned long)

__global__ void atomics(Job job)
{
    EACH_KIND(EXTENDED)
    EACH_KIND(STANDARD)
    EACH_KIND(BITWISE)
    EACH_KIND(COMPARE)
    HALYARD_FLOATING_AMO_TYPES(EXTENDED)
    HALYARD_FLOATING_AMO_TYPES(FLOATING)
}

/* The previous PE sets elements 1, 3 and 0 in turn. Element 2 is never set, and is left out. */
__global__ void array_waits(Job job)
{
    short *ivars = (short *)job.arena;
    const short wanted[] = {-1, 7, 99, 9};
    int status[] = {0, 0, 1, 0};
    size_t indices[4];

    EXPECT(shmem_short_test_any(ivars, 4, status, SHMEM_CMP_NE, 0) == SIZE_MAX);
    shmem_barrier_all();
    dawdle(job, 0);
    shmem_short_p(&ivars[1], 7, job.next);
    EXPECT(shmem_short_wait_until_any(ivars, 4, status, SHMEM_CMP_GT, 0) == 1);
    EXPECT(!shmem_short_test_all_vector(ivars, 4, status, SHMEM_CMP_EQ, wanted));
    shmem_barrier_all();
    dawdle(job, 1);
    status[1] = 1;
    shmem_short_p(&ivars[3], 9, job.next);
    EXPECT(shmem_short_wait_until_some_vector(ivars, 4, indices, status, SHMEM_CMP_EQ, wanted) ==
               1 &&
           indices[0] == 3);
    shmem_barrier_all();
    dawdle(job, 2);
    shmem_short_p(&ivars[0], -1, job.next);
    shmem_short_wait_until_all(ivars, 4, status, SHMEM_CMP_NE, 0);
    EXPECT(shmem_short_test_some(ivars, 4, indices, nullptr, SHMEM_CMP_LE, 0) == 2 &&
           indices[0] == 0 && indices[1] == 2);
    EXPECT(shmem_short_wait_until_any(ivars + 1, 2, status + 1, SHMEM_CMP_EQ, 5) == SIZE_MAX);
}

/* Local operands in registers and in shared memory. */
__global__ void typed_transfers(Job job)
{
    __shared__ short staged[100];
    const double mine[3] = {job.me + 0.5, 2, 3};
    double *doubles = (double *)job.arena, back[3] = {};
    short *shorts = (short *)(job.arena + 64);

    staged[rank()] = (short)(job.me + rank());
    shmemx_short_put_block(shorts, staged, 100, job.next);
    if (rank() == 0) {
        shmem_double_put_nbi(doubles, mine, 3, job.next);
        shmem_putmem(nullptr, nullptr, 0, job.next);
    }
    shmemx_barrier_all_block();
    shmem_get64(back, doubles, 3, job.me);
    EXPECT(back[0] == job.previous + 0.5 && back[2] == 3 && doubles[3] == 0);
    EXPECT(shorts[rank()] == (short)(job.previous + rank()) && shorts[100] == 0);
}

/* Every pair of misalignments within 16 bytes, at sizes around each edge of the copy. */
__global__ void transfers(Job job, Group group, char *remote)
{
    const size_t sizes[] = {0, 1, 2, 7, 8, 16, 24, 127, 128, 131, 1000, 4096, 4 * 16 * size() + 21};
    char *sendbuf = job.arena + SEND_OFFSET, *recvbuf = sendbuf + SEND_OFFSET,
         *mirror = recvbuf + SEND_OFFSET;
    const bool is_slow = job.is_pinned || !job.is_mapped;
    int round = 0;

    for (const size_t bytes : sizes) {
        for (int skew = 0; skew < 256; skew += is_slow ? 53 : bytes < 1000 ? 1 : 5, round++) {
            fill(sendbuf + skew / 16, bytes, job.me, round);
            putmem(group, remote + skew % 16, sendbuf + skew / 16, bytes, job.next);
            shmem_quiet();
            getmem(group, recvbuf + skew / 16, remote + skew % 16, bytes, job.next);
            consume(recvbuf + skew / 16, bytes, job.me, round);
            if (job.is_mapped) {
                consume((char *)shmem_ptr(remote + skew % 16, job.next), bytes, job.me, round);
            } else {
                getmem(group, mirror - 1, remote + skew % 16 - 1, bytes + 2, job.next);
                consume(mirror, bytes, job.me, round);
                putmem(group, remote + skew % 16, mirror, bytes, job.next);
                shmem_quiet();
            }
            __syncthreads();
        }
    }
}

__global__ void strided(Job job, Group group)
{
    const Strides cases[] = {{2, 3, 1, 0},    {2, 1, 1, 77},         {5, 7, 3, 41},
                             {16, 24, 8, 50}, {1501, 1400, 1333, 3}, {4, 4, 4, 9}};
    const Strides all = {1, 1, 1, 5000};
    short *remote = (short *)job.arena, *sendbuf = (short *)(job.arena + SEND_OFFSET);
    short *recvbuf = sendbuf + SEND_OFFSET;
    short *theirs = job.is_mapped ? (short *)shmem_ptr(remote, job.next) : recvbuf + SEND_OFFSET;

    for (const Strides by : cases) {
        for (size_t i = rank(); i < 5000; i += size()) {
            sendbuf[i] = (short)(i + 1);
            theirs[i] = recvbuf[i] = 0;
        }
        if (!job.is_mapped) {
            short_ibput(group, remote, theirs, all, job.next);
            shmem_fence();
        }
        short_ibput(group, remote, sendbuf, by, job.next);
        shmem_quiet();
        if (!job.is_mapped)
            short_ibget(group, theirs, remote, all, job.next);
        short_ibget(group, recvbuf, remote, by, job.next);
        for (size_t i = rank(); i < 5000; i += size()) {
            const bool is_put = i / by.remote < by.count && i % by.remote < by.block;
            const bool is_got = i / by.local < by.count && i % by.local < by.block;

            EXPECT(theirs[i] == (short)(is_put ? i / by.remote * by.local + i % by.remote + 1 : 0));
            EXPECT(recvbuf[i] == (short)(is_got ? i + 1 : 0));
        }
    }
}

/* The receiver has read the old contents just before, so a stale cache line would show. */
__global__ void ordering(Job job, Group group, size_t bytes)
{
    uint64_t *signal = (uint64_t *)job.arena;
    char *recvbuf = job.arena + 256, *sendbuf = job.arena + SEND_OFFSET;

    for (int round = 1; round <= job.rounds; round++) {
        dawdle(job, round);
        fill(sendbuf, bytes, job.me, round);
        if (round % 4 < 2) {
            const bool adds = round % 2;

            putmem_signal(group, recvbuf, sendbuf, bytes, signal, adds ? 1 : round,
                          adds ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET, job.next);
        } else {
            putmem(group, recvbuf, sendbuf, bytes, job.next);
            if (round % 4 == 2)
                barrier_all(group);
            if (rank() == 0) {
                shmem_fence();
                if (job.is_pinned)
                    shmem_uint64_p(signal, round, job.next);
                else
                    shmem_uint64_atomic_inc(signal, job.next);
            }
        }
        if (rank() == 0 && round % 4 != 2)
            EXPECT(shmem_signal_wait_until(signal, SHMEM_CMP_GE, round) == (uint64_t)round);
        __syncthreads();
        consume(recvbuf, bytes, job.previous, round);
        barrier_all(group);
    }
}

/*
 * Block 0 receives, and reads its buffer before and after each wait. Each other block sends chunks
 * of its own, one after the other, and all of them add to one signal.
 */
__global__ void pipelined_chunks(Job job)
{
    const size_t chunks = 3, chunk = 1000, senders = gridDim.x - 1, all = senders * chunks * chunk;
    uint64_t *signal = (uint64_t *)job.arena, *credit = signal + 16;
    char *recvbuf = job.arena + 256, *sendbuf = job.arena + SEND_OFFSET;

    for (int round = 1; round <= job.rounds; round++) {
        if (blockIdx.x == 0) {
            for (size_t i = rank(); i < all; i += size())
                EXPECT(recvbuf[i] == 0);
            __syncthreads();
            if (rank() == 0) {
                shmem_signal_set(credit, round, job.previous);
                shmem_signal_wait_until(signal, SHMEM_CMP_EQ, round * senders * chunks);
            }
            __syncthreads();
            consume(recvbuf, all, job.previous, round);
            continue;
        }
        shmem_signal_wait_until(credit, SHMEM_CMP_GE, round);
        for (size_t at = (blockIdx.x - 1) * chunk; at < all; at += senders * chunk) {
            for (size_t i = at + rank(); i < at + chunk; i += size())
                sendbuf[i] = pattern(job.me, round, i);
            shmemx_putmem_signal_nbi_block(recvbuf + at, sendbuf + at, chunk, signal, 1,
                                           SHMEM_SIGNAL_ADD, job.next);
        }
    }
}

/* The counter is updated with a plain get and put. */
__global__ void count_under_lock(long *lock, long *counter, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        if (round % 2 == 0 || shmem_test_lock(lock) != 0)
            shmem_set_lock(lock);
        shmem_long_p(counter, shmem_long_g(counter, 0) + 1, 0);
        shmem_clear_lock(lock);
    }
}

/* All warps at once, the last of them short. */
__global__ void warps(Job job)
{
    const size_t warp = rank() / 32, each = 333, all = (size() + 31) / 32;
    uint64_t *signal = (uint64_t *)job.arena;
    char *recvbuf = job.arena + 64, *sendbuf = job.arena + SEND_OFFSET;

    fill(sendbuf, all * each, job.me, 0);
    __syncthreads();
    shmemx_char_put_signal_nbi_warp(recvbuf + warp * each, sendbuf + warp * each, each, signal, 1,
                                    SHMEM_SIGNAL_ADD, job.next);
    shmem_uint64_wait_until(signal, SHMEM_CMP_EQ, all);
    consume(recvbuf, all * each, job.previous, 0);
}

__global__ void fetch_and_sum(long *counters)
{
    shmem_long_atomic_add(&counters[1], shmem_long_atomic_fetch_inc(&counters[0], 0), 0);
}

/* The CPU sends the address of a block that the heap did not have when this kernel started. */
__global__ void await_the_cpu(Job job, uint64_t *signal, long *const *address)
{
    shmem_signal_wait_until(signal, SHMEM_CMP_EQ, 2);
    shmem_long_atomic_add(*address, 77, job.next);
}

#define RUN(kernel, threads, ...)            \
    do {                                     \
        clear_arena(job);                    \
        kernel<<<1, threads>>>(__VA_ARGS__); \
        finish_kernels(__FILE__, #kernel);   \
    } while (0)

static void test_atomics_exclude_the_cpus(const Job &job)
{
    long *counters = (long *)job.arena;
    /* Few rounds are asked for where each atomic that is served may take a time slice. */
    const int blocks = job.rounds < 20 ? 2 : 64;
    const long increments = job.npes * (blocks * 128L + 50);

    clear_arena(job);
    fetch_and_sum<<<blocks, 128>>>(counters);
    for (int i = 0; i < 50; i++)
        shmem_long_atomic_add(&counters[1], shmem_long_atomic_fetch_inc(&counters[0], 0), 0);
    FINISH_KERNELS();
    shmem_barrier_all();
    CHECK(shmem_long_g(&counters[0], 0) == increments &&
          shmem_long_g(&counters[1], 0) == increments * (increments - 1) / 2);
}

static void test_locks_exclude_the_cpus(const Job &job)
{
    long *lock = (long *)job.arena, *counter = lock + 1;
    const int rounds = job.rounds / 10 + 1;

    clear_arena(job);
    count_under_lock<<<2, 3>>>(lock, counter, rounds);
    /* A CPU that holds a lock in GPU memory needs launches to release it. */
    if (!launches_overlap())
        FINISH_KERNELS();
    for (int round = 0; round < rounds; round++) {
        shmem_set_lock(lock);
        shmem_long_p(counter, shmem_long_g(counter, 0) + 1, 0);
        shmem_clear_lock(lock);
    }
    FINISH_KERNELS();
    shmem_barrier_all();
    CHECK(shmem_long_g(counter, 0) == 7L * rounds * job.npes);
}

__global__ void generic_names(Job job, shmem_ctx_t ctx)
{
    long *words = (long *)job.arena;
    const long mine = job.me + 1, theirs = job.previous + 1;

    shmem_put(ctx, words, &mine, 1, job.next);
    shmem_fence();
    EXPECT(shmem_atomic_fetch_add(words + 1, 2, job.next) == 0);
    shmem_wait_until(words + 1, SHMEM_CMP_EQ, 2);
    shmem_long_wait_until((volatile long *)words, SHMEM_CMP_EQ, theirs);
    EXPECT(shmem_sync(SHMEM_TEAM_WORLD) == 0 && shmem_g(words, job.next) == mine);
    EXPECT(shmem_sum_reduce(SHMEM_TEAM_WORLD, words + 2, words + 1, 1) == 0);
    EXPECT(words[2] == 2L * shmem_n_pes());
}

static void test_generic_names(const Job &job)
{
    shmem_ctx_t ctx;

    CHECK(shmem_team_create_ctx(job.has_one_node ? SHMEM_TEAM_SHARED : SHMEM_TEAM_WORLD, 0, &ctx) ==
          0);
    RUN(generic_names, 1, job, ctx);
    shmem_ctx_destroy(ctx);
}

/* The heap grows, and the CPU puts and signals, while the target's kernel spins. */
static void test_cpu_beside_a_kernel(const Job &job)
{
    uint64_t *signal = (uint64_t *)job.arena;
    long **address = (long **)job.arena + 1;

    clear_arena(job);
    await_the_cpu<<<1, 1>>>(job, signal, address);

    long *more = (long *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 1, ARENA_BYTES);
    CHECK(more != nullptr);

    long *last = more + ARENA_BYTES / sizeof *more - 1;
    shmem_signal_set(signal, 1, job.me);
    shmem_putmem_signal(address, &last, sizeof last, signal, 1, SHMEM_SIGNAL_ADD, job.me);
    FINISH_KERNELS();
    shmem_barrier_all();
    CHECK(shmem_long_g(last, job.me) == 77);
    shmem_free(more);
}

__global__ void serve_the_cpu(Job job, size_t bytes)
{
    uint64_t *signals = (uint64_t *)job.arena;
    char *request = job.arena + 256;

    for (int round = 1; round <= job.rounds; round++) {
        shmem_signal_wait_until(&signals[0], SHMEM_CMP_EQ, round);
        shmemx_putmem_signal_block(request + SEND_OFFSET, request, bytes, &signals[1], round,
                                   SHMEM_SIGNAL_SET, job.previous);
    }
}

/* Data goes to the next PE's kernel and back, while the CPU polls. */
static void test_echo(const Job &job)
{
    uint64_t *signals = (uint64_t *)job.arena;
    char sent[5000], received[sizeof sent];

    clear_arena(job);
    serve_the_cpu<<<1, shape_of(BLOCK)>>>(job, sizeof sent);
    for (int round = 1; round <= job.rounds; round++) {
        memset(sent, round, sizeof sent);
        shmem_putmem_signal(job.arena + 256, sent, sizeof sent, &signals[0], round,
                            SHMEM_SIGNAL_SET, job.next);
        shmem_signal_wait_until(&signals[1], SHMEM_CMP_EQ, round);
        shmem_getmem(received, job.arena + 256 + SEND_OFFSET, sizeof received, job.me);
        CHECK(memcmp(sent, received, sizeof sent) == 0);
    }
    FINISH_KERNELS();
}

static void test_loads_and_stores(const Job &job)
{
    RUN(queries, 1, job, shmemx_device_ptr(job.arena, job.next));
    RUN(elements, 1, job);
    RUN(array_waits, 1, job);
    RUN(typed_transfers, 100, job);
    if (launches_overlap())
        test_echo(job);
    for (const Group group : {THREAD, WARP, BLOCK}) {
        RUN(transfers, shape_of(group), job, group, job.arena + 64);
        RUN(strided, shape_of(group), job, group);
        RUN(ordering, shape_of(group), job, group, 8);
        RUN(ordering, shape_of(group), job, group, group == THREAD ? 200 : 20000);
    }
}

int main(int argc, char **argv)
{
    const Job job = start_job(argc, argv);

    test_loads_and_stores(job);

    const Job pinned = in_pinned_memory(job);
    test_loads_and_stores(pinned);
    RUN(transfers, shape_of(BLOCK), job, BLOCK, job.arena + FIRST_GROWTH_BYTES - 70);
    RUN(atomics, 1, job);
    clear_arena(pinned);
    RUN(atomics, 1, pinned);
    RUN(warps, dim3(25, 3), job);
    clear_arena(job);
    pipelined_chunks<<<5, 96>>>(job);
    FINISH_KERNELS();
    test_generic_names(job);
    test_atomics_exclude_the_cpus(job);
    test_atomics_exclude_the_cpus(pinned);
    test_locks_exclude_the_cpus(job);
    test_locks_exclude_the_cpus(pinned);
    if (launches_overlap())
        test_cpu_beside_a_kernel(job);
    shmem_finalize();
    return 0;
}
