/*
 * Every collective, started and polled as the proxy does for a kernel's host fallback. Several are
 * outstanding at once, and odd PEs start them in the opposite order.
 */
#include "coll/gpu/host_fallback.h"
#include "coll/gpu/host_rounds.h"
#include "diag/wait.h"
#include "kernels/staging.h"
#include "rma/task.h"

#include "../support/job.h"

enum { TEAMS = 2, AT_ONCE = TEAMS * HALYARD_CHANNELS, PART_BYTES = ARENA_BYTES / AT_ONCE / 2 };
enum { BARRIER, BROADCAST, COLLECT, FCOLLECT, ALLTOALL, SUM, INSCAN, KINDS };

typedef struct {
    hy_team_t *team;
    hy_task_t *task;
    halyard_fallback_t what;
    int kind;
    size_t count;
    uint32_t *dest, *source;
} work_t;

static const char *const call = "the test";
static hy_task_pool_t pool;

static uint32_t term(const work_t *work, int member, size_t i)
{
    return (uint32_t)(1000003 * (size_t)member + 7 * i + work->count + (size_t)work->kind);
}

static size_t share_of(const work_t *work, int member)
{
    return work->kind == COLLECT && member % 2 ? work->count / 2 : work->count;
}

static void run(void *argument)
{
    const work_t *work = argument;

    hy_coll_host_fallback(call, work->team, &work->what);
}

static void start(work_t *work)
{
    static const int patterns[KINDS] = {
        [BARRIER] = HALYARD_BARRIER,   [BROADCAST] = HALYARD_BROADCAST, [COLLECT] = HALYARD_COLLECT,
        [FCOLLECT] = HALYARD_FCOLLECT, [ALLTOALL] = HALYARD_ALLTOALL,   [SUM] = HALYARD_REDUCE,
        [INSCAN] = HALYARD_REDUCE};
    const halyard_strides_t chunk = {share_of(work, work->team->me), 4, 4, 4};

    for (size_t i = 0; i < work->count * (size_t)npes; i++)
        work->source[i] = term(work, work->team->me, i);
    work->what =
        (halyard_fallback_t){.reduction = work->kind == INSCAN ? HALYARD_SUM_INSCAN : HALYARD_SUM,
                             .element = HALYARD_ELEMENT(uint32_t),
                             .task = halyard_collective(patterns[work->kind], work->dest,
                                                        work->source, chunk, npes - 1)};
    work->task = hy_task_start(call, &pool, work->team, run, work);
}

static void check(const work_t *work)
{
    const int own = work->team->me;
    const uint32_t *next_result = work->dest;

    for (size_t i = 0; i < work->count; i++) {
        uint32_t sum = 0;

        for (int member = 0; member <= (work->kind == INSCAN ? own : npes - 1); member++)
            sum += term(work, member, i);
        CHECK(work->kind < SUM || work->dest[i] == sum);
        CHECK(work->kind != BROADCAST || work->dest[i] == term(work, npes - 1, i));
    }
    for (int member = 0; work->kind >= COLLECT && work->kind <= ALLTOALL && member < npes; member++)
        for (size_t i = 0; i < share_of(work, member); i++)
            CHECK(*next_result++ ==
                  term(work, member, work->kind == ALLTOALL ? (size_t)own * work->count + i : i));
}

static void poll_until_done(work_t *works, int count)
{
    int left = count;

    for (hy_wait_t wait = {0}; left > 0; hy_wait_step(&wait)) {
        for (work_t *work = works; work < works + count; work++) {
            if (work->task && hy_task_poll(work->task) == HY_FIBER_DONE) {
                work->task = NULL;
                left--;
                check(work);
            }
        }
    }
}

/* PE 0 polls while the others have not started, and only then lets them. */
static void test_polls_return(work_t *work)
{
    work->count = 1;
    for (work->kind = 0; work->kind < KINDS; work->kind++) {
        start(work);
        for (int i = 0; i < 10 && me == 0 && npes > 1; i++)
            CHECK(hy_task_poll(work->task) != HY_FIBER_DONE);
        shmem_barrier_all();
        poll_until_done(work, 1);
    }
}

static void test_many_at_once(work_t works[AT_ONCE])
{
    const size_t counts[] = {0, 1, 5, 100, 3001, PART_BYTES / 4 / (size_t)npes};

    for (int n = 0; n < KINDS * (int)COUNT(counts); n++) {
        for (int i = 0; i < AT_ONCE; i++) {
            const int index = me % 2 ? AT_ONCE - 1 - i : i;

            /* The cases rotate, so that each runs beside different ones. */
            if (index % 2 == 0 || n % 3 == 0 || counts[n / KINDS] < 1000) {
                works[index].kind = (n + index) % KINDS;
                works[index].count = counts[n / KINDS];
            } else {
                works[index].kind = BARRIER;
            }
            start(&works[index]);
        }
        poll_until_done(works, AT_ONCE);
    }
}

static void run_to_the_end(work_t *work)
{
    work->task = hy_task_start(call, &pool, work->team, run, work);
    for (hy_wait_t wait = {0}; hy_task_poll(work->task) != HY_FIBER_DONE;)
        hy_wait_step(&wait);
}

/* A stream's reduction in two levels: a piece for the whole team, and one for each rail. */
static void test_pieces(work_t *work, hy_team_t *team)
{
    enum { ELEMENTS = 5000 };
    const int run_size = hy_team_run_size(team), per_node = number_in("HALYARD_PES_PER_NODE");
    uint32_t piece[ELEMENTS];

    CHECK(run_size == (per_node > 0 && npes > per_node && npes % per_node == 0 ? per_node : 0));
    for (int is_on_rail = 0; is_on_rail <= (run_size > 0); is_on_rail++) {
        const int step = is_on_rail ? run_size : 1;

        for (size_t i = 0; i < ELEMENTS; i++)
            piece[i] = term(work, me, i);
        work->what =
            (halyard_fallback_t){.reduction = HALYARD_SUM,
                                 .element = HALYARD_ELEMENT(uint32_t),
                                 .task = halyard_collective(HALYARD_REDUCE, piece, piece,
                                                            halyard_contiguous(sizeof piece), 0),
                                 .piece.flags = HY_ONLY_COMPARES};
        work->team = is_on_rail ? hy_team_of_rail(call, team) : work->team;
        run_to_the_end(work);
        work->what.piece.flags = 0;
        run_to_the_end(work);
        for (size_t i = 0; i < ELEMENTS; i++) {
            for (int pe = me % step; pe < npes; pe += step)
                piece[i] -= term(work, pe, i);
            CHECK(piece[i] == 0);
        }
    }
}

/* The first and the last member exchange a share of several rounds, and some pairs nothing. */
static size_t count_between(const work_t *work, int from, int to)
{
    if (work->kind == COLLECT)
        to = 0;
    return from == npes - 1 && to == 0 ? work->count : (size_t)((from + 2 * to) % 3 * 1001);
}

/* A stream's collect or alltoallv, whose arrays the CPU copies itself. */
static void test_rounds(work_t *work)
{
    const bool is_collect = work->kind == COLLECT;
    const size_t room = work->count + (size_t)npes * 2002 + 1;
    size_t *counts = calloc((size_t)npes, sizeof *counts), sent = 0;
    uint32_t *source = calloc(2 * room, sizeof *source), *dest = source + room;
    const size_t bytes = hy_host_rounds_bytes(npes);
    void *mailbox = aligned_alloc(_Alignof(hy_mailbox_t), bytes);

    CHECK(counts && source && mailbox);
    for (int to = 0; to < (is_collect ? 1 : npes); to++) {
        counts[to] = count_between(work, me, to);
        for (size_t i = 0; i < counts[to]; i++)
            source[sent++] = term(work, me * npes + to, i);
    }
    work->what = (halyard_fallback_t){
        .task = halyard_collective(is_collect ? HALYARD_COLLECT : HALYARD_ALLTOALLV, dest, source,
                                   halyard_contiguous((is_collect ? sent : 1) * sizeof *dest), 0),
        .counts = {counts, counts, room},
        .piece.mailbox = memset(mailbox, 0, bytes)};
    run_to_the_end(work);
    for (int from = 0; from < npes; from++) {
        CHECK(is_collect || counts[from] == count_between(work, from, me));
        for (size_t i = 0; i < count_between(work, from, me); i++)
            CHECK(*dest++ == term(work, from * npes + (is_collect ? 0 : me), i));
    }
    CHECK(*dest == 0);
    free(mailbox);
    free(source);
    free(counts);
}

int main(int argc, char **argv)
{
    work_t works[AT_ONCE];

    start_job(argc, argv);

    shmem_team_t teams[TEAMS] = {SHMEM_TEAM_WORLD, create_listed_team()};
    for (int i = 0; i < AT_ONCE; i++)
        works[i] = (work_t){.team = hy_team_of_channel(call, hy_team_of(call, teams[i % TEAMS]),
                                                       (halyard_channel_id_t)(i / TEAMS)),
                            .dest = (uint32_t *)(arena + 2 * (size_t)i * PART_BYTES),
                            .source = (uint32_t *)(arena + (2 * (size_t)i + 1) * PART_BYTES)};
    test_polls_return(works);
    test_many_at_once(works);
    for (size_t count = 0; count < 2000000; count = count * 1200 + 1500) {
        test_rounds(&(work_t){.team = works[2].team, .kind = COLLECT, .count = count});
        test_rounds(&(work_t){.team = works[2].team, .kind = ALLTOALL, .count = count});
    }
    test_pieces(&(work_t){.team = works[2].team}, &hy_world);
    hy_task_pool_clear(call, &pool);
    shmem_team_destroy(teams[1]);
    return finish_job();
}
