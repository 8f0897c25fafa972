/* mlockall, before the init if there is an argument, makes only the memory in use resident. */
#include "../support/check.h"

#include <shmem.h>
#include <string.h>
#include <sys/mman.h>

enum { BLOCK_BYTES = 4 << 20, MOST_BYTES_FOR_A_PE = 8 << 20 };

static size_t resident_shared_bytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    size_t bytes = SIZE_MAX;
    char line[256];

    CHECK(status != NULL);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "RssShmem:", strlen("RssShmem:")) == 0)
            bytes = strtoul(line + strlen("RssShmem:"), NULL, 10) << 10;
    CHECK(fclose(status) == 0);
    return bytes;
}

int main(int argc, char **argv)
{
    (void)argv;
    CHECK(argc == 1 || mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    shmem_init();

    const int npes = shmem_n_pes(), next = (shmem_my_pe() + 1) % npes;
    char *block = shmem_calloc(1, BLOCK_BYTES);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    CHECK(resident_shared_bytes() >= BLOCK_BYTES);
    CHECK(resident_shared_bytes() < (size_t)npes * MOST_BYTES_FOR_A_PE);

    /* The heap still grows. */
    block = shmem_realloc(block, 2 * (size_t)BLOCK_BYTES);
    CHECK(block != NULL);
    shmem_char_p(&block[2 * BLOCK_BYTES - 1], 'x', next);
    shmem_barrier_all();
    CHECK(block[2 * BLOCK_BYTES - 1] == 'x');
    shmem_finalize();
    return 0;
}
