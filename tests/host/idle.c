/* Prints the KiB that a PE holds after start-up, and the share of a core that a long wait takes. */
#include "../support/check.h"

#include <shmem.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static char untouched[(size_t)2 << 30];

int main(void)
{
    struct rusage usage;

    shmem_init();
    CHECK(shmem_char_g(&untouched[sizeof untouched - 1], shmem_n_pes() - 1) == 0);
    if (shmem_my_pe() != 0)
        sleep(1);

    const clock_t before = clock();
    shmem_barrier_all();
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    if (shmem_my_pe() == 0)
        printf("%ld %ld\n", usage.ru_maxrss, (long)(clock() - before) * 100 / CLOCKS_PER_SEC);
    shmem_finalize();
    return 0;
}
