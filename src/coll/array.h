/* The arrays of a CPU's collective. Each may be any memory of the caller's, symmetric or not. */
#ifndef HY_COLL_ARRAY_H
#define HY_COLL_ARRAY_H

#include "coll/access.h"
#include "rma/check.h"
#include "rma/strided.h"
#include "shm/copy.h"
#include "team/team.h"

#include <stdlib.h>

/* Two words, which travel in registers. Setting `bits` spares the compiler from merging fields. */
typedef struct {
    char *address;
    union {
        struct {
            uint64_t region : 8, offset : 54; /* Only if it is shared. */
            uint64_t is_shared : 1;           /* The node's other members can use it where it is. */
            uint64_t is_direct : 1;           /* This CPU can load and store its elements. */
        };
        uint64_t bits;
    };
} hy_array_t;

HY_INLINE hy_array_t hy_array(const void *address, hy_sym_offset_t location, bool is_shared,
                              bool is_direct)
{
    const hy_array_t fields = {.region = location.region,
                               .offset = location.offset,
                               .is_shared = is_shared,
                               .is_direct = is_direct};

    return (hy_array_t){.address = (char *)address, .bits = fields.bits};
}

hy_array_t hy_array_check_slowly(const char *call, const void *address, size_t bytes,
                                 size_t alignment, bool is_source);

/*
 * Checks a source or a dest, which may be NULL if it has no bytes. The loops of reductions need
 * their elements aligned, so an array that is not is only ever copied.
 */
HY_INLINE hy_array_t hy_array_check(const char *call, const void *address, size_t bytes,
                                    size_t alignment, bool is_source)
{
    hy_sym_offset_t location;

    if (hy_host_heap_holds(address, bytes, &location) &&
        HY_LIKELY(((uintptr_t)address & (alignment - 1)) == 0))
        return hy_array(address, location, true, true);
    if (bytes == 0)
        return hy_array(address, (hy_sym_offset_t){0}, true, true);
    return hy_array_check_slowly(call, address, bytes, alignment, is_source);
}

#define hy_array_source(...) hy_array_check(__VA_ARGS__, true)
#define hy_array_dest(...) hy_array_check(__VA_ARGS__, false)

/* The part of an array from `offset` on. */
HY_INLINE hy_array_t hy_array_from(hy_array_t array, size_t offset)
{
    array.address += offset;
    array.offset += offset;
    return array;
}

/* Host memory of the library's own. */
HY_INLINE hy_array_t hy_array_private(void *address)
{
    return hy_array(address, (hy_sym_offset_t){0}, false, true);
}

/*
 * Copies between any two kinds of this PE's memory. On return the source is free, and host memory
 * has the data. The GPU has it after hy_coll_flush.
 */
void hy_array_copy_any(const char *call, const hy_team_t *team, void *dest, const void *source,
                       const halyard_strides_t *strides);

/* The same. `are_direct` says that both sides are known to be host memory. */
HY_INLINE void hy_array_copy(const char *call, const hy_team_t *team, void *dest,
                             const void *source, size_t bytes, bool are_direct)
{
    if (HY_LIKELY(are_direct))
        hy_copy(dest, source, bytes);
    else
        hy_array_copy_any(call, team, dest, source, &(halyard_strides_t){1, bytes, bytes, bytes});
}

/* A private array: the caller's `small` buffer if `bytes` fit there, or else from the heap. */
HY_INLINE hy_array_t hy_array_temporary(const char *call, void *small, size_t room, size_t bytes)
{
    return hy_array_private(bytes <= room ? small : hy_allocate(call, 1, bytes));
}

HY_INLINE void hy_array_free_temporary(void *temporary, const void *small)
{
    if (temporary != small)
        free(temporary);
}

/* Unless `work` is dest itself, completes a copy of it to dest, and frees it as a temporary. */
HY_INLINE void hy_array_write_back(const char *call, const hy_team_t *team, void *dest, void *work,
                                   size_t bytes, const void *small)
{
    if (HY_LIKELY(work == dest))
        return;
    hy_array_copy(call, team, dest, work, bytes, false);
    hy_coll_flush(call, team);
    hy_array_free_temporary(work, small);
}

/* How an array's elements lie. Offsets and sizes count their bytes as if they were packed. */
typedef struct {
    size_t element; /* 0 if neither array of the collective has gaps. */
    size_t step;
} hy_layout_t;

/* Returns how far the element at a packed offset is from the array's start. */
HY_INLINE size_t hy_layout_offset(hy_layout_t layout, size_t offset)
{
    return HY_LIKELY(layout.element == 0) ? offset : offset / layout.element * layout.step;
}

HY_INLINE size_t hy_layout_span(hy_layout_t layout, size_t bytes)
{
    if (HY_LIKELY(layout.element == 0) || bytes == SIZE_MAX)
        return bytes;
    return halyard_span(&(halyard_strides_t){bytes / layout.element, layout.element, 0, 0},
                        layout.step);
}

HY_INLINE hy_layout_t hy_layout_packed(hy_layout_t layout)
{
    return (hy_layout_t){layout.element, layout.element};
}

HY_INLINE halyard_strides_t hy_layout_strides(hy_layout_t to, hy_layout_t from, size_t bytes)
{
    if (HY_LIKELY(to.element == 0))
        return halyard_contiguous(bytes);
    return (halyard_strides_t){bytes / to.element, to.element, to.step, from.step};
}

/* Copies like hy_array_copy, between arrays that may have gaps. */
HY_INLINE void hy_array_copy_strided(const char *call, const hy_team_t *team, void *dest,
                                     const void *source, hy_layout_t to, hy_layout_t from,
                                     size_t bytes, bool are_direct)
{
    if (HY_LIKELY(to.element == 0)) {
        hy_array_copy(call, team, dest, source, bytes, are_direct);
        return;
    }

    const halyard_strides_t strides = hy_layout_strides(to, from, bytes);
    hy_array_copy_any(call, team, dest, source, &strides);
}

#endif
