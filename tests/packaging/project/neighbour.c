#include "neighbour.h"

#include <shmem.h>
#include <stdio.h>

int neighbour(void)
{
    return (shmem_my_pe() + 1) % shmem_n_pes();
}

void report(const long *box)
{
    shmem_barrier_all();
    printf("PE %d got %ld\n", shmem_my_pe(), shmem_long_g(box, shmem_my_pe()));
}
