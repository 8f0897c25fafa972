/* Calls in kernels, by threads, warps and blocks. */
#include "../support/atomics.h"
#include "../support/comparisons.h"
#include "../support/gpu.cuh"

#include <initializer_list>

constexpr size_t OUTBOX = size_t(1) << 20; /* Where in the arena sources are. */

enum Group { THREAD, WARP, BLOCK };

/* A thread or a warp is launched as the whole block, so these serve for all three groups. */
static __device__ size_t rank()
{
    return threadIdx.x + (size_t)blockDim.x * threadIdx.y;
}

static __device__ size_t size()
{
    return (size_t)blockDim.x * blockDim.y;
}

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
BY_GROUP(float_sum_reduce, (Group group, float *dest, const float *source, size_t count),
         SHMEM_TEAM_WORLD, dest, source, count)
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
    EXPECT(shmem_team_my_pe(SHMEM_TEAM_SHARED) == job.me &&
           shmem_team_n_pes(SHMEM_TEAM_INVALID) == -1);
    EXPECT(shmem_ptr(job.arena, job.next) == next_arena &&
           shmem_ptr(job.arena, job.me) == job.arena);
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

__global__ void every_type(Job job)
{
    HALYARD_GPU_RMA_TYPES(EXPECT_ELEMENTS)
    HALYARD_EXTENDED_AMO_TYPES(EXTENDED)
    HALYARD_STANDARD_AMO_TYPES(STANDARD)
    HALYARD_BITWISE_AMO_TYPES(BITWISE)
    HALYARD_STANDARD_AMO_TYPES(COMPARE)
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
__global__ void transfers(Job job, Group group)
{
    const size_t sizes[] = {0, 1, 2, 7, 8, 16, 24, 127, 128, 131, 1000, 4096, 4 * 16 * size() + 21};
    char *remote = job.arena + 64, *outbox = job.arena + OUTBOX, *inbox = outbox + OUTBOX;
    int round = 0;

    for (const size_t bytes : sizes) {
        for (int skew = 0; skew < 256; skew += bytes < 1000 ? 1 : 5, round++) {
            fill(outbox + skew / 16, bytes, job.me, round);
            putmem(group, remote + skew % 16, outbox + skew / 16, bytes, job.next);
            shmem_quiet();
            getmem(group, inbox + skew / 16, remote + skew % 16, bytes, job.next);
            consume(inbox + skew / 16, bytes, job.me, round);
            consume((char *)shmem_ptr(remote + skew % 16, job.next), bytes, job.me, round);
            __syncthreads();
        }
    }
}

/* The receiver has read the old contents just before, so a stale cache line would show. */
__global__ void ordering(Job job, Group group, size_t bytes)
{
    uint64_t *signal = (uint64_t *)job.arena;
    char *inbox = job.arena + 256, *outbox = job.arena + OUTBOX;

    for (int round = 1; round <= job.rounds; round++) {
        dawdle(job, round);
        fill(outbox, bytes, job.me, round);
        if (round % 4 < 2) {
            putmem_signal(group, inbox, outbox, bytes, signal, round % 2 ? 1 : round,
                          round % 2 ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET, job.next);
        } else {
            putmem(group, inbox, outbox, bytes, job.next);
            if (round % 4 == 2)
                barrier_all(group);
            if (rank() == 0) {
                shmem_fence();
                shmem_uint64_atomic_inc(signal, job.next);
            }
        }
        if (rank() == 0 && round % 4 != 2)
            EXPECT(shmem_signal_wait_until(signal, SHMEM_CMP_GE, round) == (uint64_t)round);
        __syncthreads();
        consume(inbox, bytes, job.previous, round);
        barrier_all(group);
    }
}

__global__ void sums(Job job, Group group)
{
    const size_t counts[] = {0, 1, 31, 33, 1001};
    float *source = (float *)job.arena;

    for (int round = 0; round < 10; round++) {
        const size_t count = counts[round / 2];
        float *dest = round % 2 ? source : (float *)(job.arena + OUTBOX);

        dawdle(job, round);
        for (size_t i = rank(); i < count; i += size())
            source[i] = term<float>(job.me, i + round);
        float_sum_reduce(group, dest, source, count);
        for (size_t i = rank(); i < count; i += size())
            EXPECT(dest[i] == total<float>(job.npes, i + round));
        EXPECT(dest[count] == 0);
        __syncthreads();
    }
}

#define EXPECT_SUM(name, type)                                                    \
    ((type *)job.arena)[rank()] = term<type>(job.me, rank());                     \
    EXPECT(shmemx_##name##_sum_reduce_block(SHMEM_TEAM_SHARED, (type *)job.arena, \
                                            (type *)job.arena, size()) == 0);     \
    EXPECT(((type *)job.arena)[rank()] == total<type>(job.npes, rank()));         \
    __syncthreads();

__global__ void typed_sums(Job job)
{
    HALYARD_GPU_RMA_TYPES(EXPECT_SUM)
}

/* All warps at once, the last of them short. */
__global__ void warps(Job job)
{
    const size_t warp = rank() / 32, each = 333, all = (size() + 31) / 32;
    uint64_t *signal = (uint64_t *)job.arena;
    char *inbox = job.arena + 64, *outbox = job.arena + OUTBOX;

    fill(outbox, all * each, job.me, 0);
    __syncthreads();
    shmemx_char_put_signal_nbi_warp(inbox + warp * each, outbox + warp * each, each, signal, 1,
                                    SHMEM_SIGNAL_ADD, job.next);
    shmem_uint64_wait_until(signal, SHMEM_CMP_EQ, all);
    consume(inbox, all * each, job.previous, 0);
}

__global__ void draw_tickets(long *counters)
{
    shmem_long_atomic_add(&counters[1], shmem_long_atomic_fetch_inc(&counters[0], 0), 0);
}

__global__ void await_the_cpu(uint64_t *signal, const long *data)
{
    shmem_signal_wait_until(signal, SHMEM_CMP_EQ, 2);
    EXPECT(*data == 77);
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
    const long tickets = job.npes * (64L * 128 + 50);

    clear_arena(job);
    draw_tickets<<<64, 128>>>(counters);
    for (int i = 0; i < 50; i++)
        shmem_long_atomic_add(&counters[1], shmem_long_atomic_fetch_inc(&counters[0], 0), 0);
    FINISH_KERNELS();
    shmem_barrier_all();
    CHECK(shmem_long_g(&counters[0], 0) == tickets &&
          shmem_long_g(&counters[1], 0) == tickets * (tickets - 1) / 2);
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

    CHECK(shmem_team_create_ctx(SHMEM_TEAM_SHARED, 0, &ctx) == 0);
    RUN(generic_names, 1, job, ctx);
    shmem_ctx_destroy(ctx);
}

/* The heap grows, and the CPU puts and signals, while the target's kernel spins. */
static void test_cpu_beside_a_kernel(const Job &job)
{
    uint64_t *signal = (uint64_t *)job.arena;
    const long value = 77;

    clear_arena(job);
    await_the_cpu<<<1, 1>>>(signal, (long *)job.arena + 1);

    void *more = shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 1, ARENA_BYTES);
    CHECK(more != nullptr);
    shmem_signal_set(signal, 1, job.next);
    shmem_long_put_signal((long *)job.arena + 1, &value, 1, signal, 1, SHMEM_SIGNAL_ADD, job.next);
    FINISH_KERNELS();
    shmem_free(more);
}

int main(int argc, char **argv)
{
    const Job job = start_job(argc, argv);
    const dim3 shapes[] = {dim3(1), dim3(32), dim3(50, 3)};

    RUN(queries, 1, job, shmemx_device_ptr(job.arena, job.next));
    RUN(every_type, 1, job);
    RUN(typed_transfers, 100, job);
    RUN(typed_sums, 70, job);
    RUN(warps, dim3(25, 3), job);
    for (const Group group : {THREAD, WARP, BLOCK}) {
        RUN(transfers, shapes[group], job, group);
        RUN(ordering, shapes[group], job, group, 8);
        RUN(ordering, shapes[group], job, group, group == THREAD ? 200 : 20000);
        RUN(sums, shapes[group], job, group);
    }
    test_generic_names(job);
    test_atomics_exclude_the_cpus(job);
    test_cpu_beside_a_kernel(job);
    shmem_finalize();
    return 0;
}
