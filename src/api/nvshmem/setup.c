/* NVSHMEM's routines for starting, ending and asking about the job. */
#include "api/nvshmem/status.h"
#include "boot/job.h"
#include "rma/check.h"

_Static_assert(sizeof(nvshmemx_uniqueid_t) == sizeof(shmemx_unique_id_t), "the IDs are one");

long nvshmem_error;

/* Any level works. Programs compare the level that they get with the one that they asked for. */
static atomic_int thread_level = NVSHMEM_THREAD_MULTIPLE;

/* NVSHMEM answers these while no job runs too: with 0 at first, and then with the latest job's. */
static struct {
    int my_pe, n_pes;
} latest[NVSHMEMX_TEAM_NODE + 1];

static bool is_answered_from_latest(nvshmem_team_t team)
{
    return hy_job.npes == 0 && (size_t)team < HY_COUNT(latest);
}

static int start(const char *call, unsigned flags, const nvshmemx_init_attr_t *attr)
{
    shmemx_init_attr_t from_mpi;

    if (flags & (NVSHMEMX_INIT_WITH_MPI_COMM | NVSHMEMX_INIT_WITH_UNIQUEID))
        hy_check_local(call, "attr", attr);
    if (flags & NVSHMEMX_INIT_WITH_MPI_COMM) {
        const int error = shmemx_mpi_attr(attr->mpi_comm, &from_mpi);

        return error ? error : shmemx_init_attr(&from_mpi);
    }
    if (flags & NVSHMEMX_INIT_WITH_UNIQUEID) {
        const nvshmemx_uniqueid_args_t *args = &attr->args.uid_args;

        return shmemx_init_unique_id((const shmemx_unique_id_t *)args->id, args->myrank,
                                     args->nranks);
    }

    /* With NVSHMEMX_INIT_WITH_SHMEM, OpenSHMEM is running, and so Halyard is: the call nests. */
    shmem_init();
    return 0;
}

/* Only the initializer makes both versions right, so without it the field holds no device. */
static bool names_device(const nvshmemx_init_attr_t *attr)
{
    return attr && attr->version == NVSHMEM_INIT_ATTR_V2_IDENTIFIER &&
           attr->args.version == NVSHMEM_INIT_ARGS_V2_IDENTIFIER && attr->args.cuda_device_id >= 0;
}

static int init(const char *call, unsigned flags, const nvshmemx_init_attr_t *attr)
{
    hy_check_flags(call, "flags", flags,
                   NVSHMEMX_INIT_WITH_MPI_COMM | NVSHMEMX_INIT_WITH_SHMEM |
                       NVSHMEMX_INIT_WITH_UNIQUEID,
                   "NVSHMEMX_INIT_WITH_MPI_COMM, _SHMEM or _UNIQUEID");
    if (names_device(attr) && shmemx_gpu_select(attr->args.cuda_device_id) != 0)
        return NVSHMEMX_ERROR_GPU_NOT_SELECTED;

    const int error = start(call, flags, attr);
    if (error)
        return hy_nvshmem_status(error);
    for (size_t team = 0; team < HY_COUNT(latest); team++) {
        latest[team].my_pe = nvshmem_team_my_pe((nvshmem_team_t)team);
        latest[team].n_pes = nvshmem_team_n_pes((nvshmem_team_t)team);
    }
    shmemx_gpu_attach();
    return hy_nvshmem_status(shmemx_teams_prepare());
}

/* Few programs look at the result, so a failure ends the job, as it does in NVSHMEM. */
static int init_or_exit(const char *call, unsigned flags, const nvshmemx_init_attr_t *attr)
{
    const int status = init(call, flags, attr);

    if (status != NVSHMEMX_SUCCESS)
        hy_fatal(call, "the start failed with %s; see the message before this one",
                 nvshmemx_status_string(status));
    return status;
}

void nvshmem_init(void)
{
    init_or_exit(__func__, 0, NULL);
}

int nvshmem_init_thread(int requested, int *provided)
{
    hy_check_local(__func__, "provided", provided);
    *provided = requested == NVSHMEM_THREAD_MULTIPLE ? requested : NVSHMEM_THREAD_SERIALIZED;
    atomic_store_explicit(&thread_level, *provided, memory_order_relaxed);
    return init_or_exit(__func__, 0, NULL);
}

int nvshmemx_init_attr(unsigned flags, nvshmemx_init_attr_t *attr)
{
    return init_or_exit(__func__, flags, attr);
}

int nvshmemx_hostlib_init_attr(unsigned flags, nvshmemx_init_attr_t *attr)
{
    return init(__func__, flags, attr);
}

void nvshmem_finalize(void)
{
    shmem_finalize();
}

void nvshmemx_hostlib_finalize(void)
{
    shmem_finalize();
}

void nvshmem_global_exit(int status)
{
    shmem_global_exit(status);
}

int nvshmemx_get_uniqueid(nvshmemx_uniqueid_t *uniqueid)
{
    return hy_nvshmem_status(shmemx_get_unique_id((shmemx_unique_id_t *)uniqueid));
}

int nvshmemx_set_attr_uniqueid_args(int myrank, int nranks, const nvshmemx_uniqueid_t *uniqueid,
                                    nvshmemx_init_attr_t *attr)
{
    hy_check_local(__func__, "attr", attr);
    attr->args.uid_args.id = (nvshmemx_uniqueid_t *)uniqueid;
    attr->args.uid_args.myrank = myrank;
    attr->args.uid_args.nranks = nranks;
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_set_attr_mpi_comm_args(void *mpi_comm, nvshmemx_init_attr_t *attr)
{
    hy_check_local(__func__, "attr", attr);
    attr->mpi_comm = mpi_comm;
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_init_status(void)
{
    switch (shmemx_gpu_state()) {
    case SHMEMX_GPU_EXCLUSIVE:
        return NVSHMEM_STATUS_IS_INITIALIZED;
    case SHMEMX_GPU_TIME_SLICED:
        return NVSHMEM_STATUS_LIMITED_MPG;
    case SHMEMX_GPU_UNDER_MPS:
        return NVSHMEM_STATUS_FULL_MPG;
    default:
        return hy_job.npes > 0 || hy_job_has_run() ? NVSHMEM_STATUS_IS_BOOTSTRAPPED
                                                   : NVSHMEM_STATUS_NOT_INITIALIZED;
    }
}

void nvshmem_query_thread(int *provided)
{
    hy_check_local(__func__, "provided", provided);
    *provided = atomic_load_explicit(&thread_level, memory_order_relaxed);
}

int nvshmem_my_pe(void)
{
    return hy_job.npes > 0 ? shmem_my_pe() : latest[NVSHMEM_TEAM_WORLD].my_pe;
}

int nvshmem_n_pes(void)
{
    return hy_job.npes > 0 ? shmem_n_pes() : latest[NVSHMEM_TEAM_WORLD].n_pes;
}

int nvshmem_team_my_pe(nvshmem_team_t team)
{
    return is_answered_from_latest(team) ? latest[team].my_pe
                                         : shmem_team_my_pe(shmemx_team_fromint(team));
}

int nvshmem_team_n_pes(nvshmem_team_t team)
{
    return is_answered_from_latest(team) ? latest[team].n_pes
                                         : shmem_team_n_pes(shmemx_team_fromint(team));
}

#define NAMED(status) [status] = #status

const char *nvshmemx_status_string(int status)
{
    static const char *const names[] = {NAMED(NVSHMEMX_SUCCESS),
                                        NAMED(NVSHMEMX_ERROR_INVALID_VALUE),
                                        NAMED(NVSHMEMX_ERROR_OUT_OF_MEMORY),
                                        NAMED(NVSHMEMX_ERROR_NOT_SUPPORTED),
                                        NAMED(NVSHMEMX_ERROR_SYMMETRY),
                                        NAMED(NVSHMEMX_ERROR_GPU_NOT_SELECTED),
                                        NAMED(NVSHMEMX_ERROR_COLLECTIVE_LAUNCH_FAILED),
                                        NAMED(NVSHMEMX_ERROR_INTERNAL)};

    return (size_t)status < HY_COUNT(names) ? names[status] : "an unknown status";
}

int nvshmemx_cumodule_init(struct CUmod_st *module)
{
    return hy_nvshmem_status(shmemx_module_init(module));
}

int nvshmemx_cumodule_finalize(struct CUmod_st *module)
{
    return hy_nvshmem_status(shmemx_module_finalize(module));
}

int nvshmemx_culibrary_init(struct CUlib_st *library)
{
    return hy_nvshmem_status(shmemx_library_init(library));
}

int nvshmemx_culibrary_finalize(struct CUlib_st *library)
{
    return hy_nvshmem_status(shmemx_library_finalize(library));
}
