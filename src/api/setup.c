/* Starting, ending and asking about the job. */
#include "api/cpu_routines.h"
#include "boot/job.h"
#include "diag/global_exit.h"
#include "rma/check.h"
#include "rma/pointer.h"
#include "runtime/lifecycle.h"
#include "runtime/unique_id.h"

#include <stdio.h>

HY_ROUTINE(void, shmem_init, void)
{
    hy_init(__func__, true, NULL);
}

HY_ROUTINE(int, shmem_init_thread, int requested, int *provided)
{
    (void)requested;
    hy_init(__func__, true, NULL);
    hy_check_local(__func__, "provided", provided);
    *provided = SHMEM_THREAD_MULTIPLE;
    return 0;
}

HY_ROUTINE(int, shmemx_init_attr, const shmemx_init_attr_t *attr)
{
    return hy_init(__func__, true, attr);
}

HY_ROUTINE(int, shmemx_get_unique_id, shmemx_unique_id_t *id)
{
    return hy_get_unique_id(__func__, id);
}

HY_ROUTINE(int, shmemx_init_unique_id, const shmemx_unique_id_t *id, int pe, int npes)
{
    return hy_init_unique_id(__func__, id, pe, npes);
}

HY_ROUTINE(void, shmem_finalize, void)
{
    hy_finalize(__func__);
}

HY_ROUTINE(void, shmem_global_exit, int status)
{
    hy_global_exit(status);
}

HY_ROUTINE(void, shmem_query_initialized, int *initialized)
{
    hy_check_local(__func__, "initialized", initialized);
    *initialized = hy_is_initialized();
}

HY_ROUTINE(void, shmem_query_thread, int *provided)
{
    hy_check_local(__func__, "provided", provided);
    *provided = SHMEM_THREAD_MULTIPLE;
}

HY_ROUTINE(void, shmem_info_get_version, int *major, int *minor)
{
    hy_check_local(__func__, "major", major);
    hy_check_local(__func__, "minor", minor);
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

HY_ROUTINE(void, shmem_info_get_name, char *name)
{
    hy_check_local(__func__, "name", name);
    snprintf(name, SHMEM_MAX_NAME_LEN, "%s", SHMEM_VENDOR_STRING);
}

/* Open MPI's names, which shmem.h turns into others. Programs may also declare them themselves. */
HALYARD_CPU int(my_pe)(void);
HALYARD_CPU int(num_pes)(void);

/* clang-format off */
#define DEFINE_QUERY(name, field)                                                                 \
    HY_ROUTINE(int, name, void) { hy_job_require(__func__); return hy_job.field; }
DEFINE_QUERY(shmem_my_pe, pe) DEFINE_QUERY(_my_pe, pe) DEFINE_QUERY(my_pe, pe)
DEFINE_QUERY(shmem_n_pes, npes) DEFINE_QUERY(_num_pes, npes) DEFINE_QUERY(num_pes, npes)

HY_ROUTINE(int, shmem_pe_accessible, int pe)
{
    return hy_pe_exists(__func__, pe);
}
/* clang-format on */

HY_ROUTINE(int, shmem_addr_accessible, const void *addr, int pe)
{
    return hy_is_accessible(__func__, addr, pe);
}

HY_ROUTINE(void, shmem_pcontrol, int level, ...)
{
    (void)level;
}

HY_ROUTINE(void, start_pes, int npes)
{
    (void)npes;
    hy_init(__func__, false, NULL);
}

HY_ROUTINE(void, globalexit, int status)
{
    hy_global_exit(status);
}
