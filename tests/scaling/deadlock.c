/* Graphs beside waits that cannot end, and beside waits that only a graph can end. */
#include "../support/graphs.h"

static uint64_t word;

static int take_long(const uint64_t *args, uint64_t *result)
{
    (void)args;
    *result = 1;
    return usleep(800000);
}

/* PE 1 exits at once. PE 0 waits for a word that its own graph sets, or that nobody does. */
int main(int argc, char **argv)
{
    CHECK(argc == 2);
    shmem_init();

    const bool is_sound = strcmp(argv[1], "sound") == 0;
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_HOST, 0);
    if (strcmp(argv[1], "teams") == 0) {
        shmem_team_t team;

        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &team) == 0);
        run(g, NULL);
        return shmem_team_sync(shmem_my_pe() == 0 ? team : SHMEM_TEAM_WORLD);
    }
    if (shmem_my_pe() == 1)
        return 0;

    /* Nobody asks for the launch's end, so the library must notice it alone. */
    shmemx_graph_atomic(g, shmemx_graph_call(g, NOW, take_long, 0, NULL), SHMEMX_OP_REPLACE,
                        V(&word), V(is_sound), V(0));
    launch(g, NULL);
    shmem_uint64_wait_until(&word, SHMEM_CMP_EQ, 1);

    /* The stale wait record must not count against the job now. */
    CHECK(usleep(400000) == 0);
    return 0;
}
