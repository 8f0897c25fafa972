/* The host heap and the machine's memory: huge blocks, giving pages back, and refusing too much. */
#include "../support/check.h"

#include <shmem.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static size_t resident_bytes(char *block, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *pages = malloc(bytes / page);
    size_t resident = 0;

    CHECK(pages && mincore(block - (uintptr_t)block % page, bytes, pages) == 0);
    for (size_t i = 0; i < bytes / page; i++)
        resident += (pages[i] & 1) * page;
    free(pages);
    return resident;
}

/* Offsets past 2^32 work, and a zeroed block costs nothing until it is touched. */
static void test_huge(void)
{
    const size_t bytes = 4096 * MIB + 64;
    const int other = shmem_n_pes() - 1 - shmem_my_pe();
    char *block = shmem_calloc(1, bytes);

    CHECK(block != NULL && resident_bytes(block, 4096 * MIB) < 4 * MIB);
    shmem_char_p(&block[bytes - 1], 7, other);
    shmem_barrier_all();
    CHECK(block[bytes - 1] == 7 && block[63] == 0);
    shmem_free(block);
}

static void test_giving_back(void)
{
    enum { PIECES = 80 };
    char *block = shmem_malloc(100 * MIB), *pieces[PIECES], *kept[PIECES];
    size_t resident = 0;

    CHECK(block != NULL);
    memset(block, 1, 100 * MIB);
    CHECK(resident_bytes(block, 100 * MIB) == 100 * MIB);
    CHECK(shmem_realloc(block, 40 * MIB + 1) == block);
    CHECK(resident_bytes(block, 100 * MIB) < 41 * MIB && block[40 * MIB] == 1);
    shmem_free(block);
    CHECK(resident_bytes(block, 100 * MIB) < MIB);

    /* Small pieces go back too, and their neighbours in the same pages keep their contents. */
    for (int i = 0; i < PIECES; i++) {
        CHECK((pieces[i] = shmem_malloc(MIB + 64)) && (kept[i] = shmem_malloc(MIB + 64)));
        memset(pieces[i], 2, MIB + 64);
        kept[i][0] = kept[i][MIB + 63] = 3;
    }
    for (int i = 0; i < PIECES; i++)
        shmem_free(pieces[i]);
    for (int i = 0; i < PIECES; i++) {
        resident += resident_bytes(pieces[i], MIB);
        CHECK(kept[i][0] == 3 && kept[i][MIB + 63] == 3);
    }
    CHECK(resident <= 33 * MIB);
    for (int i = 0; i < PIECES; i++)
        shmem_free(kept[i]);
}

/* A block that is zeroed by dropping its pages starts and ends within pages that stay. */
static void test_large_calloc(void)
{
    char *before = shmem_malloc(64), *dirty = shmem_malloc(20 * MIB);

    CHECK(before && dirty);
    memset(before, 4, 64);
    memset(dirty, 5, 20 * MIB);
    shmem_free(dirty);

    char *clean = shmem_calloc(1, 33 * MIB);
    CHECK(clean == dirty && before[63] == 4 && clean[0] == 0 &&
          !memcmp(clean, clean + 1, 33 * MIB - 1));
    shmem_free(clean);
    shmem_free(before);
}

/* Each block is a share of the machine's memory, which is never touched. Prints how many it got. */
static void ask_for_shares(size_t share, const char *how)
{
    struct sysinfo machine;
    char *block = NULL;
    size_t got = 0;

    CHECK(sysinfo(&machine) == 0);

    const size_t bytes = (machine.totalram + machine.totalswap) * machine.mem_unit / share;
    for (char *more; got < share - 1; got++, block = more) {
        more = strcmp(how, "resize") == 0 ? shmem_realloc(block, (got + 1) * bytes)
                                          : shmem_malloc(bytes);
        if (!more)
            break;
    }
    printf("%zu\n", got);
    shmem_free(block);
    CHECK(shmem_malloc(MIB) != NULL);
}

/* In a heap of 100 MiB, which has no room for both sizes at once. */
static void test_growing_in_place(void)
{
    char *block = shmem_malloc(60 * MIB);

    CHECK(block != NULL);
    block[60 * MIB - 1] = 1;
    CHECK(shmem_realloc(block, 70 * MIB) == block && shmem_realloc(block, 100 * MIB) == block);
    shmem_char_p(block + 100 * MIB - 1, 2, (shmem_my_pe() + 1) % shmem_n_pes());
    shmem_barrier_all();
    CHECK(block[60 * MIB - 1] == 1 && block[100 * MIB - 1] == 2);
}

int main(int argc, char **argv)
{
    shmem_init();
    if (argc == 3) {
        ask_for_shares(strtoul(argv[1], NULL, 10), argv[2]);
    } else if (argc == 2 && strcmp(argv[1], "in_place") == 0) {
        test_growing_in_place();
    } else if (argc == 2) {
        test_huge();
    } else {
        test_large_calloc();
        test_giving_back();
    }
    shmem_finalize();
    return 0;
}
