/* Each PE puts a number into its neighbour's static data. */
#include "neighbour.h"

#include <shmem.h>

static long box;

int main(void)
{
    shmem_init();
    shmem_long_p(&box, 100 + shmem_my_pe(), neighbour());
    report(&box);
    shmem_finalize();
    return 0;
}
