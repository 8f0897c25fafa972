/* Splitting, numbering and destroying teams, and their contexts. */
#include "../support/job.h"

#define WORLD SHMEM_TEAM_WORLD
#define INVALID SHMEM_TEAM_INVALID

static shmem_team_t split(shmem_team_t parent, int start, int stride, int size)
{
    shmem_team_t team = WORLD;

    CHECK(shmem_team_split_strided(parent, start, stride, size, NULL, 0, &team) == 0);
    return team;
}

/* The team's members are the job's PEs start, start + stride and so on. It is used at once. */
static void check_members(shmem_team_t team, int start, int stride, int size)
{
    static int own, members[64];
    int rank = -1;

    for (int member = 0; member < size; member++)
        rank = start + member * stride == me ? member : rank;
    CHECK((team == INVALID) == (rank < 0) && shmem_team_my_pe(team) == rank);
    if (rank < 0)
        return;
    own = me;
    CHECK(shmem_team_n_pes(team) == size && shmem_int_fcollect(team, members, &own, 1) == 0);
    for (int member = 0; member < size; member++) {
        const int pe = start + member * stride;

        CHECK(members[member] == pe && shmem_team_translate_pe(team, member, WORLD) == pe);
        CHECK(shmem_team_translate_pe(WORLD, pe, team) == member);
        CHECK(shmem_team_ptr(team, arena, member) == shmem_ptr(arena, pe));
    }
    CHECK(shmem_team_translate_pe(team, size, WORLD) == -1 &&
          shmem_team_translate_pe(team, -1, team) == -1 && !shmem_team_ptr(team, arena, size));
    if (abs(stride) > 1 && size > 1)
        CHECK(shmem_team_translate_pe(WORLD, start + stride / abs(stride), team) == -1);
    shmem_team_destroy(team);
}

/* Every triplet, in the numbering of a parent that runs backwards. */
static void test_strided(void)
{
    shmem_team_t backwards = split(WORLD, npes - 1, -1, npes);

    for (int start = 0; start < npes; start++) {
        check_members(split(backwards, start, 0, 1), npes - 1 - start, 1, 1);
        for (int stride = -npes; stride <= npes; stride++)
            for (int size = 2; stride && (unsigned)(start + (size - 1) * stride) < (unsigned)npes;
                 size++)
                check_members(split(backwards, start, stride, size), npes - 1 - start, -stride,
                              size);
    }
    shmem_team_destroy(backwards);
}

static void test_2d(void)
{
    for (int xrange = 1; xrange <= npes + 2; xrange++) {
        const int width = xrange < npes ? xrange : npes, first = me / width * width;
        shmem_team_t row, column;

        CHECK(shmem_team_split_2d(WORLD, xrange, NULL, 0, &row, NULL, 0, &column) == 0);
        check_members(row, first, 1, first + width <= npes ? width : npes - first);
        check_members(column, me % width, width, (npes - me % width + width - 1) / width);
    }
}

static void test_refusals(void)
{
    const int triplets[][3] = {{0, 1, npes + 1}, {npes, 1, 1}, {-1, 1, 2},       {0, -1, 2},
                               {0, 0, 2},        {0, 1, 0},    {0, INT32_MAX, 3}};
    shmem_team_t team, other, alone = split(WORLD, 0, 1, 1);
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;

    for (size_t i = 0; i < COUNT(triplets); i++) {
        team = WORLD;
        CHECK(shmem_team_split_strided(WORLD, triplets[i][0], triplets[i][1], triplets[i][2], NULL,
                                       0, &team) != 0 &&
              team == INVALID);
    }
    team = other = WORLD;
    CHECK(shmem_team_split_2d(WORLD, 0, NULL, 0, &team, NULL, 0, &other) != 0 && !team && !other);
    team = other = WORLD;
    CHECK(shmem_team_split_2d(INVALID, 1, NULL, 0, &team, NULL, 0, &other) != 0 && !team && !other);

    /* The world has a second PE, but this parent has not. Elsewhere the parent is invalid. */
    team = WORLD;
    CHECK(shmem_team_split_strided(alone, 0, 1, 2, NULL, 0, &team) != 0 && team == INVALID);
    shmem_team_destroy(alone);

    CHECK(shmem_team_my_pe(INVALID) == -1 && shmem_team_n_pes(INVALID) == -1);
    CHECK(shmem_team_translate_pe(INVALID, 0, WORLD) == -1 &&
          shmem_team_translate_pe(WORLD, 0, INVALID) == -1 && !shmem_team_ptr(INVALID, arena, 0));
    CHECK(shmem_team_get_config(INVALID, 0, NULL) != 0);
    CHECK(shmem_team_create_ctx(INVALID, 0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
    team = WORLD;
    CHECK(shmem_ctx_get_team(ctx, &team) != 0 && team == INVALID);
    shmem_ctx_fence(ctx);
    shmem_ctx_quiet(ctx);
    shmem_ctx_pe_quiet(ctx, &npes, 1);
    shmem_ctx_session_start(ctx, 0, NULL, 0);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_destroy(ctx);
}

static void test_config(void)
{
    const shmem_team_config_t asked = {.num_contexts = 5};
    shmem_team_config_t found = {-1};
    shmem_team_t row, column;

    CHECK(shmem_team_split_2d(WORLD, 2, &asked, SHMEM_TEAM_NUM_CONTEXTS, &row, &asked, 0,
                              &column) == 0);
    CHECK(shmem_team_get_config(row, 0, NULL) == 0);
    CHECK(shmem_team_get_config(row, 0, &found) == 0 && found.num_contexts == -1);
    CHECK(shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &found) == 0 &&
          found.num_contexts == 5);
    CHECK(shmem_team_get_config(column, SHMEM_TEAM_NUM_CONTEXTS, &found) == 0 &&
          found.num_contexts == 0);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
}

/* Every family numbers PEs as the context's team does. The team takes its context with it. */
static void test_contexts(void)
{
    const shmem_ctx_session_config_t session = {.total_ops = 9};
    const long mine[2] = {me, me},
               expected[] = {previous, previous, previous, previous, previous, 3};
    const int target = npes - 1 - next;
    long *words = (long *)arena, found = -1;
    shmem_team_t backwards = split(WORLD, npes - 1, -1, npes), team;
    shmem_ctx_t ctx;

    CHECK(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &team) == 0 && team == WORLD);
    CHECK(shmem_team_create_ctx(backwards, SHMEM_CTX_SERIALIZED | SHMEM_CTX_NOSTORE, &ctx) == 0);
    CHECK(shmem_ctx_get_team(ctx, &team) == 0 && team == backwards);
    clear_arena(sizeof expected);
    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &session, SHMEM_CTX_SESSION_TOTAL_OPS);
    shmem_ctx_session_start(ctx, 0, NULL, 0);
    shmem_ctx_long_p(ctx, &words[0], me, target);
    shmem_ctx_long_iput(ctx, &words[1], mine, 2, 1, 2, target);
    shmem_ctx_long_atomic_add(ctx, &words[2], me, target);
    shmem_ctx_long_put_signal_nbi(ctx, &words[4], mine, 1, (uint64_t *)&words[5], 1,
                                  SHMEM_SIGNAL_ADD, target);
    shmem_ctx_signal_add(ctx, (uint64_t *)&words[5], 2, target);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_pe_quiet(ctx, &target, 1);
    shmem_pe_quiet(NULL, 0);
    shmem_sync_all();
    CHECK(holds(words, expected, sizeof expected));
    shmem_ctx_long_atomic_fetch_nbi(ctx, &found, words, target);
    shmem_ctx_pe_quiet(ctx, &target, 1);
    CHECK(found == me && shmem_ctx_long_g(ctx, words, target) == me);
    shmem_team_destroy(backwards);
}

/* Twice, so that the second lot lies where the first did. */
static void test_many(void)
{
    enum { MANY = 4096 };
    static shmem_team_t teams[MANY];
    static shmem_ctx_t contexts[MANY];
    static int one = 1, sum;

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < MANY; i++) {
            teams[i] = split(WORLD, 0, 1, npes);
            CHECK(shmem_team_create_ctx(teams[i], 0, &contexts[i]) == 0);
        }
        for (int i = 0; i < MANY; i++) {
            sum = 0;
            CHECK(shmem_int_sum_reduce(teams[i], &sum, &one, 1) == 0 && sum == npes);
            CHECK(shmem_ctx_int_g(contexts[i], &one, next) == 1);
            shmem_team_destroy(teams[i]);
        }
    }
}

/* PE 0 alone runs out of room. All fail alike, and can go on. Finalizing frees what is left. */
static void test_running_out(void)
{
    shmem_team_t alone = split(WORLD, 0, 1, 1), team, last = INVALID;
    int made = 0;

    while (me == 0 && shmem_team_split_strided(alone, 0, 1, 1, NULL, 0, &team) == 0) {
        last = team;
        made++;
    }
    CHECK(me != 0 || made > 40000);
    CHECK(shmem_team_split_strided(WORLD, 0, 1, npes, NULL, 0, &team) != 0 && team == INVALID);
    if (me < 2 && npes > 1)
        CHECK(shmemx_team_create((int[]){1, 0}, 2, 0, NULL, 0, &team) != 0 && team == INVALID);
    shmem_team_destroy(last);
    check_members(split(WORLD, 0, 1, npes), 0, 1, npes);
}

static void test_shared(void)
{
    static int one = 1, sum;
    int member = 0;

    for (int pe = 0; pe < npes; pe++) {
        CHECK(pe != me || shmem_team_my_pe(SHMEM_TEAM_SHARED) == member);
        CHECK(shmem_team_translate_pe(WORLD, pe, SHMEM_TEAM_SHARED) ==
              (is_on_node(pe) ? member++ : -1));
    }
    CHECK(shmem_team_n_pes(SHMEM_TEAM_SHARED) == member);
    CHECK(shmem_int_sum_reduce(SHMEM_TEAM_SHARED, &sum, &one, 1) == 0 && sum == member);
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    test_shared();
    test_strided();
    test_2d();
    test_refusals();
    test_config();
    test_contexts();
    if (!is_static && space == SHMEMX_SPACE_HOST) {
        test_many();
        test_running_out();
    }
    return finish_job();
}
