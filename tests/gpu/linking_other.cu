/* Linked into the program of linking.cu, and also built as its shared libraries and plug-in. */
#include <shmem.h>

#ifndef GREET
#define GREET greet_from_other_file
#endif

static __global__ void greet_too(int *slot)
{
    shmem_int_p(slot, 200 + shmem_my_pe(), (shmem_my_pe() + 1) % shmem_n_pes());
}

extern "C" void GREET(int *slot)
{
    greet_too<<<1, 1>>>(slot);
}
