/* As many teams as a PE with a GPU can have, and what happens at that limit. */
#include "../support/data.cuh"

constexpr int MAX_TEAMS = 2046;
constexpr size_t FEW_TERMS = 3, MANY_TERMS = 100000;

struct Arrays {
    long by_context, before_barrier, after_barrier, few_sums[FEW_TERMS];
    long sums[MANY_TERMS], terms[MANY_TERMS];
};

enum Shape { STRIDED, REVERSED, LISTED };
static const char *const shape_names[] = {"strided", "reversed", "listed"};

static Job job;
static Arrays *arrays;

/* With three PEs or more, no stride describes the listed order. */
static int pe_of(Shape shape, int member)
{
    if (shape == LISTED)
        return member < 2 ? 1 - member : member;
    return shape == REVERSED ? job.npes - 1 - member : member;
}

static int make_team(Shape shape, shmem_team_t *team)
{
    std::vector<int> pes((size_t)job.npes);

    if (shape != LISTED)
        return shmem_team_split_strided(SHMEM_TEAM_WORLD, pe_of(shape, 0),
                                        shape == REVERSED ? -1 : 1, job.npes, nullptr, 0, team);
    for (int member = 0; member < job.npes; member++)
        pes[(size_t)member] = pe_of(shape, member);
    return shmemx_team_create(pes.data(), job.npes, 0, nullptr, 0, team);
}

__global__ void use_team(Job j, Arrays *it, shmem_team_t team, shmem_ctx_t ctx, int member)
{
    if (rank() == 0) {
        EXPECT(shmem_team_my_pe(team) == member && shmem_team_n_pes(team) == j.npes);
        shmem_ctx_long_p(ctx, &it->by_context, j.me + 1, (member + 1) % j.npes);
        shmem_ctx_quiet(ctx);
        dawdle(j, 0);
        shmem_long_p(&it->before_barrier, j.me + 1, j.next);
    }
    EXPECT(shmemx_team_barrier_block(team) == 0);
    if (rank() == 0)
        it->after_barrier = it->before_barrier;
    EXPECT(shmemx_long_sum_reduce_block(team, it->few_sums, it->terms, FEW_TERMS) == 0);
    EXPECT(shmemx_long_sum_reduce_block(team, it->sums, it->terms, MANY_TERMS) == 0);
}

static void enqueue_calls(shmem_team_t team)
{
    Arrays *it = arrays;

    if (job.me == 0)
        usleep(2000);
    shmemx_long_p_on_stream(&it->before_barrier, job.me + 1, job.next, nullptr);
    VERIFY(shmemx_team_barrier_on_stream(team, nullptr) == 0);
    CUDA(cudaMemcpyAsync(&it->after_barrier, &it->before_barrier, sizeof(long), cudaMemcpyDefault));
    VERIFY(shmemx_long_sum_reduce_on_stream(team, it->few_sums, it->terms, FEW_TERMS, nullptr) ==
           0);
    VERIFY(shmemx_long_sum_reduce_on_stream(team, it->sums, it->terms, MANY_TERMS, nullptr) == 0);
}

static void test_team(shmem_team_t team, Shape shape, int number)
{
    /* Each of the orders is its own inverse. */
    const int member = pe_of(shape, job.me);
    std::vector<long> terms(MANY_TERMS), sums(MANY_TERMS);
    shmem_ctx_t ctx;

    for (size_t i = 0; i < MANY_TERMS; i++) {
        terms[i] = (long)i + number + job.me;
        sums[i] = ((long)i + number) * job.npes + job.npes * (job.npes - 1) / 2;
    }
    CHECK(shmem_team_create_ctx(team, 0, &ctx) == 0);
    for (const bool in_kernel : {true, false}) {
        begin_step("a %s on %s team %d", in_kernel ? "kernel" : "stream", shape_names[shape],
                   number);
        CUDA(cudaMemset(arrays, 0, sizeof *arrays));
        copy_bytes(arrays->terms, terms.data(), sizeof arrays->terms);
        shmem_barrier_all();
        if (in_kernel)
            use_team<<<1, 256>>>(job, arrays, team, ctx, member);
        else
            enqueue_calls(team);
        VERIFY_KERNELS();
        VERIFY(!in_kernel || read_value(&arrays->by_context) ==
                                 pe_of(shape, (member + job.npes - 1) % job.npes) + 1);
        VERIFY(read_value(&arrays->after_barrier) == job.previous + 1);
        verify_bytes(__FILE__, __LINE__, "few_sums", arrays->few_sums, (char *)sums.data(),
                     sizeof arrays->few_sums);
        verify_bytes(__FILE__, __LINE__, "sums", arrays->sums, (char *)sums.data(),
                     sizeof arrays->sums);
        shmem_barrier_all();
    }
    shmem_ctx_destroy(ctx);
}

/* teams.sh counts the messages. */
static void expect_refusal(const char *when)
{
    for (const Shape shape : {STRIDED, LISTED}) {
        shmem_team_t team = SHMEM_TEAM_WORLD;

        begin_step("making a %s team when %s", shape_names[shape], when);
        CHECK(make_team(shape, &team) != 0 && team == SHMEM_TEAM_INVALID);
    }
}

int main(int argc, char **argv)
{
    static shmem_team_t teams[MAX_TEAMS];
    shmem_team_t alone;

    job = start_job(argc, argv);
    arrays = reinterpret_cast<Arrays *>(job.arena);
    CHECK(job.npes > 1);
    for (int i = 0; i < MAX_TEAMS; i++) {
        begin_step("making %s team %d", shape_names[i % 3], i);
        CHECK(make_team(Shape(i % 3), &teams[i]) == 0);
    }
    expect_refusal("all PEs are at the limit");
    for (const int first : {0, 125, 1021, MAX_TEAMS - 3})
        for (int i = first; i < first + 3; i++)
            test_team(teams[i], Shape(i % 3), i);

    begin_step("replacing a team with one of the last PE alone");
    shmem_team_destroy(teams[1022]);
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, job.npes - 1, 1, 1, nullptr, 0, &alone) == 0);
    expect_refusal("the last PE is at the limit");
    shmem_team_destroy(alone);

    /* The refusals have left nothing reserved, and a new team does not see its predecessor's state.
     */
    for (const Shape shape : {REVERSED, LISTED, STRIDED}) {
        begin_step("making a %s team in place of a destroyed one", shape_names[shape]);
        CHECK(make_team(shape, &teams[1022]) == 0);
        test_team(teams[1022], shape, 1022);
        shmem_team_destroy(teams[1022]);
    }
    return end_steps();
}
