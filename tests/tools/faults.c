/* Preloaded into oshtest, this plants the fault that TEST_FAULT names, by the profiling interface.
 */
#include <pshmem.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    void *dest;
    const void *source;
    size_t bytes;
    int pe;
} held;

static bool is(const char *fault)
{
    const char *planted = getenv("TEST_FAULT");

    return planted && strcmp(planted, fault) == 0;
}

/* With `is_late`, the put takes a millisecond more than whatever was meant to follow it. */
static void release(bool is_late)
{
    if (held.bytes > 0 && is_late)
        usleep(1000);
    if (held.bytes > 0)
        pshmem_putmem(held.dest, held.source, held.bytes, held.pe);
    held.bytes = 0;
}

/* A put waits here for the call that has to order it. Only its last word does, to be subtle. */
void shmem_putmem_nbi(void *dest, const void *source, size_t bytes, int pe)
{
    static char *first;
    const size_t early = bytes - sizeof(long);

    first = first ? first : dest;
    if (is("growth") && (char *)dest - first > 32 << 20)
        return;
    release(false);
    pshmem_putmem(dest, source, early, pe);
    held.dest = (char *)dest + early;
    held.source = (const char *)source + early;
    held.bytes = sizeof(long);
    held.pe = pe;
}

void shmem_putmem_signal_nbi(void *dest, const void *source, size_t bytes, uint64_t *sig_addr,
                             uint64_t signal, int sig_op, int pe)
{
    if (!is("signal")) {
        pshmem_putmem_signal_nbi(dest, source, bytes, sig_addr, signal, sig_op, pe);
        return;
    }
    pshmem_uint64_atomic_set(sig_addr, signal, pe);
    usleep(pshmem_my_pe() == 0 ? 1000 : 0);
    pshmem_putmem(dest, source, bytes, pe);
}

void shmem_fence(void)
{
    if (!is("fence"))
        release(false);
    pshmem_fence();
}

void shmem_quiet(void)
{
    if (!is("quiet"))
        release(false);
    pshmem_quiet();
}

void shmem_barrier_all(void)
{
    if (!is("barrier"))
        release(false);
    pshmem_barrier_all();
    release(true);
}

void shmem_uint64_atomic_set(uint64_t *dest, uint64_t value, int pe)
{
    pshmem_uint64_atomic_set(dest, value, pe);
    release(pshmem_my_pe() == 0);
}

void shmem_uint64_atomic_add(uint64_t *dest, uint64_t value, int pe)
{
    if (!is("atomics")) {
        pshmem_uint64_atomic_add(dest, value, pe);
        return;
    }

    const uint64_t old = pshmem_uint64_g(dest, pe);
    sched_yield();
    pshmem_uint64_p(dest, old + value, pe);
}
