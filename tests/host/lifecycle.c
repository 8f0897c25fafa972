/* Nested and repeated initialization, with nothing left over. */
#include "../support/job.h"
#include "../support/resources.h"

static shmem_ctx_t constant_in_an_initializer = SHMEM_CTX_DEFAULT;

static bool is_initialized(void)
{
    int answer = -1;

    shmem_query_initialized(&answer);
    return answer;
}

/* Leaves a block, teams, an active set and contexts for finalize to free. */
static void leave_things_behind(void)
{
    static long psync[SHMEM_SYNC_SIZE];
    shmem_team_t row, column;
    shmem_ctx_t ctx;

    CHECK(shmem_malloc(100) != NULL);
    for (int i = 0; i < 50; i++) {
        CHECK(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column) == 0);
        CHECK(shmem_team_create_ctx(row, 0, &ctx) == 0);
    }
    shmem_barrier(0, 0, npes, psync);
}

static void run_once(int argc, char **argv)
{
    int provided = -1;

    start_job(argc, argv);
    CHECK(shmem_init_thread(SHMEM_THREAD_FUNNELED, &provided) == 0 &&
          provided == SHMEM_THREAD_MULTIPLE);
    shmem_ctx_int_p(constant_in_an_initializer, (int *)arena, me + 1, next);
    shmem_finalize();
    CHECK(is_initialized() && holds(arena, &(int){previous + 1}, sizeof(int)));
    leave_things_behind();
    finish_job();
    CHECK(!is_initialized());
}

int main(int argc, char **argv)
{
    char name[SHMEM_MAX_NAME_LEN];
    int major, minor;

    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    CHECK(major == 1 && minor == 6 && strcmp(name, "Halyard") == 0 && !is_initialized());

    run_once(argc, argv);

    const resources_t before = count_resources();
    for (int i = 0; i < 3; i++)
        run_once(argc, argv);

    const resources_t after = count_resources();
    CHECK(after.descriptors == before.descriptors && after.mappings == before.mappings);
    return 0;
}
