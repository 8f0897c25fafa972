/* Teams from shmemx_team_create, which only their members make. */
#include "../support/job.h"

enum { MOST_PES = 64, THREADS = 3, ROUNDS = 20 };

typedef struct {
    int pes[MOST_PES], size, rank; /* The rank is -1 if this PE is no member. */
} list_t;

/* Every PE draws the same. One list in three has all PEs. */
static list_t draw_list(unsigned seed)
{
    list_t list = {.rank = -1};

    for (int pe = 0; pe < npes; pe++) {
        const int other = rand_r(&seed) % (pe + 1);

        list.pes[pe] = list.pes[other];
        list.pes[other] = pe;
    }
    list.size = npes - rand_r(&seed) % (npes < 3 ? npes : 3);
    for (int member = 0; member < list.size; member++)
        list.rank = list.pes[member] == me ? member : list.rank;
    return list;
}

static shmem_team_t create(const list_t *list, uint64_t tag)
{
    shmem_team_t team = SHMEM_TEAM_INVALID;

    CHECK(shmemx_team_create(list->pes, list->size, tag, NULL, 0, &team) == 0);
    return team;
}

static void check_numbering(shmem_team_t team, const list_t *list)
{
    int members = 0;

    CHECK(shmem_team_my_pe(team) == list->rank && shmem_team_n_pes(team) == list->size);
    for (int pe = 0; pe < npes; pe++) {
        const int member = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team);

        CHECK(member < 0 || list->pes[member] == pe);
        CHECK(member < 0 || shmem_team_translate_pe(team, member, SHMEM_TEAM_WORLD) == pe);
        members += member >= 0;
    }
    CHECK(members == list->size);
    CHECK(shmem_team_translate_pe(team, list->size, SHMEM_TEAM_WORLD) == -1);
}

static void check_context(shmem_team_t team, const list_t *list)
{
    const int sender = list->pes[(list->rank + list->size - 1) % list->size];
    shmem_ctx_t ctx;

    CHECK(shmem_team_create_ctx(team, 0, &ctx) == 0 && shmem_team_sync(team) == 0);
    shmem_ctx_int_p(ctx, (int *)arena, me, (list->rank + 1) % list->size);
    shmem_ctx_destroy(ctx);
    CHECK(shmem_team_sync(team) == 0 && holds(arena, &sender, sizeof sender));
    CHECK(shmem_team_sync(team) == 0);
}

/* Element i of a PE's source. */
static long term(int pe, size_t i)
{
    return SAMPLE(long, pe, 1024 * (long)i);
}

static void check_collectives(shmem_team_t team, const list_t *list, size_t count)
{
    const size_t all = count * (size_t)list->size, rank = (size_t)list->rank;
    long *source = (long *)arena, *dest = source + all, *expected = calloc(all, sizeof *expected);

    CHECK(expected != NULL);
    for (size_t i = 0; i < all; i++)
        expected[i] = term(me, i);
    copy(source, expected, all * sizeof *source);

    for (size_t i = 0; i < all; i++)
        expected[i] = term(list->pes[i / count], i % count);
    CHECK(shmem_team_sync(team) == 0 && shmem_long_fcollect(team, dest, source, count) == 0);
    CHECK(holds(dest, expected, all * sizeof *dest));

    for (size_t i = 0; i < all; i++)
        expected[i] = term(list->pes[i / count], rank * count + i % count);
    CHECK(shmem_team_sync(team) == 0 && shmem_long_alltoall(team, dest, source, count) == 0);
    CHECK(holds(dest, expected, all * sizeof *dest));

    for (size_t i = 0; i < count; i++)
        expected[i] = term(list->pes[list->size / 2], i);
    CHECK(shmem_team_sync(team) == 0);
    CHECK(shmem_long_broadcast(team, dest, source, count, list->size / 2) == 0);
    CHECK(holds(dest, expected, count * sizeof *dest));

    /* A scan shows the members' order, which a sum would not. */
    memset(expected, 0, count * sizeof *expected);
    for (size_t i = 0; i < count * (rank + 1); i++)
        expected[i % count] += term(list->pes[i / count], i % count);
    CHECK(shmem_team_sync(team) == 0 && shmem_long_sum_inscan(team, dest, source, count) == 0);
    CHECK(holds(dest, expected, count * sizeof *dest));

    for (size_t i = count * (rank + 1); i < all; i++)
        expected[i % count] += term(list->pes[i / count], i % count);
    CHECK(shmem_team_sync(team) == 0 && shmem_long_sum_reduce(team, dest, source, count) == 0);
    CHECK(holds(dest, expected, count * sizeof *dest) && shmem_team_sync(team) == 0);
    free(expected);
}

static void check_split(shmem_team_t parent, const list_t *list)
{
    list_t reversed = {.size = list->size, .rank = list->size - 1 - list->rank};
    shmem_team_t team;

    for (int member = 0; member < list->size; member++)
        reversed.pes[member] = list->pes[list->size - 1 - member];
    CHECK(shmem_team_split_strided(parent, list->size - 1, -1, list->size, NULL, 0, &team) == 0);
    check_numbering(team, &reversed);
    check_collectives(team, &reversed, 3);
    shmem_team_destroy(team);
}

/* The other PEs wait in a barrier of the world meanwhile, and so cannot help. */
static void test_lists(void)
{
    for (unsigned seed = 0; seed < 4; seed++) {
        const list_t list = draw_list(seed);

        if (list.rank >= 0) {
            shmem_team_t team = create(&list, 7);

            check_numbering(team, &list);
            check_context(team, &list);
            check_collectives(team, &list, 1);
            check_collectives(team, &list, 5003);
            check_split(team, &list);
            shmem_team_destroy(team);
        }
        shmem_barrier_all();
    }
}

static list_t common_list;
static shmem_team_t earlier_teams[THREADS];

static void *create_again_and_again(void *argument)
{
    static long terms[THREADS], sums[THREADS];
    const size_t thread = (size_t)argument;

    for (long round = 0; round < ROUNDS; round++) {
        shmem_team_t team = create(&common_list, thread);

        terms[thread] = round * THREADS + (long)thread;
        CHECK(shmem_long_sum_reduce(round % 2 ? team : earlier_teams[thread], &sums[thread],
                                    &terms[thread], 1) == 0);
        CHECK(sums[thread] == terms[thread] * common_list.size);
        shmem_team_destroy(team);
    }
    return NULL;
}

/* Teams that were made one after another with one tag must not get each other's messages either. */
static void test_threads(void)
{
    pthread_t threads[THREADS];

    common_list = draw_list(11);
    if (common_list.rank < 0)
        return;
    for (size_t i = 0; i < THREADS; i++)
        earlier_teams[i] = create(&common_list, 0);
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, create_again_and_again, (void *)i) == 0);
    for (size_t i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        shmem_team_destroy(earlier_teams[i]);
    }
}

static void test_config(void)
{
    shmem_team_config_t config = {.num_contexts = 3};
    shmem_team_t team;

    CHECK(shmemx_team_create(&me, 1, 0, &config, SHMEM_TEAM_NUM_CONTEXTS, &team) == 0);
    config.num_contexts = 0;
    CHECK(shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config) == 0);
    CHECK(config.num_contexts == 3);
    shmem_team_destroy(team);
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    CHECK(npes <= MOST_PES);
    test_lists();
    test_config();
    test_threads();
    return finish_job();
}
