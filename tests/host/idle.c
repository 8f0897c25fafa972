/*
 * Prints the KiB that a PE holds after start-up, those of them that are files' pages, and the share
 * of a core that a long wait takes.
 */
#include "../support/check.h"

#include <shmem.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char untouched[(size_t)2 << 30];

/* Not getrusage, whose peak includes the launcher's from before the exec. */
static long kibibytes(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];

    CHECK(status != NULL);
    do
        CHECK(fgets(line, sizeof line, status) != NULL);
    while (strncmp(line, field, strlen(field)) != 0);
    CHECK(fclose(status) == 0);
    return strtol(line + strlen(field), NULL, 10);
}

int main(void)
{
    shmem_init();
    CHECK(shmem_char_g(&untouched[sizeof untouched - 1], shmem_n_pes() - 1) == 0);
    if (shmem_my_pe() != 0)
        sleep(1);

    const clock_t before = clock();
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        printf("%ld %ld %ld\n", kibibytes("VmHWM:"), kibibytes("RssFile:"),
               (long)(clock() - before) * 100 / CLOCKS_PER_SEC);
    shmem_finalize();
    return 0;
}
