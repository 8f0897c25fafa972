/* Wraps routines by way of their pshmem_ profiling names. The library must not call the wrappers.
 */
#include "../support/check.h"

#include <pshmem.h>

static int calls;
static long word, lock;

void shmem_long_p(long *dest, long value, int pe)
{
    calls += 1;
    pshmem_long_p(dest, value + 100, pe);
}

void shmem_barrier_all(void)
{
    calls += 10;
    pshmem_barrier_all();
}

void shmem_long_wait_until(long *ivar, int cmp, long cmp_value)
{
    calls += 100;
    pshmem_long_wait_until(ivar, cmp, cmp_value);
}

void shmem_set_lock(long *which)
{
    calls += 1000;
    pshmem_set_lock(which);
}

void shmem_pcontrol(int level, ...)
{
    calls += 10000;
    pshmem_pcontrol(level, "anything");
}

int main(void)
{
    pstart_pes(0);
    shmem_pcontrol(1);
    shmem_p(&word, 1, p_my_pe());
    shmem_wait_until(&word, SHMEM_CMP_EQ, 101);
    shmem_set_lock(&lock);
    shmem_clear_lock(&lock);
    shmem_free(pshmalloc(8));
    shmem_barrier_all();
    shmem_finalize();
    CHECK(calls == 11111);
    return 0;
}
