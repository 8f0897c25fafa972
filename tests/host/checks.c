/* Makes the mistake that the argument names, of those that only HALYARD_CHECK catches. */
#include "../support/check.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>

enum { WORDS = 8 };

static const char *mistake;
static long global[2 * WORDS];

static bool is(const char *name)
{
    return strcmp(mistake, name) == 0;
}

static void overrun(long *block, long *next)
{
    if (is("put"))
        shmem_long_put(block + 1, global, WORDS, 0);
    if (is("one_byte"))
        shmem_putmem(shmem_malloc(13), global, 14, 0);
    if (is("element"))
        shmem_long_p(block + WORDS, 1, 0);
    if (is("atomic"))
        shmem_long_atomic_inc(block + WORDS + 1, 0);
    if (is("strided"))
        shmem_long_iget(global, block, 1, 2, 5, 0);
    if (is("local"))
        shmem_long_get(block, global, WORDS + 1, 0);
    if (is("local_strided"))
        shmem_long_iput(global, block, 1, 4, 3, 0);
    if (is("wild"))
        shmem_long_put(block, (long *)64, 1, 0);
    if (is("collective"))
        shmem_long_fcollect(SHMEM_TEAM_WORLD, block, next, WORDS);
    if (is("shrunk"))
        shmem_long_g((long *)shmem_realloc(block, 8) + 1, 0);
}

static void use_stale(long *block)
{
    if (is("moved"))
        CHECK(shmem_realloc(block, 8) != NULL);
    else
        shmem_free(block);
    if (is("reused"))
        CHECK(shmem_malloc(WORDS * sizeof *block) != NULL);
    if (is("wait"))
        shmem_long_wait_until(block, SHMEM_CMP_EQ, 1);
    if (is("double_free"))
        shmem_free(block);
    shmem_long_g(block, 0);
}

/* More than is kept from reuse, by count and by size. */
static void churn(void)
{
    for (size_t round = 0; round < 1500; round++) {
        const size_t bytes = round % 300 == 0 ? 100 << 20 : 1 + round;
        char *block = shmem_malloc(bytes);

        CHECK(block != NULL);
        block[0] = 'x';
        shmem_char_p(block + bytes - 1, 'x', shmem_my_pe());
        block = shmem_realloc(block, 1);
        CHECK(block != NULL && shmem_char_g(block, 0) == 'x');
        shmem_free(block);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    mistake = argv[2];
    shmem_init();

    long *block = shmem_calloc(WORDS, sizeof *block);
    long *next = shmem_calloc(WORDS, sizeof *next); /* The block that leaks. */
    if (strcmp(argv[1], "stale") == 0)
        use_stale(block);
    overrun(block, next);
    if (is("churn"))
        churn();
    shmem_free(block);
    if (!is("leak"))
        shmem_free(next);
    shmem_finalize();
    return EXIT_SUCCESS;
}
