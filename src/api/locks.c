/* Locks. */
#include "api/cpu_routines.h"
#include "coll/lock.h"
HY_ROUTINE(void, shmem_set_lock, long *lock)
{
    hy_set_lock(__func__, lock);
}

HY_ROUTINE(int, shmem_test_lock, long *lock)
{
    return !hy_test_lock(__func__, lock);
}

HY_ROUTINE(void, shmem_clear_lock, long *lock)
{
    hy_clear_lock(__func__, lock);
}
