/* Inline paths as functions, so that cross.sh can read their instructions. It is never run. */
#include "rma/access.h"

#include <shmem.h>

void library_put_24(void *dest, const void *source);
void library_put_64(void *dest, const void *source);
void library_get(void *dest, const void *source, size_t bytes, int pe);
long library_g(const long *source, int pe);
void library_signal(uint64_t *word, uint64_t value);
uint64_t library_poll(const uint64_t *word);
void program_put_24(void *dest, const void *source, int pe);
void program_get(void *dest, const void *source, size_t bytes, int pe);
long program_g(const long *source, int pe);

void library_put_24(void *dest, const void *source)
{
    hy_copy(dest, source, 24);
}

void library_put_64(void *dest, const void *source)
{
    hy_copy(dest, source, 64);
}

void library_get(void *dest, const void *source, size_t bytes, int pe)
{
    hy_get(__func__, SHMEM_CTX_DEFAULT, dest, source, bytes, pe);
}

long library_g(const long *source, int pe)
{
    long value;

    hy_get_element(__func__, SHMEM_CTX_DEFAULT, &value, source, sizeof value, pe);
    return value;
}

void library_signal(uint64_t *word, uint64_t value)
{
    hy_shm_atomic(HALYARD_ATOMIC_SET, word, sizeof value, value, 0, NULL);
}

uint64_t library_poll(const uint64_t *word)
{
    return hy_shm_load(word, sizeof *word);
}

void program_put_24(void *dest, const void *source, int pe)
{
    shmem_putmem(dest, source, 24, pe);
}

void program_get(void *dest, const void *source, size_t bytes, int pe)
{
    shmem_getmem(dest, source, bytes, pe);
}

long program_g(const long *source, int pe)
{
    return shmem_long_g(source, pe);
}
