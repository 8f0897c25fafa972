/*
 * The CPU's untyped cores for puts, gets and atomics. Each asks whether its target is mapped here.
 * If so it is a load, a store or an atomic; anything else, bad arguments too, goes to route.c.
 */
#ifndef HY_RMA_ACCESS_H
#define HY_RMA_ACCESS_H

#include "boot/job.h"
#include "memory/local.h"
#include "rma/context.h"
#include "rma/route.h"
#include "shm/atomic.h"
#include "shm/copy.h"

HY_INLINE bool hy_mapped_in(const hy_region_t *region, const void *address, size_t bytes, int pe,
                            char **mapped)
{
    const size_t offset = hy_region_offset(region, address), size = hy_region_size(region);
    const unsigned rank = (unsigned)pe - region->first_pe;

    if (HY_SOMETIMES(offset >= size) || HY_UNLIKELY(bytes > size - offset) ||
        HY_UNLIKELY(rank >= region->mapped_pes))
        return false;
    *mapped = hy_region_at(region, offset, (int)rank);
    return true;
}

/* Tries the two regions that nearly all calls use. */
HY_INLINE bool hy_mapped(shmem_ctx_t ctx, const void *address, size_t bytes, int pe, char **mapped)
{
    pe = hy_context_job_pe(ctx, pe);
    return hy_mapped_in(&hy_regions[SHMEMX_SPACE_HOST], address, bytes, pe, mapped) ||
           HY_LIKELY(hy_mapped_in(&hy_regions[HY_REGION_STATIC], address, bytes, pe, mapped));
}

/* Regions are whole pages, so an aligned word that starts in one also ends in it. */
HY_INLINE bool hy_mapped_word(shmem_ctx_t ctx, const void *address, size_t size, int pe,
                              char **mapped)
{
    return HY_LIKELY((uintptr_t)address % size == 0) && hy_mapped(ctx, address, 0, pe, mapped);
}

/* In the cores named _by, `route` is the slow path of the blocking or the non-blocking form. */
HY_INLINE void hy_put_by(hy_route_transfer_t *route, const char *call, shmem_ctx_t ctx, void *dest,
                         const void *source, size_t bytes, int pe)
{
    char *mapped;

    if (hy_is_plain_local(source) && hy_mapped(ctx, dest, bytes, pe, &mapped))
        hy_copy(mapped, source, bytes);
    else
        route(call, ctx, dest, source, bytes, pe);
}

HY_INLINE void hy_get_by(hy_route_transfer_t *route, const char *call, shmem_ctx_t ctx, void *dest,
                         const void *source, size_t bytes, int pe)
{
    char *mapped;

    if (hy_is_plain_local(dest) && hy_mapped(ctx, source, bytes, pe, &mapped))
        hy_copy(dest, mapped, bytes);
    else
        route(call, ctx, dest, source, bytes, pe);
}

/*
 * A blocking get is over when it returns, so no later access may overtake its loads. None does on
 * x86, where the fence would only cost a tail call.
 */
HY_INLINE void hy_end_get(void)
{
#ifndef __x86_64__
    atomic_thread_fence(memory_order_acquire);
#endif
}

#define hy_put(...) hy_put_by(hy_route_put, __VA_ARGS__)
#define hy_put_nbi(...) hy_put_by(hy_route_put_nbi, __VA_ARGS__)
#define hy_get(...) (hy_get_by(hy_route_get, __VA_ARGS__), hy_end_get())
#define hy_get_nbi(...) hy_get_by(hy_route_get_nbi, __VA_ARGS__)

HY_INLINE void hy_put_element(const char *call, shmem_ctx_t ctx, void *dest, const void *value,
                              size_t size, int pe)
{
    char *mapped;

    if (hy_mapped_word(ctx, dest, size, pe, &mapped))
        memcpy(mapped, value, size);
    else if (size > sizeof(uint64_t))
        hy_route_put(call, ctx, dest, value, size, pe);
    else
        hy_route_put_word(call, ctx, dest, halyard_word_from(value, size), size, pe);
}

HY_INLINE void hy_get_element(const char *call, shmem_ctx_t ctx, void *value, const void *source,
                              size_t size, int pe)
{
    char *mapped;

    if (hy_mapped_word(ctx, source, size, pe, &mapped))
        memcpy(value, mapped, size);
    else if (size > sizeof(uint64_t))
        hy_route_get(call, ctx, value, source, size, pe);
    else
        memcpy(value, &(uint64_t){hy_route_get_word(call, ctx, source, size, pe)}, size);
    hy_end_get();
}

HY_INLINE void hy_put_signal_by(hy_route_signal_t *route, const char *call, shmem_ctx_t ctx,
                                void *dest, const void *source, size_t bytes, uint64_t *sig_addr,
                                uint64_t signal, int sig_op, int pe)
{
    char *mapped = NULL, *mapped_signal;

    if (HY_LIKELY(halyard_is_signal_op(sig_op)) &&
        hy_mapped_word(ctx, sig_addr, sizeof signal, pe, &mapped_signal) &&
        (bytes == 0 || (hy_is_plain_local(source) && hy_mapped(ctx, dest, bytes, pe, &mapped)))) {
        hy_copy(mapped, source, bytes);
        hy_shm_atomic(halyard_signal_atomic(sig_op), mapped_signal, sizeof signal, signal, 0, NULL);
    } else {
        route(call, ctx, dest, source, bytes, sig_addr, signal, sig_op, pe);
    }
}

#define hy_put_signal(...) hy_put_signal_by(hy_route_put_signal, __VA_ARGS__)
#define hy_put_signal_nbi(...) hy_put_signal_by(hy_route_put_signal_nbi, __VA_ARGS__)

HY_INLINE void hy_atomic_by(hy_route_atomic_t *route, const char *call, shmem_ctx_t ctx,
                            halyard_atomic_t op, const void *target, size_t size,
                            const void *operand, const void *compare, void *fetched, int pe)
{
    const uint64_t operand_word = halyard_word_from(operand, size),
                   compare_word = halyard_word_from(compare, size);
    char *mapped;

    if (hy_mapped_word(ctx, target, size, pe, &mapped))
        hy_shm_atomic(op, mapped, size, operand_word, compare_word, fetched);
    else
        route(call, ctx, op, target, size, operand_word, compare_word, fetched, pe);
}

#define hy_atomic(...) hy_atomic_by(hy_route_atomic, __VA_ARGS__)

/* Only this form lets the program say where the old value goes, which may be GPU memory. */
HY_INLINE void hy_atomic_nbi(const char *call, shmem_ctx_t ctx, halyard_atomic_t op,
                             const void *target, size_t size, const void *operand,
                             const void *compare, void *fetched, int pe)
{
    if (hy_is_plain_local(fetched))
        hy_atomic_by(hy_route_atomic_nbi, call, ctx, op, target, size, operand, compare, fetched,
                     pe);
    else
        hy_route_atomic_nbi(call, ctx, op, target, size, halyard_word_from(operand, size),
                            halyard_word_from(compare, size), fetched, pe);
}

/* For the library's own algorithms: a fetching atomic on the default context. */
HY_INLINE uint64_t hy_atomic_word(const char *call, halyard_atomic_t op, const void *target,
                                  size_t size, uint64_t operand, uint64_t compare, int pe)
{
    uint64_t old = 0;

    hy_atomic(call, SHMEM_CTX_DEFAULT, op, target, size, &operand, &compare, &old, pe);
    return old;
}

#endif
