/* Linked into the program of linking.cu, and also built as its shared libraries and plug-in. */
#include <shmem.h>

#ifndef GREET
#define GREET greet_from_other_file
#endif

static __global__ void greet_too(int *word)
{
    shmem_int_p(word, 200 + shmem_my_pe(), (shmem_my_pe() + 1) % shmem_n_pes());
}

extern "C" void GREET(int *word)
{
    greet_too<<<1, 1>>>(word);
}
