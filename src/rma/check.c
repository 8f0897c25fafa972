#include "rma/check.h"

#include "boot/job.h"
#include "memory/audit.h"

#include <halyard/operations.h>
#include <inttypes.h>

bool hy_try_pe(int64_t pe, int npes, hy_reason_t *why)
{
    return (pe >= 0 && pe < npes) ||
           hy_fail(why, "PE %" PRId64 " is out of range; pass a number from 0 to %d", pe, npes - 1);
}

bool hy_try_range(const char *name, const void *address, size_t bytes, bool may_be_constant,
                  hy_sym_offset_t *location, hy_reason_t *why)
{
    if (!hy_region_find(address, location))
        return hy_fail(why, "%s %p (%zu bytes) is not symmetric; allocate it with shmem_malloc",
                       name, address, bytes);
    if (!hy_region_holds(&hy_regions[location->region], location->offset, bytes))
        return hy_fail(
            why, "%s %p (%zu bytes) runs past the end of the %s; check the number of elements",
            name, address, bytes, hy_region_name(location->region));
    if (HY_UNLIKELY(hy_settings.check) && location->region < HY_SPACE_COUNT && bytes > 0)
        return hy_audit_try(name, *location, bytes, why);
    return location->region != HY_REGION_CONSTANT || may_be_constant ||
           hy_fail(why, "%s %p is read-only; declare it without const", name, address);
}

bool hy_try_local(const char *name, const void *address, hy_reason_t *why)
{
    return address || hy_fail(why, "%s is NULL; pass the address of local memory", name);
}

bool hy_try_aligned(const char *name, const void *address, size_t size, hy_reason_t *why)
{
    return (uintptr_t)address % size == 0 ||
           hy_fail(why, "%s %p is misaligned; align it to %zu bytes", name, address, size);
}

bool hy_try_comparison(int cmp, hy_reason_t *why)
{
    return halyard_is_comparison(cmp) ||
           hy_fail(why, "cmp %d is not a comparison; pass SHMEM_CMP_EQ, _NE, _GT, _GE, _LT or _LE",
                   cmp);
}

bool hy_try_signal_op(int sig_op, hy_reason_t *why)
{
    return halyard_is_signal_op(sig_op) ||
           hy_fail(why,
                   "sig_op %d is not a signal operator; pass SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
                   sig_op);
}

bool hy_try_overlap(const void *dest, const void *source, size_t bytes, hy_reason_t *why)
{
    return dest == source || !halyard_overlap(dest, bytes, source, bytes) ||
           hy_fail(why,
                   "dest %p and source %p (%zu bytes) overlap in part; pass one array for both, or "
                   "separate ones",
                   dest, source, bytes);
}

HY_INLINE void insist(const char *call, bool holds, const hy_reason_t *why)
{
    if (HY_UNLIKELY(!holds))
        hy_fatal(call, "%s", why->text);
}

void hy_check_pe(const char *call, int pe, int npes)
{
    hy_reason_t why;

    insist(call, hy_try_pe(pe, npes, &why), &why);
}

hy_sym_offset_t hy_check_range(const char *call, const char *name, const void *address,
                               size_t bytes, bool may_be_constant)
{
    hy_sym_offset_t location;
    hy_reason_t why;

    if (!hy_try_range(name, address, bytes, may_be_constant, &location, &why)) {
        hy_job_require(call);
        hy_fatal(call, "%s", why.text);
    }
    return location;
}

void hy_check_local_block(const char *call, const char *name, const void *address, size_t bytes)
{
    hy_sym_offset_t location;

    if (hy_region_find(address, &location) && location.region < HY_SPACE_COUNT)
        hy_check_range(call, name, address, bytes, true);
    else if (!hy_job.p2p_levels && !hy_process_has_range(address, bytes))
        hy_fatal(call,
                 "%s %p (%zu bytes) is not all in this process's memory; check the pointer and the "
                 "number of elements",
                 name, address, bytes);
}

void hy_check_aligned(const char *call, const char *name, const void *address, size_t size)
{
    hy_reason_t why;

    insist(call, hy_try_aligned(name, address, size, &why), &why);
}

hy_sym_offset_t hy_check_word(const char *call, const char *name, const void *address, size_t size)
{
    const hy_sym_offset_t location = hy_check_symmetric(call, name, address, size);

    hy_check_aligned(call, name, address, size);
    return location;
}

void hy_check_overlap(const char *call, const void *dest, const void *source, size_t bytes)
{
    hy_reason_t why;

    insist(call, hy_try_overlap(dest, source, bytes, &why), &why);
}

void hy_check_flags(const char *call, const char *name, long flags, long known, const char *choices)
{
    if (flags & ~known)
        hy_fatal(call, "%s %#lx has unknown bits; pass 0 or %s", name, (unsigned long)flags,
                 choices);
}

void hy_check_local(const char *call, const char *name, const void *address)
{
    hy_reason_t why;

    insist(call, hy_try_local(name, address, &why), &why);
}

void hy_reject_root(const char *call, int root, int members)
{
    hy_fatal(call,
             "PE_root %d is out of range; pass the root's number among the callers, from 0 to %d",
             root, members - 1);
}

void hy_reject_unlock(const char *call, const void *lock)
{
    hy_fatal(call, "nobody holds the lock at %p; take it with shmem_set_lock first", lock);
}

void hy_reject_unit(const char *call, int sender, size_t its_bytes, size_t own_bytes)
{
    hy_fatal(call,
             "PE %d sent units of %zu bytes, but this PE's have %zu; pass the same type and width "
             "on all PEs",
             sender, its_bytes, own_bytes);
}

void hy_check_comparison(const char *call, int cmp)
{
    hy_reason_t why;

    insist(call, hy_try_comparison(cmp, &why), &why);
}

void hy_check_signal_op(const char *call, int sig_op)
{
    hy_reason_t why;

    insist(call, hy_try_signal_op(sig_op, &why), &why);
}

void hy_check_space(const char *call, shmemx_space_t space)
{
    if ((unsigned)space >= HY_SPACE_COUNT)
        hy_fatal(call, "%d is not a space; pass SHMEMX_SPACE_HOST, _PINNED or _DEVICE", (int)space);
}

void hy_reject_counts(const char *call, int members)
{
    hy_fatal(call,
             "the counts add up to more than any memory holds; set one for each of the %d "
             "members, in elements",
             members);
}

void hy_reject_overflow(const char *call, size_t nelems, size_t dest_nelems, int pe, size_t most)
{
    hy_fatal(call,
             "%zu elements would arrive, %zu of them from PE %d, but dest_nelems is %zu; pass a "
             "larger dest, or send fewer",
             nelems, most, pe, dest_nelems);
}

void hy_reject_overwrite(const char *call, const void *dest, const void *source)
{
    hy_fatal(call,
             "results at dest %p would overwrite source %p while it is read; pass separate arrays",
             dest, source);
}
