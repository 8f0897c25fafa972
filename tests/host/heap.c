/* Allocation in one space: symmetry, growth, alignment, zeroing, resizing and running out. */
#include "../support/job.h"

#define MIB ((size_t)1 << 20)

/* Both ends of the block reach the same block on the next PE. */
static void check_symmetric(char *block, size_t bytes)
{
    const char mine = (char)(me + 1), theirs = (char)(previous + 1);

    CHECK(block != NULL && shmem_addr_accessible(block + bytes - 1, next));
    shmem_char_p(block, mine, next);
    shmem_char_p(block + bytes - 1, mine, next);
    shmem_barrier_all();
    CHECK(holds(block, &theirs, 1) && holds(block + bytes - 1, &theirs, 1));
}

static void test_growth(void)
{
    char *blocks[8], *data = malloc(48 * MIB);

    CHECK(data != NULL);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        blocks[i] = shmemx_space_malloc(space, (size_t)3 << 3 * i);
        check_symmetric(blocks[i], (size_t)3 << 3 * i);
    }

    /* The heap grows under this block, so one transfer crosses that edge. */
    char *large = shmemx_space_malloc(space, 48 * MIB);
    CHECK(large != NULL);
    memset(data, me + 1, 48 * MIB);
    shmem_putmem(large, data, 48 * MIB, next);
    shmem_barrier_all();
    memset(data, previous + 1, 48 * MIB);
    CHECK(holds(large, data, 48 * MIB));
    shmem_free(large);
    for (size_t i = 0; i < COUNT(blocks); i++)
        shmem_free(blocks[i]);
    free(data);
}

static void test_alignment(void)
{
    for (size_t alignment = 8; alignment <= 8 * MIB; alignment *= 32) {
        char *block = shmemx_space_align(space, alignment, 100);

        CHECK((uintptr_t)block % alignment == 0 && (uintptr_t)block % _Alignof(max_align_t) == 0);
        check_symmetric(block, 100);
        shmem_free(block);
    }
}

static void test_reuse_is_zeroed(void)
{
    static const char zeros[5000];
    char *dirty = shmemx_space_malloc(space, sizeof zeros);

    check_symmetric(dirty, sizeof zeros);
    shmem_free(dirty);

    char *clean = shmemx_space_calloc(space, 5, sizeof zeros / 5);
    CHECK(clean == dirty && holds(clean, zeros, sizeof zeros));
    shmem_free(clean);
}

static void test_resize(void)
{
    static const size_t sizes[] = {300, 100000, 64, 70 * MIB, 128};
    const long mark = 1000 + me;
    char *block = shmemx_space_malloc(space, 64), *obstacle = shmemx_space_malloc(space, 64);

    copy(block + 8, &mark, sizeof mark);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        block = shmem_realloc(block, sizes[i]);
        check_symmetric(block, sizes[i]);
        CHECK(holds(block + 8, &mark, sizeof mark));
        CHECK((shmemx_device_ptr(block, next) != NULL) ==
              (space == SHMEMX_SPACE_DEVICE ? maps_gpu_of(next)
                                            : space == SHMEMX_SPACE_PINNED && is_on_node(next)));
    }
    CHECK(shmem_realloc(block, SIZE_MAX / 2) == NULL && holds(block + 8, &mark, sizeof mark));
    CHECK(shmem_realloc(block, 0) == NULL);
    shmem_free(obstacle);
}

/* Each call waits for a late PE, and completes its put. */
static void test_barriers(void)
{
    void *block = NULL;

    for (long call = 1; call <= 3; call++) {
        if (me == 0)
            usleep(2000);
        shmem_long_p((long *)arena + call, call, next);
        if (call == 1)
            block = shmemx_space_malloc(space, 8);
        else if (call == 2)
            block = shmem_realloc(block, 16);
        else
            shmem_free(block);
        CHECK(holds((long *)arena + call, &call, sizeof call));
    }
}

static void test_refusals(void)
{
    /* These take no part in any barrier. */
    if (me == 0) {
        CHECK(!shmemx_space_malloc(space, 0) && !shmemx_space_calloc(space, 0, 8) &&
              !shmem_align(64, 0));
        shmem_free(NULL);
    }
    CHECK(shmemx_space_malloc(space, SIZE_MAX) == NULL);
    CHECK(shmemx_space_calloc(space, SIZE_MAX / 2 + 2, 2) == NULL);
    CHECK(shmemx_space_align(space, (size_t)1 << 50, 8) == NULL);
}

static void test_pointers(void)
{
    long on_stack = 0, *theirs = shmem_ptr(arena, next);

    CHECK(!shmem_ptr(&on_stack, me) && !shmem_ptr(arena, npes) && !shmem_ptr(arena, -1));
    CHECK(!shmem_addr_accessible(&on_stack, me) && !shmem_addr_accessible(arena, npes));
    CHECK(shmem_pe_accessible(npes - 1) && !shmem_pe_accessible(npes) && !shmem_pe_accessible(-1));
    CHECK(shmemx_space_available(space));
    if (space == SHMEMX_SPACE_DEVICE)
        return;
    CHECK((theirs != NULL) == is_on_node(next) && shmem_ptr(arena, me) == arena);
    if (!has_one_node())
        return;
    *theirs = me;
    shmem_barrier_all();
    CHECK(*(long *)arena == previous);
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    test_reuse_is_zeroed();
    test_growth();
    test_barriers();
    test_refusals();
    test_alignment();
    test_resize();
    test_pointers();

    char *standard[] = {shmem_realloc(NULL, 9),
                        shmem_malloc_with_hints(9, SHMEM_MALLOC_ATOMICS_REMOTE),
                        shmem_calloc(3, 3)};
    for (size_t i = 0; i < COUNT(standard); i++)
        check_symmetric(standard[i], 9);
    return finish_job();
}
