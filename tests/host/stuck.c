/* Jobs that hang, or seem to, in the way that the argument names. stuck.sh checks what is said. */
#include "../support/leaving.h"

#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { LONGER_THAN_DETECTION_US = 1500000, LONGER_THAN_RECORDING_US = 300000 };

static const char *way;
static int me, last;
static long flag, lock, flags[3], psync[SHMEM_SYNC_SIZE];

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void compute_for_ever(void)
{
    for (;;)
        pause();
}

static shmem_team_t copy_of_world(void)
{
    shmem_team_t team;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, last + 1, NULL, 0, &team) == 0);
    return team;
}

static shmem_team_t create_team(const int pes[3])
{
    shmem_team_t team;

    CHECK(shmemx_team_create(pes, 3, 0, NULL, 0, &team) == 0);
    return team;
}

static shmemx_sf_t forest_to_next(void)
{
    const shmemx_sf_root_t root = {(me + 1) % (last + 1), 0};
    shmemx_sf_t sf;

    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, 1, 1, NULL, &root, 8, SHMEMX_SPACE_HOST, &sf) == 0);
    return sf;
}

static void exchange(shmemx_sf_t sf, bool reduces)
{
    long root = 0, leaf = 0;

    CHECK((reduces ? shmemx_sf_reduce_begin(sf, SHMEMX_TYPE_INT64, 1, &leaf, &root, SHMEMX_OP_SUM)
                   : shmemx_sf_bcast_begin(sf, SHMEMX_TYPE_INT64, 1, &root, &leaf,
                                           SHMEMX_OP_REPLACE)) == 0);
    CHECK(shmemx_sf_end(sf) == 0);
}

/* Of 12 PEs. */
static void wait_in_every_way(void)
{
    int *word = shmem_calloc(2, sizeof *word);

    if (me == 4)
        shmem_set_lock(&lock);
    word[1] = -3;
    shmem_barrier_all();
    if (me == 0)
        printf("ready %ld\nunfinished", (long)getpid());
    if (me == 1 || me == 2)
        shmem_int_wait_until(&word[1], SHMEM_CMP_GE, 7);
    if (me == 3)
        shmem_set_lock(&lock);
    if (me == 4)
        compute_for_ever();
    while (me == 5 && !shmem_long_test(&flag, SHMEM_CMP_EQ, 1))
        continue;
    if (me == 6)
        shmem_long_wait_until_any(flags, 3, (int[]){1, 0, 0}, SHMEM_CMP_NE, 0);
    if (me == 7)
        shmem_barrier(1, 1, 4, psync);
    shmem_barrier_all();
}

static void wait_in_a_graph(void)
{
    static uint64_t signal_word;
    shmemx_graph_t graph;

    CHECK(shmemx_graph_create(SHMEM_TEAM_WORLD, SHMEMX_SPACE_HOST, 0, &graph) == 0);
    shmemx_graph_sync(graph, me < last ? SHMEMX_NOW
                                       : shmemx_graph_wait_until(graph, SHMEMX_NOW,
                                                                 SHMEMX_VAL(&signal_word),
                                                                 SHMEM_CMP_EQ, SHMEMX_VAL(9)));
    CHECK(shmemx_graph_launch(graph, NULL) == 0);
    if (me == 0)
        compute_for_ever();
    shmemx_graph_wait(graph, SHMEMX_ALL, NULL);
}

/* The last PE leaves. */
static void desert(void)
{
    shmem_team_t team = is("deserts_listed_team") ? create_team((int[]){1, 0, 2}) : copy_of_world();
    shmemx_sf_t sf = forest_to_next();

    if (me == last)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me == last) {
        print_time();
        exit(EXIT_SUCCESS);
    }
    if (me == 1 && strstr(way, "beside_work"))
        compute_for_ever();
    if (is("deserts_lock"))
        shmem_set_lock(&lock);
    if (is("deserts_team") || is("deserts_team_beside_work"))
        shmem_team_sync(team);
    if (is("deserts_barrier") || is("deserts_barrier_beside_work"))
        shmem_barrier_all();
    if (is("deserts_active_set"))
        shmem_barrier(0, 0, last + 1, psync);
    if (is("deserts_forest"))
        exchange(sf, false);
    if (is("deserts_listed_team"))
        shmem_team_sync(team);
    if (is("deserts_creation"))
        (void)create_team((int[]){1, 0, 2});
    shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
}

static void *release_later(void *unused)
{
    usleep(LONGER_THAN_DETECTION_US);
    shmem_long_atomic_set(&flag, 1, 0);
    return unused;
}

/* The last PE leaves, but nobody needs it. */
static void leave_early(void)
{
    pthread_t thread;

    if (me == last)
        exit(EXIT_SUCCESS);
    if (me == 1 && !is("early_with_a_thread"))
        release_later(NULL);
    if (me == 0 && is("early_with_a_thread"))
        CHECK(pthread_create(&thread, NULL, release_later, NULL) == 0 &&
              pthread_detach(thread) == 0);
    if (me == 0)
        shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);

    /* Meanwhile the wait record remains, and the thread that ended it is gone. */
    usleep(LONGER_THAN_RECORDING_US);
}

static void *sync_later(void *team)
{
    usleep(LONGER_THAN_DETECTION_US);
    shmem_team_sync(team);
    return NULL;
}

static void cross_teams(void)
{
    shmem_team_t team = copy_of_world();
    const bool has_thread = me == 0 && is("crossed_with_a_thread");
    pthread_t thread;

    if (has_thread)
        CHECK(pthread_create(&thread, NULL, sync_later, team) == 0);
    if (me > 0) {
        shmem_team_sync(team);
        usleep(LONGER_THAN_RECORDING_US);
    }
    shmem_barrier_all();
    if (has_thread)
        CHECK(pthread_join(thread, NULL) == 0);
}

/* Of 5 PEs. No wait is long, and PE 0 never has to wait at all. */
static void go_on_for_ever(void)
{
    shmem_team_t alone;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &alone) == 0);
    for (long round = 1;; round++) {
        if (me == 0) {
            shmem_team_sync(alone);
        } else if (me <= 2) {
            shmem_barrier(1, 0, 2, psync);
        } else {
            if (me == 3)
                shmem_long_wait_until(&flag, SHMEM_CMP_GE, round);
            usleep(2000);
            shmem_long_p(&flag, round, me == 3 ? 4 : 3);
            if (me == 4)
                shmem_long_wait_until(&flag, SHMEM_CMP_GE, round);
        }
        if (me < 2)
            usleep(1000);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    way = argv[1];
    if (is("early_after_start_pes"))
        start_pes(0);
    else
        shmem_init();
    me = shmem_my_pe();
    last = shmem_n_pes() - 1;
    if (is("every_way"))
        wait_in_every_way();
    if (is("slow"))
        go_on_for_ever();
    if (is("graph"))
        wait_in_a_graph();
    if (is("stopped") && me == last)
        CHECK(raise(SIGSTOP) == 0);
    if (strstr(way, "deserts"))
        desert();
    if (strstr(way, "early"))
        leave_early();
    if (strstr(way, "crossed"))
        cross_teams();
    if (is("other_list"))
        (void)create_team(me == 0 ? (int[]){1, 0, 2} : (int[]){2, 0, 1});
    if (is("other_exchange"))
        exchange(forest_to_next(), me == 1);
    if (!is("early_after_start_pes"))
        shmem_finalize();
    return EXIT_SUCCESS;
}
