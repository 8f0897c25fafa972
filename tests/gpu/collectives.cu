/*
 * Collectives by every caller, in every memory, on several teams. Each must leave the very bytes
 * that the CPU's call leaves in the host heap, although this file is compiled to flush denormals.
 */
#include "../support/gpu.cuh"
#include "../support/terms.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <initializer_list>
#include <vector>

/* Callers besides the groups. */
enum { STREAM = BLOCK + 1, CPU, GRAPH };

constexpr size_t HALF_ARENA = ARENA_BYTES / 2, GUARD = 64;

struct Call {
    shmem_team_t team;
    char *dest, *source;
    size_t count;
    int me, root;
};

struct Operation {
    const char *name;
    size_t size;   /* Of an element. */
    bool in_place; /* Whether dest may be source. */
    int (*on_cpu)(Call);
    int (*on_stream)(Call, cudaStream_t);
    void (*in_kernel[3])(Call);
};

/* clang-format off */
#define ARRAYS(type) call.team, (type *)call.dest, (const type *)call.source
#define HOST_FORMS(name, type, in_place, ...)                                                      \
    #name, sizeof(type), in_place,                                                                 \
    [](Call call) { return shmem_##name(ARRAYS(type), __VA_ARGS__); },                             \
    [](Call call, cudaStream_t on)                                                                 \
    { return shmemx_##name##_on_stream(ARRAYS(type), __VA_ARGS__, on); }
#define KERNEL(kernel, routine, type, ...)                                                         \
    __global__ void kernel(Call call) { EXPECT(routine(ARRAYS(type), __VA_ARGS__) == 0); }

#define shmem_half_sum_reducescatter shmemx_half_sum_reducescatter
#define FOR_EVERY_GROUP(X)                                                                         \
    X(broadcastmem, char, true, call.count, call.root)                                             \
    X(short_collect, short, false, call.count * (call.me % 3))                                     \
    X(fcollectmem, char, false, call.count)                                                        \
    X(int_alltoall, int, false, call.count)                                                        \
    X(short_alltoalls, short, false, 2, 3, call.count)                                             \
    X(float_sum_reduce, float, true, call.count)                                                   \
    X(uchar_xor_reduce, unsigned char, true, call.count)                                           \
    X(long_sum_inscan, long, true, call.count)                                                     \
    X(short_sum_exscan, short, true, call.count)                                                   \
    X(half_sum_reducescatter, __half, false, call.count)
#define DEFINE_KERNELS(name, type, in_place, ...)                                                  \
    KERNEL(name##_by_thread, shmem_##name, type, __VA_ARGS__)                                      \
    KERNEL(name##_by_warp, shmemx_##name##_warp, type, __VA_ARGS__)                                \
    KERNEL(name##_by_block, shmemx_##name##_block, type, __VA_ARGS__)
#define WITH_KERNELS(name, ...)                                                                    \
    {HOST_FORMS(name, __VA_ARGS__), {name##_by_thread, name##_by_warp, name##_by_block}},
FOR_EVERY_GROUP(DEFINE_KERNELS)
static const Operation patterns[] = {FOR_EVERY_GROUP(WITH_KERNELS)};

/* Kernels are slow to compile, so they get each kind of element once, and streams get all. */
#define FOR_A_BLOCK(X)                                                                             \
    X(int8_min_reduce, int8_t) X(uint8_max_reduce, uint8_t) X(int16_max_reduce, int16_t)           \
    X(uint16_prod_reduce, uint16_t) X(int_min_reduce, int) X(uint_and_reduce, unsigned)            \
    X(long_prod_reduce, long) X(size_or_reduce, size_t) X(double_sum_reduce, double)               \
    X(half_sum_reduce, __half) X(bfloat16_prod_reduce, __nv_bfloat16)                              \
    X(half_sum_exscan, __half) X(bfloat16_sum_reduce, __nv_bfloat16) X(float_max_reduce, float)    \
    X(complexf_prod_reduce, halyard_complexf_t) X(complexd_sum_inscan, halyard_complexd_t)
#define DEFINE_KERNEL(name, type) KERNEL(name##_by_block, shmemx_##name##_block, type, call.count)
#define WITH_KERNEL(name, type)                                                                    \
    {HOST_FORMS(name, type, true, call.count), {nullptr, nullptr, name##_by_block}},
#define ON_HOST(name, type) {HOST_FORMS(name, type, true, call.count), {}},
#define ARITHMETIC(name, type)                                                                     \
    ON_HOST(name##_sum_reduce, type) ON_HOST(name##_prod_reduce, type)                             \
    ON_HOST(name##_sum_exscan, type)
#define REAL(name, type)                                                                           \
    ARITHMETIC(name, type) ON_HOST(name##_min_reduce, type) ON_HOST(name##_max_reduce, type)
#define BITWISE(name, type) ON_HOST(name##_and_reduce, type) ON_HOST(name##_or_reduce, type)
FOR_A_BLOCK(DEFINE_KERNEL)
static const Operation reductions[] = {
    FOR_A_BLOCK(WITH_KERNEL) HALYARD_GPU_RMA_TYPES(REAL) HALYARD_HALF_TYPES(REAL)
    HALYARD_COMPLEX_TYPES(ARITHMETIC) HALYARD_BITWISE_REDUCE_TYPES(BITWISE)};
/* clang-format on */

struct Case {
    const Operation &operation;
    int caller;
    char *arena;
    shmem_team_t team;
    size_t count;
    bool has_extremes = false;
};

static cudaStream_t stream;
static char *expected; /* An arena in the host heap. */
static int failures;

static void perform(const Case &test, const Call &call)
{
    if (test.caller == CPU)
        CHECK(test.operation.on_cpu(call) == 0);
    else if (test.caller == STREAM || test.caller == GRAPH)
        CHECK(test.operation.on_stream(call, stream) == 0);
    else
        test.operation.in_kernel[test.caller]<<<1, shape_of((Group)test.caller), 0, stream>>>(call);
}

static void check(const Job &job, const Case &test)
{
    static size_t number; /* Varies the root, the alignment and more. */
    const int members = shmem_team_n_pes(test.team);
    const size_t size = test.operation.size, skew = ++number % 3 * size;
    const size_t spread = test.operation.in_place ? 1 : 3 * (size_t)members;
    const size_t bytes = 2 * GUARD + skew + test.count * size * spread;
    const size_t source_at = test.operation.in_place && number % 4 == 0 ? 0 : HALF_ARENA;
    const auto call_in = [&](char *arena) {
        return Call{test.team,
                    arena + GUARD + skew,
                    arena + source_at + GUARD + (source_at ? 0 : skew),
                    test.count,
                    shmem_team_my_pe(test.team),
                    (int)(number % (size_t)members)};
    };
    cudaGraphExec_t graph = nullptr;
    std::vector<char> found(bytes);

    if (test.caller == GRAPH) {
        graph = instantiate(capture(stream, [&] { perform(test, call_in(test.arena)); }));
        for (int round = 1; round < job.rounds; round++)
            CUDA(cudaGraphLaunch(graph, stream));
        CUDA(cudaStreamSynchronize(stream));
    }
    for (const size_t offset : {size_t(0), HALF_ARENA}) {
        fill_with_terms(expected + offset, bytes, number * 100 + offset + (size_t)job.me,
                        test.has_extremes);
        if (!has_fixed_order(job) && test.count > 30011)
            coarsen_terms(expected + offset, bytes, size);
        CHECK(shmemx_memcpy(test.arena + offset, expected + offset, bytes) == 0);
    }
    if (graph)
        CUDA(cudaGraphLaunch(graph, stream));
    else
        perform(test, call_in(test.arena));
    CUDA(cudaStreamSynchronize(stream));
    CHECK(shmemx_memcpy(found.data(), test.arena, bytes) == 0);
    CHECK(test.operation.on_cpu(call_in(expected)) == 0);
    if (memcmp(found.data(), expected, bytes) != 0) {
        fprintf(stderr, "PE %d: %s of %zu by caller %d, among %d, in %s memory\n", job.me,
                test.operation.name, test.count, test.caller, members,
                test.arena == job.arena ? "GPU" : "pinned or host");
        CHECK(++failures < 10);
    }
    if (graph)
        CUDA(cudaGraphExecDestroy(graph));
}

/* The sizes lie around a 16-byte vector, a warp's vectors, the LL buffer's end and a reduce block.
 */
static void test_patterns(const Job &job, char *arena, shmem_team_t team)
{
    const size_t counts[] = {0, 1, 3, 17, 129, 1024, 1367, 2049, 4096, 8193, 20011};
    const size_t step = job.rounds < 100 ? 5 : 1;
    size_t first = 0;

    for (const Operation &operation : patterns)
        for (int caller = THREAD; caller <= STREAM; caller++)
            for (size_t i = first++ % step; i < COUNT(counts); i += step)
                if (caller != THREAD || counts[i] < 5000)
                    check(job, {operation, caller, arena, team, counts[i]});
    FINISH_KERNELS();
}

/* These take many blocks, or the whole GPU. */
static void test_large(const Job &job, shmem_team_t team)
{
    for (const Operation &operation : patterns)
        check(job, {operation, STREAM, job.arena, team, 300007});
    for (const int caller : {STREAM, CPU}) {
        check(job, {patterns[0], caller, job.arena, team, 5000011});
        check(job, {patterns[5], caller, job.arena, team, 4500007});
    }
}

static void test_graphs(const Job &job, shmem_team_t team)
{
    for (const Operation &operation : patterns)
        for (const size_t count : {3, 30011})
            check(job, {operation, GRAPH, job.arena, team, count});
    check(job, {patterns[0], GRAPH, job.arena, team, 4 << 20});
}

static void test_types(const Job &job)
{
    for (const Operation &operation : reductions)
        for (const size_t bytes : {80, 17008})
            for (const bool has_extremes : {false, true})
                check(job, {operation, operation.in_kernel[BLOCK] ? (int)BLOCK : STREAM, job.arena,
                            SHMEM_TEAM_WORLD, bytes / operation.size + 1, has_extremes});
    FINISH_KERNELS();
}

/*
 * Reductions follow each other with no pause, and one PE is late. With enough rounds, the epochs of
 * the LL buffers restart.
 */
__global__ void sum_again_and_again(Job job, int rounds)
{
    const size_t counts[] = {1, 33, 0, 300, 2};
    float *source = (float *)job.arena;

    for (int round = 0; round < rounds; round++) {
        const size_t count = round % 97 == 5 ? 9001 : counts[round % COUNT(counts)];
        float *dest = round % 2 ? source : source + 10000;

        if (round < 300)
            dawdle(job, round);
        for (size_t i = rank(); i < count; i += size())
            source[i] = term(job, job.me, i + round);
        shmemx_float_sum_reduce_block(SHMEM_TEAM_WORLD, dest, source, count);
        for (size_t i = rank(); i < count; i += size())
            EXPECT(dest[i] == total(job, i + round));
    }
}

/* Each member passes a number to the next between two barriers of the team. */
__global__ void pass_round_team(Job job, shmem_team_t team, shmem_ctx_t ctx, int start)
{
    const int me = shmem_team_my_pe(team), members = shmem_team_n_pes(team);
    int *word = (int *)job.arena;
    shmem_team_t of_context = SHMEM_TEAM_INVALID;

    EXPECT(shmem_ctx_get_team(ctx, &of_context) == 0 && of_context == team);
    EXPECT(shmem_team_translate_pe(team, me, SHMEM_TEAM_WORLD) == job.me);
    EXPECT(shmem_team_translate_pe(SHMEM_TEAM_WORLD, start, team) == 0);
    EXPECT(shmem_team_ptr(team, word, 0) == shmem_ptr(word, start));
    for (int round = 1; round <= job.rounds; round++) {
        dawdle(job, round);
        if (rank() == 0)
            shmem_ctx_int_p(ctx, word, round + me, (me + 1) % members);
        shmemx_team_barrier_block(team);
        EXPECT(*word == round + (me + members - 1) % members);
        if (round % 2) {
            shmemx_team_sync_warp(team);
        } else {
            __syncwarp();
            EXPECT(rank() != 0 || shmem_team_sync(team) == 0);
        }
    }
}

static void test_team(const Job &job, shmem_team_t team)
{
    shmem_ctx_t ctx;

    CHECK(shmem_team_create_ctx(team, 0, &ctx) == 0);
    pass_round_team<<<1, 32>>>(job, team, ctx, shmem_team_translate_pe(team, 0, SHMEM_TEAM_WORLD));
    FINISH_KERNELS();
    test_patterns(job, job.arena, team);
    shmem_team_destroy(team);
}

/* With three PEs or more, no stride describes this order. */
static void test_listed_team(const Job &job, char *pinned)
{
    std::vector<int> pes((size_t)job.npes);
    shmem_team_t team;

    for (int member = 0; member < job.npes; member++)
        pes[(size_t)member] = member < 2 ? 1 - member : member;
    CHECK(shmemx_team_create(pes.data(), job.npes, 0, nullptr, 0, &team) == 0);
    test_patterns(job, pinned, team);
    test_large(job, team);
    shmem_barrier_all();
    test_team(job, team);
}

int main(int argc, char **argv)
{
    const Job job = start_job(argc, argv);
    char *pinned = (char *)shmemx_space_malloc(SHMEMX_SPACE_PINNED, HALF_ARENA + (1 << 20));
    char *on_host = (char *)shmem_malloc(HALF_ARENA + (1 << 20));
    Job few_rounds = job;
    shmem_team_t row, column, reversed;
    shmem_ctx_t ctx;

    expected = (char *)shmem_malloc(ARENA_BYTES);
    few_rounds.rounds = 1;
    CHECK(pinned && on_host && expected);
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    test_patterns(job, job.arena, SHMEM_TEAM_WORLD);
    test_patterns(job, pinned, SHMEM_TEAM_SHARED);
    test_patterns(few_rounds, on_host, SHMEM_TEAM_WORLD);
    test_types(job);
    sum_again_and_again<<<1, shape_of(BLOCK)>>>(job, job.rounds < 1000 ? job.rounds : 70000);
    FINISH_KERNELS();

    /*
     * Only the last PE has this team, so that the members of the next teams have different GPU
     * indices.
     */
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, job.npes - 1, 1, 1, nullptr, 0, &row) == 0);
    CHECK(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, nullptr, 0, &row, nullptr, 0, &column) == 0);
    shmem_team_destroy(column);
    test_team(job, row);

    /* This team reuses a GPU index. */
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, job.npes - 1, -1, job.npes, nullptr, 0,
                                   &reversed) == 0);
    test_large(job, reversed);
    test_graphs(job, reversed);
    shmem_barrier_all();
    test_team(job, reversed);

    if (job.npes > 2)
        test_listed_team(job, pinned);

    /* This context reuses the handle entry of one that the reversed team had. */
    CHECK(shmem_ctx_create(0, &ctx) == 0);
    pass_round_team<<<1, 32>>>(job, SHMEM_TEAM_WORLD, ctx, 0);
    FINISH_KERNELS();
    shmem_finalize();
    return failures > 0;
}
