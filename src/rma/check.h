/* Argument checks of the slow paths. One that takes no `why` ends the job if it fails. */
#ifndef HY_RMA_CHECK_H
#define HY_RMA_CHECK_H

#include "memory/region.h"
#include "util/error.h"
#include "util/settings.h"

/* The checks of the same names below, for a caller that reports a failure itself. */
bool hy_try_pe(int64_t pe, int npes, hy_reason_t *why);
bool hy_try_range(const char *name, const void *address, size_t bytes, bool may_be_constant,
                  hy_sym_offset_t *location, hy_reason_t *why);
bool hy_try_local(const char *name, const void *address, hy_reason_t *why);
bool hy_try_aligned(const char *name, const void *address, size_t size, hy_reason_t *why);
bool hy_try_comparison(int cmp, hy_reason_t *why);
bool hy_try_signal_op(int sig_op, hy_reason_t *why);

/* A collective's two arrays are one, or else apart. */
bool hy_try_overlap(const void *dest, const void *source, size_t bytes, hy_reason_t *why);

/* `npes` is the size of the team that numbers `pe`. */
void hy_check_pe(const char *call, int pe, int npes);

hy_sym_offset_t hy_check_range(const char *call, const char *name, const void *address,
                               size_t bytes, bool may_be_constant);

/* Collectives and graphs check ranges on every call, so the commonest answer is inline. */
HY_INLINE bool hy_host_heap_holds(const void *address, size_t bytes, hy_sym_offset_t *location)
{
    const hy_region_t *heap = &hy_regions[SHMEMX_SPACE_HOST];
    const size_t offset = hy_region_offset(heap, address);

    *location = (hy_sym_offset_t){SHMEMX_SPACE_HOST, offset};
    return hy_region_holds(heap, offset, bytes) && HY_LIKELY(!hy_settings.check);
}

HY_INLINE hy_sym_offset_t hy_check_range_quickly(const char *call, const char *name,
                                                 const void *address, size_t bytes,
                                                 bool may_be_constant)
{
    hy_sym_offset_t location;

    return hy_host_heap_holds(address, bytes, &location)
               ? location
               : hy_check_range(call, name, address, bytes, may_be_constant);
}

/* `name` is the parameter's, such as "dest". `bytes` is not 0. A readable range may be const. */
HY_INLINE hy_sym_offset_t hy_check_readable(const char *call, const char *name, const void *address,
                                            size_t bytes)
{
    return hy_check_range_quickly(call, name, address, bytes, true);
}

HY_INLINE hy_sym_offset_t hy_check_symmetric(const char *call, const char *name,
                                             const void *address, size_t bytes)
{
    return hy_check_range_quickly(call, name, address, bytes, false);
}

/* The same for a word that is accessed atomically, and so must be aligned. */
hy_sym_offset_t hy_check_word(const char *call, const char *name, const void *address, size_t size);

void hy_check_overlap(const char *call, const void *dest, const void *source, size_t bytes);
void hy_check_local(const char *call, const char *name, const void *address);

/* Under HALYARD_CHECK, a local operand must exist, and keep to its block if it is in a heap. */
void hy_check_local_block(const char *call, const char *name, const void *address, size_t bytes);

HY_INLINE void hy_check_local_range(const char *call, const char *name, const void *address,
                                    size_t bytes)
{
    if (HY_UNLIKELY(hy_settings.check) && bytes > 0)
        hy_check_local_block(call, name, address, bytes);
}

void hy_check_aligned(const char *call, const char *name, const void *address, size_t size);

/* `choices` says what can be passed besides 0. */
void hy_check_flags(const char *call, const char *name, long flags, long known,
                    const char *choices);

_Noreturn void hy_reject_root(const char *call, int root, int members);
_Noreturn void hy_reject_overwrite(const char *call, const void *dest, const void *source);
_Noreturn void hy_reject_unlock(const char *call, const void *lock);
_Noreturn void hy_reject_unit(const char *call, int sender, size_t its_bytes, size_t own_bytes);

void hy_check_comparison(const char *call, int cmp);
void hy_check_signal_op(const char *call, int sig_op);
void hy_check_space(const char *call, shmemx_space_t space);

/* The counts of an alltoallv are absurd, or more would arrive than fits, and `most` from `pe`. */
_Noreturn void hy_reject_counts(const char *call, int members);
_Noreturn void hy_reject_overflow(const char *call, size_t nelems, size_t dest_nelems, int pe,
                                  size_t most);

#endif
