/* Puts and gets. */
#include "api/cpu_routines.h"
#include "rma/access.h"
#include "rma/strided.h"

/* Inlined into over a hundred routines, these would be a third of this file's compile time. */
#define SIGNAL_PARAMETERS                                                            \
    const char *call, shmem_ctx_t ctx, void *dest, const void *source, size_t bytes, \
        uint64_t *sig_addr, uint64_t signal, int sig_op, int pe

__attribute__((noinline)) static void put_signal(SIGNAL_PARAMETERS)
{
    hy_put_signal(call, ctx, dest, source, bytes, sig_addr, signal, sig_op, pe);
}

__attribute__((noinline)) static void put_signal_nbi(SIGNAL_PARAMETERS)
{
    hy_put_signal_nbi(call, ctx, dest, source, bytes, sig_addr, signal, sig_op, pe);
}

#undef hy_put_signal
#undef hy_put_signal_nbi
#define hy_put_signal put_signal
#define hy_put_signal_nbi put_signal_nbi

/* clang-format off */
HALYARD_COPY_FAMILY
HALYARD_CPU_ONLY_RMA_TYPES(HALYARD_DEFINE_COPIES)
HALYARD_RMA_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_HALF_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_PROMOTED_RMA_ROUTINES
/* clang-format on */
