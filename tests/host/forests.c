/* Star forests, driven by the CPU. */
#include "../support/forests.h"
#include "../support/job.h"

_Static_assert((int)FOREST_ARENA_BYTES <= (int)ARENA_BYTES, "a batch must fit the arena");

static uint64_t first_batch;

static void run_batches(shmem_team_t team, char *memory, uint64_t first, uint64_t count)
{
    for (uint64_t number = first; number < first + count; number++) {
        batch_t *batch = start_batch(team, space, memory, first_batch + number);

        run_batch(batch, NULL);
        run_batch(batch, NULL);
        finish_batch(batch, 2);
    }
}

static shmem_team_t split(int start, int stride, int size)
{
    shmem_team_t team;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, NULL, 0, &team) == 0);
    return team;
}

/* The PEs' buffers have different gaps when the world's forests are made. */
static void test_teams(void)
{
    shmem_team_t evens = split(0, 2, (npes + 1) / 2), backwards = split(npes - 1, -1, npes);
    batch_t *lasting = me % 2 == 0 ? start_batch(evens, space, arena, first_batch + 7) : NULL;
    char *more = shmemx_space_malloc(space, FOREST_ARENA_BYTES);

    CHECK(more != NULL);
    shmem_team_destroy(evens);
    run_batches(backwards, more, 100, 4);
    if (lasting) {
        run_batch(lasting, NULL);
        finish_batch(lasting, 1);
    }
    shmem_team_destroy(backwards);

    shmem_team_t listed = create_listed_team();
    run_batches(listed, more, 200, 2);
    shmem_team_destroy(listed);
    shmem_free(more);
}

typedef struct {
    shmem_team_t team;
    char *memory;
} worker_t;

static void *work(void *argument)
{
    const worker_t *worker = argument;

    run_batches(worker->team, worker->memory, 200, 3);
    return NULL;
}

static void test_threads(void)
{
    worker_t other = {split(0, 1, npes), shmemx_space_malloc(space, FOREST_ARENA_BYTES)};
    pthread_t thread;

    CHECK(other.memory != NULL && pthread_create(&thread, NULL, work, &other) == 0);
    run_batches(SHMEM_TEAM_WORLD, arena, 300, 3);
    CHECK(pthread_join(thread, NULL) == 0);
    shmem_team_destroy(other.team);
    shmem_free(other.memory);
}

/* Each PE but the first has one leaf, on the first's one root. */
static shmemx_sf_t make_star(void)
{
    const shmemx_sf_root_t root = {0, 0};
    shmemx_sf_t sf;

    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, me == 0, me > 0, NULL, &root, sizeof(int64_t), space,
                           &sf) == 0);
    return sf;
}

/* Nothing but the credit holds this sender back. It even destroys the forest first. */
static void test_slow_receiver(void)
{
    shmemx_sf_t sf = make_star();

    for (int64_t round = 1; round <= 40; round++) {
        if (me == 0)
            copy(arena, &round, sizeof round);
        else if (round % 10 == 0)
            usleep(3000);
        CHECK(shmemx_sf_bcast_begin(sf, SHMEMX_TYPE_INT64, 1, arena, arena, SHMEMX_OP_REPLACE) ==
              0);
        CHECK(shmemx_sf_end(sf) == 0);
        CHECK(holds(arena, &round, sizeof round));
    }
    shmemx_sf_destroy(sf);
}

/* The root is set only after the begin. The forest is left to shmem_finalize. */
static void test_half_wide_sums(void)
{
    static const uint16_t one_and_two[2][2] = {{0x3c00, 0x4000}, {0x3f80, 0x4000}};
    const shmemx_sf_root_t root = {next, 0};
    shmemx_sf_t sf;

    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, 1, 1, NULL, &root, 2, space, &sf) == 0);
    for (int i = 0; i < 2; i++) {
        copy(arena, &one_and_two[i][0], 2);
        CHECK(shmemx_sf_reduce_begin(sf, i == 0 ? SHMEMX_TYPE_HALF : SHMEMX_TYPE_BFLOAT16, 1, arena,
                                     arena + 2, SHMEMX_OP_SUM) == 0);
        copy(arena + 2, &one_and_two[i][0], 2);
        CHECK(shmemx_sf_end(sf) == 0);
        CHECK(holds(arena + 2, &one_and_two[i][1], 2));
    }
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    first_batch = 1000 * (uint64_t)number_in("TEST_SEED");
    run_batches(SHMEM_TEAM_WORLD, arena, 0, 28);
    test_teams();
    test_slow_receiver();
    test_half_wide_sums();
    test_threads();
    return finish_job();
}
