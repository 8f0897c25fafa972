/* NVSHMEM's signals, atomics and ordering that come from no table. */
#include "api/nvshmem/access.h"

#include "boot/job.h"
#include "memory/local.h"
#include "rma/check.h"

#include <halyard/nvshmem/api.h>

int hy_nvshmem_cmp(const char *call, int cmp)
{
    if (cmp < NVSHMEM_CMP_EQ || cmp > NVSHMEM_CMP_GE)
        hy_fatal(call, "cmp %d is not a comparison; pass NVSHMEM_CMP_EQ, _NE, _GT, _GE, _LT or _LE",
                 cmp);
    return HALYARD_NVSHMEM_CMP(cmp);
}

static bool is_private(const void *operand, int pe)
{
    return pe == hy_job.pe && !hy_is_on_gpu(operand) && hy_is_gpu_memory(operand);
}

/* After a failed copy, which has said why, the routine itself refuses the operand. */
bool hy_nvshmem_copies(const void *operand, int pe, void *dest, const void *source, size_t bytes)
{
    return is_private(operand, pe) && shmemx_memcpy(dest, source, bytes) == 0;
}

bool hy_nvshmem_copies_on_stream(struct CUstream_st *stream, const void *operand, int pe,
                                 void *dest, const void *source, size_t bytes)
{
    if (!is_private(operand, pe))
        return false;
    shmemx_memcpy_on_stream(dest, source, bytes, stream);
    return true;
}

void nvshmemx_signal_op(uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    shmem_putmem_signal(NULL, NULL, 0, sig_addr, signal, sig_op, pe);
}

void nvshmemx_signal_op_on_stream(uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                                  struct CUstream_st *stream)
{
    shmemx_putmem_signal_on_stream(NULL, NULL, 0, sig_addr, signal, sig_op, pe, stream);
}

struct __half nvshmem_half_atomic_fetch(const struct __half *source, int pe)
{
    return (struct __half){shmemx_half_atomic(SHMEMX_OP_FETCH, (struct __half *)source, 0, pe)};
}

struct __half nvshmem_half_atomic_swap(struct __half *dest, struct __half value, int pe)
{
    return (struct __half){shmemx_half_atomic(SHMEMX_OP_REPLACE, dest, value.bits, pe)};
}

struct __half nvshmemx_half_atomic_fetch_add(struct __half *dest, struct __half value, int pe)
{
    return (struct __half){shmemx_half_atomic(SHMEMX_OP_SUM, dest, value.bits, pe)};
}

void nvshmem_quiet(void)
{
    shmem_quiet();
}

void nvshmem_fence(void)
{
    shmem_fence();
}

void nvshmemx_quiet_on_stream(struct CUstream_st *stream)
{
    shmemx_quiet_on_stream(stream);
}

void nvshmemx_flush_on_stream(struct CUstream_st *stream)
{
    shmemx_quiet_on_stream(stream);
}

/* NVSHMEM too gives the default queue pair where its transport has no others. */
int nvshmemx_qp_create(int num_qps, nvshmemx_qp_handle_t **out_qp_array)
{
    hy_check_local(__func__, "out_qp_array", out_qp_array);
    if (num_qps < 1) {
        hy_warn(__func__, "num_qps is %d; ask for at least 1", num_qps);
        return NVSHMEMX_ERROR_INVALID_VALUE;
    }
    *out_qp_array = hy_allocate(__func__, (size_t)num_qps, sizeof **out_qp_array);
    for (int i = 0; i < num_qps; i++)
        (*out_qp_array)[i] = NVSHMEMX_QP_DEFAULT;
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_region_start(nvshmemx_region_handle_t *handle, const nvshmemx_region_attrs_t *attrs)
{
    HALYARD_NVSHMEM_REGION_START;
}

int nvshmemx_region_stop(nvshmemx_region_handle_t handle)
{
    HALYARD_NVSHMEM_REGION_STOP;
}
