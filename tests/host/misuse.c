/* Makes the mistake that its argument names, on every PE. misuse.sh checks what comes of it. */
#include "../support/check.h"

#include <halyard/device/layout.h>
#include <pthread.h>
#include <shmemx.h>
#include <string.h>
#include <unistd.h>

static long global[4];
static uint64_t signal_word;
static const char *mistake;

static bool is(const char *name)
{
    return strcmp(mistake, name) == 0;
}

static void *wait_for_ever(void *unused)
{
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_NE, 0);
    return unused;
}

/* The waiting thread sees the job end, and leaves at the same time as the one that ended it. */
static void fail_beside_a_waiter(void)
{
    pthread_t waiter;

    CHECK(pthread_create(&waiter, NULL, wait_for_ever, NULL) == 0);
    usleep(2000);
    shmem_long_p(global, 1, -1);
}

/* The heap has grown by one step of 2 MiB, which `block` begins. */
__attribute__((flatten)) static void cross_the_end_inline(long *block)
{
    shmem_putmem((char *)block + (2 << 20) - 15, global, 16, 0);
}

static void misuse_access(long *block)
{
    long local = 0;
    shmem_ctx_t ctx;

    if (is("pe_too_high"))
        shmem_long_p(block, 1, shmem_n_pes());
    if (is("pe_negative"))
        shmem_long_atomic_inc(global, -1);
    if (is("stack_dest"))
        shmem_long_put(&local, global, 1, 0);
    if (is("stack_source"))
        shmem_long_g(&local, 0);
    if (is("stack_signal"))
        shmem_putmem_signal(block, global, 8, (uint64_t *)&local, 1, SHMEM_SIGNAL_SET, 0);
    if (is("stack_wait"))
        shmem_long_wait_until(&local, SHMEM_CMP_EQ, 1);
    if (is("past_end"))
        shmem_long_get(global, block, (size_t)1 << 40, 0);
    if (is("just_past_end"))
        cross_the_end_inline(block);
    if (is("overflow"))
        shmem_long_put(block, global, ((size_t)1 << 61) + 1, 0);
    if (is("null_source"))
        shmem_putmem(block, NULL, 8, 0);
    if (is("null_result"))
        shmem_ctx_create(0, NULL);
    if (is("misaligned"))
        shmem_int_atomic_inc((int *)((char *)block + 2), 0);
    if (is("comparison"))
        shmem_long_test(block, 77, 0);
    if (is("signal_op"))
        shmem_putmem_signal(block, global, 8, &signal_word, 1, SHMEM_CMP_EQ, 0);
    if (is("dead_context")) {
        CHECK(shmem_ctx_create(0, &ctx) == 0);
        shmem_ctx_destroy(ctx);
        shmem_ctx_long_p(ctx, block, 1, 0);
    }
    if (is("beside_a_waiter"))
        fail_beside_a_waiter();
    if (is("stream_without_gpu"))
        shmemx_barrier_all_on_stream(NULL);
    if (is("old_layout"))
        halyard_register_device_code(HALYARD_LAYOUT_VERSION + 1, NULL, NULL);
}

static void misuse_arrays(long *block)
{
    static const long constant = 1;
    long local[2] = {0};

    if (is("const_dest"))
        shmem_long_p((long *)&constant, 1, 0);
    if (is("stride"))
        shmem_long_iput(block, local, 0, 1, 2, 0);
    if (is("block_stride"))
        shmem_long_ibget(local, block, 2, -3, 2, 2, 0);
    if (is("stride_past_end"))
        shmem_long_iput(block, local, (ptrdiff_t)1 << 61, 1, 2, 0);
    if (is("stack_ivars"))
        shmem_long_test_any(local, 2, NULL, SHMEM_CMP_EQ, 0);
    if (is("null_indices"))
        shmem_long_test_some(block, 2, NULL, NULL, SHMEM_CMP_EQ, 0);
    if (is("stack_lock"))
        shmem_set_lock(local);
    if (is("free_lock"))
        shmem_clear_lock(global);
    if (is("quiet_pe"))
        shmem_pe_quiet((int[]){0, 9}, 2);
}

static void misuse_teams(long *block)
{
    static long psync[SHMEM_SYNC_SIZE];
    const int me = shmem_my_pe();
    long local[SHMEM_SYNC_SIZE] = {0};
    shmem_team_t team;
    shmem_ctx_t ctx;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, is("other_split") ? me : 0, 1, 1, NULL, 0,
                                   &team) == 0);
    if (me == 0) {
        CHECK(shmem_team_create_ctx(team, 0, &ctx) == 0);
        if (is("team_pe"))
            shmem_ctx_long_p(ctx, block, 1, 1);
        shmem_team_destroy(team);
        if (is("dead_team"))
            shmem_team_sync(team);
        if (is("orphan_context"))
            shmem_ctx_quiet(ctx);
    }
    if (is("destroy_world"))
        shmem_team_destroy(SHMEM_TEAM_WORLD);
    if (is("config_mask"))
        shmem_team_get_config(SHMEM_TEAM_WORLD, 6, NULL);
    if (is("bad_split"))
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, 2, NULL, 0, &team) != 0);
    if (is("list_out_of_range"))
        CHECK(shmemx_team_create((int[]){-1, 2, 0, 1}, 4, 0, NULL, 0, &team) != 0);
    if (is("list_repeats"))
        CHECK(shmemx_team_create((int[]){1, 2, 0, 2}, 4, 0, NULL, 0, &team) != 0);
    if (is("not_listed"))
        CHECK((shmemx_team_create((int[]){2, 0}, 2, 0, NULL, 0, &team) != 0) == (me == 1));
    if (is("root"))
        shmem_long_broadcast(SHMEM_TEAM_WORLD, block, global, 1, 3);
    if (is("other_root"))
        shmem_long_broadcast(SHMEM_TEAM_WORLD, block, global, 1, me == 1);
    if (is("other_operation"))
        (me == 1 ? shmem_long_max_reduce : shmem_long_min_reduce)(SHMEM_TEAM_WORLD, block, global,
                                                                  1);
    if (is("overlap"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, block, block + 1, 7);
    if (is("bad_set"))
        shmem_barrier(0, 1, 3, psync);
    if (is("outside_set"))
        shmem_barrier(0, 1, 2, psync);
    if (is("stack_psync"))
        shmem_barrier(0, 0, 3, local);
    if (is("negative_count"))
        shmem_long_sum_to_all(block, global, -1, 0, 0, 3, global, psync);
}

static void misuse_buffers(long *block)
{
    const int me = shmem_my_pe();
    size_t counts[] = {1, 1, me == 1 ? 2 : 1}, received[3];
    long local[8] = {0};

    if (is("null_sum"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, NULL, local, 1);
    if (is("sum_past_end"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, block, block, (size_t)1 << 40);
    if (is("sum_overflows"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, local, local, SIZE_MAX);
    if (is("const_sum"))
        shmem_char_sum_reduce(SHMEM_TEAM_WORLD, (char *)"constant", (char *)local, 4);
    if (is("other_scatter"))
        (me == 1 ? shmemx_long_sum_reducescatter : shmem_long_sum_reduce)(SHMEM_TEAM_WORLD, block,
                                                                          local, 2);
    if (is("dest_too_small"))
        shmemx_alltoallv(SHMEM_TEAM_WORLD, block, 3, received, local, counts, sizeof(long));
    if (is("other_element"))
        shmemx_alltoallv(SHMEM_TEAM_WORLD, block, 8, received, local, counts, me == 1 ? 4 : 8);
    if (is("no_element"))
        shmemx_alltoallv(SHMEM_TEAM_WORLD, block, 8, received, local, counts, 0);
    if (is("null_counts"))
        shmemx_alltoallv(SHMEM_TEAM_WORLD, block, 8, received, local, NULL, 8);
    if (is("negative_counts"))
        shmemx_alltoallv(SHMEM_TEAM_WORLD, block, 8, received, local, (size_t[]){1, (size_t)-1, 1},
                         8);
}

static void misuse_collectives(long *block)
{
    const int me = shmem_my_pe();

    if (is("invalid_team"))
        shmem_team_sync(SHMEM_TEAM_INVALID);
    if (is("double_free")) {
        shmem_free(block);
        shmem_free(block);
    }
    if (is("free_inside"))
        shmem_free(block + 1);
    if (is("free_wild"))
        shmem_realloc(global, 8);
    if (is("other_block")) {
        long *second = shmem_malloc(8);

        shmem_free(me == 1 ? second : block);
    }
    if (is("alignment"))
        shmem_align(me == 1 ? 48 : 64, 8);
    if (is("space"))
        shmemx_space_malloc((shmemx_space_t)7, 8);
    if (is("other_size"))
        shmem_malloc(me == 1 ? 200 : 100);
    if (is("other_count"))
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, global, global, me == 1 ? 2 : 1);
    if (is("other_call"))
        me == 1 ? shmem_free(block) : shmem_barrier_all();
    if (is("no_gpu")) {
        CHECK(!shmemx_space_available(SHMEMX_SPACE_DEVICE) &&
              !shmemx_space_available(SHMEMX_SPACE_PINNED));
        CHECK(shmemx_space_malloc(SHMEMX_SPACE_DEVICE, 8) == NULL && shmem_malloc(8) != NULL);
    }
    if (is("four_mebibytes"))
        CHECK(shmem_malloc(4 << 20) == NULL && shmem_malloc((3 << 20) - 64) != NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    mistake = argv[1];
    if (is("before_init"))
        shmem_long_p(global, 1, 0);
    if (strncmp(mistake, "attr_", strlen("attr_")) == 0)
        shmemx_init_attr(
            &(shmemx_init_attr_t){.size = is("attr_size") ? 0 : sizeof(shmemx_init_attr_t),
                                  .pe = is("attr_pe"),
                                  .npes = 1});
    shmem_init();

    long *block = shmem_malloc(64);
    misuse_access(block);
    misuse_arrays(block);
    misuse_teams(block);
    misuse_buffers(block);
    misuse_collectives(block);
    shmem_finalize();
    if (is("after_finalize"))
        shmem_barrier_all();
    return 0;
}
