/* A program as they were written before OpenSHMEM 1.2. It never finalizes. */
#include <mpp/shmem.h>
#include <stdio.h>

static long psync[_SHMEM_REDUCE_SYNC_SIZE];
static int work[_SHMEM_REDUCE_MIN_WRKDATA_SIZE], mine, total;
static volatile long flag, lock;
static volatile short little;

static int failed(const char *what)
{
    printf("wrong: %s\n", what);
    globalexit(1);
}

int main(void)
{
    const int size = _SHMEM_SYNC_VALUE + _SHMEM_BARRIER_SYNC_SIZE + _SHMEM_BCAST_SYNC_SIZE +
                     _SHMEM_COLLECT_SYNC_SIZE + _SHMEM_ALLTOALL_SYNC_SIZE +
                     _SHMEM_ALLTOALLS_SYNC_SIZE;
    long *block, *aligned;
    int next;

    start_pes(0);
    start_pes(7);
    next = (my_pe() + 1) % num_pes();
    if (_my_pe() != shmem_my_pe() || _num_pes() != shmem_n_pes() || _SHMEM_MAJOR_VERSION != 1 ||
        _SHMEM_MINOR_VERSION != 6 || sizeof _SHMEM_VENDOR_STRING > _SHMEM_MAX_NAME_LEN)
        return failed("queries");

    block = (long *)shmalloc(8);
    aligned = (long *)shmemalign(4096, 8);
    *block = 5;
    block = (long *)shrealloc(block, (size_t)size * 1000);
    shmem_set_cache_inv();
    shmem_set_cache_line_inv(block);
    if ((size_t)aligned % 4096 != 0 || shmem_swap(block, 6, next) != 5)
        return failed("memory");
    shmem_udcflush();
    shmem_udcflush_line(block);
    shmem_clear_cache_line_inv(block);
    shmem_clear_cache_inv();
    shfree(aligned);
    shfree(block);

    shmem_set_lock(&lock);
    shmem_long_p((long *)&flag, 3, next);
    shmem_short_p((short *)&little, -2, next);
    shmem_clear_lock(&lock);
    shmem_wait(&flag, 0);
    shmem_wait_until(&flag, _SHMEM_CMP_GE, 3);
    shmem_long_wait_until(&flag, _SHMEM_CMP_GT, 2);
    shmem_short_wait(&little, 0);
    shmem_short_wait_until(&little, _SHMEM_CMP_LT, 0);
    if (!shmem_long_test(&flag, _SHMEM_CMP_EQ, 3) || shmem_short_test(&little, _SHMEM_CMP_NE, -2) ||
        shmem_long_test(&flag, _SHMEM_CMP_LE, 2))
        return failed("waits");

    mine = my_pe() + 1;
    shmem_int_sum_to_all(&total, &mine, 1, 0, 0, num_pes(), work, psync);
    if (my_pe() == 0)
        printf("total %d\n", total);
    return 0;
}
