#include "core/check.h"

#include "core/job.h"
#include "util/error.h"

#include <halyard/operations.h>

void hy_check_pe(const char *call, int pe, int npes)
{
    if (pe < 0 || pe >= npes)
        hy_fatal(call, "PE %d is out of range; pass a number from 0 to %d", pe, npes - 1);
}

hy_place_t hy_check_range(const char *call, const char *name, const void *address, size_t bytes,
                          bool may_be_constant)
{
    hy_place_t place;

    if (!hy_segment_find(address, &place)) {
        hy_job_require(call);
        hy_fatal(call, "%s %p (%zu bytes) is not symmetric; allocate it with shmem_malloc", name,
                 address, bytes);
    }
    if (!hy_segment_holds(&hy_segments[place.segment], place.offset, bytes))
        hy_fatal(call,
                 "%s %p (%zu bytes) runs past the end of the %s; check the number of elements",
                 name, address, bytes, hy_segment_name(place.segment));
    if (place.segment == HY_SEGMENT_CONSTANT && !may_be_constant)
        hy_fatal(call, "%s %p is read-only; declare it without const", name, address);
    return place;
}

void hy_check_aligned(const char *call, const char *name, const void *address, size_t size)
{
    if ((uintptr_t)address % size != 0)
        hy_fatal(call, "%s %p is misaligned; align it to %zu bytes", name, address, size);
}

hy_place_t hy_check_word(const char *call, const char *name, const void *address, size_t size)
{
    const hy_place_t place = hy_check_symmetric(call, name, address, size);

    hy_check_aligned(call, name, address, size);
    return place;
}

hy_arrays_t hy_check_reduction(const char *call, const void *dest, const void *source, size_t bytes)
{
    const hy_arrays_t arrays = {hy_check_symmetric(call, "dest", dest, bytes),
                                hy_check_readable(call, "source", source, bytes)};

    if (dest != source && halyard_overlap(dest, bytes, source, bytes))
        hy_fatal(call,
                 "dest %p and source %p (%zu bytes) overlap in part; pass one array for both, or "
                 "separate ones",
                 dest, source, bytes);
    return arrays;
}

void hy_check_flags(const char *call, const char *name, long flags, long known, const char *choices)
{
    if (flags & ~known)
        hy_fatal(call, "%s %#lx has unknown bits; pass 0 or %s", name, (unsigned long)flags,
                 choices);
}

void hy_check_local(const char *call, const char *name, const void *address)
{
    if (!address)
        hy_fatal(call, "%s is NULL; pass the address of local memory", name);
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
    if (!halyard_is_comparison(cmp))
        hy_fatal(call, "cmp %d is not a comparison; pass SHMEM_CMP_EQ, _NE, _GT, _GE, _LT or _LE",
                 cmp);
}

void hy_check_signal_op(const char *call, int sig_op)
{
    if (!halyard_is_signal_op(sig_op))
        hy_fatal(call,
                 "sig_op %d is not a signal operator; pass SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
                 sig_op);
}

void hy_check_space(const char *call, shmemx_space_t space)
{
    if ((unsigned)space >= HY_SPACE_COUNT)
        hy_fatal(call, "%d is not a space; pass SHMEMX_SPACE_HOST, _PINNED or _DEVICE", (int)space);
}
