/*
 * Collectives on streams, by each algorithm, where each member chooses its own kinds of memory.
 * Each must leave the very bytes that the CPU's call leaves in private memory.
 */
#include "../support/steps.cuh"
#include "../support/terms.h"

#include <algorithm>
#include <cuda_bf16.h>
#include <vector>

constexpr size_t HALF_ARENA = ARENA_BYTES / 2, GUARD = 64, MOST_MEMBERS = 64;

struct Call {
    shmem_team_t team;
    char *dest, *source;
    size_t count;
    int me, root;
    size_t *counts; /* Of an alltoallv, which replaces them with those received. */
};

enum Shape { ALIKE, GATHERS, SCATTERS, EXCHANGES };

struct Operation {
    const char *name;
    size_t size; /* Of an element. */
    Shape shape;
    size_t stretch; /* How many times as large as `count` a share's span can be. */
    int (*on_cpu)(Call);
    int (*on_stream)(Call, cudaStream_t);
};

/* clang-format off */
#define ARRAYS(type) call.team, (type *)call.dest, (const type *)call.source
#define OPERATION(prefix, name, type, shape, stretch, ...)                                         \
    {#name, sizeof(type), shape, stretch,                                                          \
     [](Call call) { return prefix##name(__VA_ARGS__); },                                          \
     [](Call call, cudaStream_t on) { return shmemx_##name##_on_stream(__VA_ARGS__, on); }}
#define REGULAR(prefix, name, type, shape) OPERATION(prefix, name, type, shape, 1, ARRAYS(type), call.count)
#define ALLTOALLV(type)                                                                            \
    OPERATION(shmemx_, alltoallv, type, EXCHANGES, 2, call.team, call.dest,                        \
              2 * call.count * (size_t)shmem_team_n_pes(call.team), call.counts, call.source,      \
              call.counts, sizeof(type))

static const Operation operations[] = {
    REGULAR(shmem_, bfloat16_sum_reduce, __nv_bfloat16, ALIKE),
    REGULAR(shmem_, double_prod_reduce, double, ALIKE),
    REGULAR(shmem_, float_sum_exscan, float, ALIKE),
    REGULAR(shmemx_, float_sum_reducescatter, float, SCATTERS),
    REGULAR(shmemx_, bfloat16_sum_reducescatter, __nv_bfloat16, SCATTERS),
    REGULAR(shmem_, fcollectmem, char, GATHERS),
    REGULAR(shmem_, int_alltoall, int, EXCHANGES),
    OPERATION(shmem_, broadcastmem, char, ALIKE, 1, ARRAYS(char), call.count, call.root),
    OPERATION(shmem_, short_collect, short, GATHERS, 2, ARRAYS(short), call.count * ((call.me + 1) % 3)),
    OPERATION(shmem_, long_alltoalls, long, EXCHANGES, 3, ARRAYS(long), 2, 3, call.count),
    ALLTOALLV(char), ALLTOALLV(uint4)};
/* clang-format on */

enum Memory { SYMMETRIC, PINNED, ORDINARY, LOCKED, PAGEABLE, MEMORIES };

/* What the last member passes, and what the others do. */
struct Choice {
    const char *name;
    Memory dest, source, others;
    unsigned skew; /* In bytes, for each member before this one. */
    bool is_in_place;
};

static const Choice choices[] = {
    {"symmetric", SYMMETRIC, SYMMETRIC, SYMMETRIC, 0, false},
    {"symmetric, in place", SYMMETRIC, SYMMETRIC, SYMMETRIC, 0, true},
    {"symmetric, at different offsets", SYMMETRIC, SYMMETRIC, SYMMETRIC, 48, false},
    {"one member pinned", PINNED, PINNED, SYMMETRIC, 8, false},
    {"ordinary", ORDINARY, ORDINARY, ORDINARY, 0, false},
    {"ordinary, in place", ORDINARY, ORDINARY, ORDINARY, 0, true},
    {"one ordinary source, misaligned", SYMMETRIC, ORDINARY, SYMMETRIC, 1, false},
    {"one dest from cudaMallocHost", LOCKED, SYMMETRIC, SYMMETRIC, 0, false},
    {"one member pageable", PAGEABLE, PAGEABLE, ORDINARY, 0, false},
    {"one pageable source", ORDINARY, PAGEABLE, SYMMETRIC, 4, false},
    {"one ordinary source, all else pageable", PAGEABLE, ORDINARY, PAGEABLE, 0, false}};

static Job job;
static char *arenas[MEMORIES];
static size_t *symmetric_counts, *ordinary_counts;
static cudaStream_t stream;

static bool is_mapped()
{
    return job.has_one_node && job.is_mapped;
}

static void transfer(void *to, const void *from, size_t bytes)
{
    CHECK(shmemx_memcpy(to, from, bytes) == 0);
}

static void expect_same(const char *on_gpu, const std::vector<char> &expected)
{
    std::vector<char> found(expected.size());

    transfer(found.data(), on_gpu, found.size());

    const auto first = std::mismatch(found.begin(), found.end(), expected.begin()).first;
    if (first != found.end())
        report(__FILE__, __LINE__, "byte %td of %zu is the first wrong one", first - found.begin(),
               found.size());
}

/* Some are 0, and one pair of members has the most. */
static void choose_counts(size_t *counts, const Call &call, int members, uint64_t seed)
{
    for (int member = 0; member < members; member++)
        counts[member] = call.me == 0 && member == members - 1 ? 2 * call.count
                         : next_random(&seed) % 4 == 0         ? 0
                                                       : next_random(&seed) % (call.count + 1);
}

/* The call is captured once in every few cases, and then replayed with new data and counts. */
static void check(shmem_team_t team, const Operation &operation, const Choice &choice, size_t bytes)
{
    static size_t number;
    const int members = shmem_team_n_pes(team), me = shmem_team_my_pe(team);
    const size_t shares = operation.shape == ALIKE ? 1 : (size_t)members;
    const size_t count = bytes / (operation.size * operation.stretch * shares) + (bytes > 0);
    const size_t chunk = count * operation.size;
    const size_t span = 2 * GUARD + chunk * operation.stretch * shares;
    const bool is_in_place =
        choice.is_in_place && operation.shape != EXCHANGES && operation.stretch == 1;
    const bool is_last = me == members - 1;
    char *dest = arenas[is_last ? choice.dest : choice.others] + choice.skew * (size_t)me;
    char *source =
        arenas[is_last ? choice.source : choice.others] + choice.skew * (size_t)me + HALF_ARENA;
    size_t *gpu_counts = is_last && choice.source == ORDINARY ? ordinary_counts : symmetric_counts;
    std::vector<char> expected(span), terms(span);
    size_t counts[MOST_MEMBERS], received[MOST_MEMBERS];
    const auto call_on = [&](char *to, char *from, size_t *table) {
        const size_t own = is_in_place ? chunk * (size_t)me : 0;

        return Call{team,
                    to + GUARD + (operation.shape == SCATTERS ? own : 0),
                    (is_in_place ? to : from) + GUARD + (operation.shape == GATHERS ? own : 0),
                    count,
                    me,
                    (int)((bytes + operation.size) % (size_t)members),
                    table};
    };
    const Call call = call_on(dest, source, gpu_counts);
    const auto enqueue = [&] { CHECK(operation.on_stream(call, stream) == 0); };

    begin_step("%s of %zu among %d, %s", operation.name, count, members, choice.name);

    cudaGraphExec_t graph = ++number % 7 == 0 ? instantiate(capture(stream, enqueue)) : nullptr;
    const bool is_coarse = !has_fixed_order(job) && bytes > 30000;
    const bool is_extreme = !is_coarse && number % 2;
    for (size_t round = 0; round < (graph ? 2 : 1); round++) {
        const uint64_t seed = (number * 2 + round) * 1000 + (size_t)me;

        fill_with_terms(expected.data(), span, ~seed, is_extreme);
        fill_with_terms(terms.data(), span, seed, is_extreme);
        if (is_coarse) {
            coarsen_terms(expected.data(), span, operation.size);
            coarsen_terms(terms.data(), span, operation.size);
        }
        choose_counts(counts, call, members, seed);
        transfer(dest, expected.data(), span);
        transfer(source, terms.data(), span);
        transfer(gpu_counts, counts, sizeof(size_t) * (size_t)members);
        if (graph)
            CUDA(cudaGraphLaunch(graph, stream));
        else
            enqueue();
        CUDA(cudaStreamSynchronize(stream));
        CHECK(operation.on_cpu(call_on(expected.data(), terms.data(), counts)) == 0);
        expect_same(dest, expected);
        transfer(received, gpu_counts, sizeof(size_t) * (size_t)members);
        VERIFY(std::equal(counts, counts + members, received));
    }
    if (graph)
        CUDA(cudaGraphExecDestroy(graph));
}

/*
 * With `step` above 1, each operation gets only some of the choices at each size. Where GPUs map
 * each other, members cannot mix pageable memory with other kinds.
 */
static void test_team(shmem_team_t team, std::initializer_list<size_t> sizes, size_t step)
{
    size_t first = 0;

    for (const size_t bytes : sizes)
        for (const Operation &operation : operations)
            for (size_t i = first++ % step; i < COUNT(choices); i += step)
                if (!is_mapped() || (choices[i].source != PAGEABLE && choices[i].dest != PAGEABLE))
                    check(team, operation, choices[i], bytes);
}

__global__ void produce(Job j, float *terms, size_t count, int round)
{
    dawdle(j, round);
    for (size_t i = threadIdx.x; i < count; i += blockDim.x)
        terms[i] = term(j, j.me, i + round);
}

__global__ void expect_totals(Job j, const float *sums, size_t count, int round)
{
    for (size_t i = threadIdx.x; i < count; i += blockDim.x)
        EXPECT(sums[i] == total(j, i + round));
}

static void sum_in_place(float *array, size_t count, int round)
{
    produce<<<1, 1024, 0, stream>>>(job, array, count, round);
    CHECK(shmemx_float_sum_reduce_on_stream(SHMEM_TEAM_WORLD, array, array, count, stream) == 0);
    expect_totals<<<1, 1024, 0, stream>>>(job, array, count, round);
}

/* The algorithms follow each other with no pause, and one PE is late. */
static void test_sequence()
{
    const size_t counts[] = {1, 70001, 0, 300, 300007, 2, 5000};

    begin_step("sums with no pause");
    for (int round = 0; round < job.rounds; round++) {
        const bool is_ordinary = (round + job.me) % 5 == 0;

        sum_in_place((float *)arenas[is_ordinary ? ORDINARY : SYMMETRIC],
                     counts[round % COUNT(counts)], round);
        if (round % 3 == 0)
            shmemx_barrier_all_on_stream(stream);
    }
    VERIFY_KERNELS();
}

/* CUDA holds locks while these calls wait for the stream, so the proxy must need none of them. */
static void test_blocked_program()
{
    constexpr size_t BYTES = 300000;
    char *dest = arenas[ORDINARY], *source = dest + HALF_ARENA, last = 0;

    for (int round = 0; round < 4; round++) {
        const auto enqueue = round % 2 ? shmemx_collectmem_on_stream : shmemx_fcollectmem_on_stream;
        void *spare = nullptr;

        begin_step("a program that is blocked in CUDA, round %d", round);
        CUDA(cudaMalloc(&spare, BYTES));
        CUDA(cudaMemset(source, round + job.me, BYTES));
        if (job.me == 0)
            usleep(20000);
        CHECK(enqueue(SHMEM_TEAM_WORLD, dest, source, BYTES, nullptr) == 0);
        if (round < 2)
            CUDA(cudaFree(spare));
        CUDA(cudaMemcpy(&last, dest + BYTES * (size_t)job.npes - 1, 1, cudaMemcpyDeviceToHost));
        VERIFY(last == round + job.npes - 1);
        if (round >= 2)
            CUDA(cudaFree(spare));
    }
}

/* A sum comes back when the epochs have gone round once, and must not find its earlier packets. */
static void test_epochs()
{
    enum { EPOCHS = 1 << 16, IN_A_GRAPH = 255 };
    float *array = (float *)job.arena;
    cudaGraphExec_t empty_sums = instantiate(capture(stream, [&] {
        for (int i = 0; i < IN_A_GRAPH; i++)
            CHECK(shmemx_float_sum_reduce_on_stream(SHMEM_TEAM_WORLD, array, array, 0, stream) ==
                  0);
    }));

    begin_step("the epochs start again");
    sum_in_place(array, 100, 0);
    for (int i = 0; i < (EPOCHS - 1) / IN_A_GRAPH; i++)
        CUDA(cudaGraphLaunch(empty_sums, stream));
    sum_in_place(array, 100, 1);
    VERIFY_KERNELS();
    CUDA(cudaGraphExecDestroy(empty_sums));
}

/* With three PEs or more, no stride describes the order of a listed team. */
static shmem_team_t make_team(bool is_listed)
{
    std::vector<int> pes((size_t)job.npes);
    shmem_team_t team;

    for (int member = 0; member < job.npes; member++)
        pes[(size_t)member] = !is_listed                   ? job.npes - 1 - member
                              : member < 2 && job.npes > 1 ? 1 - member
                                                           : member;
    CHECK(shmemx_team_create(pes.data(), job.npes, 0, nullptr, 0, &team) == 0);
    return team;
}

/* The first teams have LL pools, later ones large LL buffers, and the rest small ones. */
static void test_later_teams(bool is_whole)
{
    for (int made = 0; made <= (is_whole ? 130 : 11); made++) {
        begin_step("making team %d", made);

        shmem_team_t team = make_team(made % 2 == 0);
        if (made <= 1 || made == 10 || made == 11 || made == 130)
            test_team(team, {40, made == 130 ? size_t(3000) : size_t(100000)}, is_whole ? 5 : 8);
    }
}

/* With fewer than 100 rounds, the test leaves out what is slow where waits are. */
int main(int argc, char **argv)
{
    job = start_job(argc, argv);
    const bool is_whole = job.rounds >= 100;

    CHECK((size_t)job.npes <= MOST_MEMBERS);
    arenas[SYMMETRIC] = job.arena;
    arenas[PINNED] = (char *)shmemx_space_malloc(SHMEMX_SPACE_PINNED, ARENA_BYTES);
    symmetric_counts =
        (size_t *)shmemx_space_malloc(SHMEMX_SPACE_DEVICE, MOST_MEMBERS * sizeof(size_t));
    arenas[PAGEABLE] = (char *)malloc(ARENA_BYTES);
    CHECK(arenas[PINNED] && arenas[PAGEABLE] && symmetric_counts);
    CUDA(cudaMalloc(&ordinary_counts, MOST_MEMBERS * sizeof(size_t)));
    CUDA(cudaMalloc(&arenas[ORDINARY], ARENA_BYTES));
    CUDA(cudaMallocHost(&arenas[LOCKED], HALF_ARENA));
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    test_team(SHMEM_TEAM_WORLD, {0, 5, 1000, 60000, 900000}, is_whole ? 1 : 5);
    if (is_whole)
        test_team(SHMEM_TEAM_WORLD, {3000000}, 3);

    /* Staging has more pieces or rounds than buffers at this size. */
    if (!is_mapped())
        test_team(SHMEM_TEAM_WORLD, {9000000}, is_whole ? 7 : COUNT(choices));

    /* A check adds one element, which makes these whole vectors for each member of a node. */
    check(SHMEM_TEAM_WORLD, operations[0], choices[0], (1 << 20) - 2);
    check(SHMEM_TEAM_WORLD, operations[0], choices[0], (10 << 20) - 2);
    check(SHMEM_TEAM_WORLD, operations[0], choices[5], is_whole ? 20000000 : 3000000);
    test_sequence();
    test_blocked_program();
    if (job.rounds >= 1000)
        test_epochs();
    test_later_teams(is_whole);
    free(arenas[PAGEABLE]);
    shmem_free(symmetric_counts);
    shmem_free(arenas[PINNED]);
    shmem_free(job.arena);
    return end_steps();
}
