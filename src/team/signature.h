/* What a PE says of the collective call that it is in, so that PEs in different ones are caught. */
#ifndef HY_TEAM_SIGNATURE_H
#define HY_TEAM_SIGNATURE_H

#include "util/base.h"

#include <halyard/operations.h>

/* What `detail` and `argument` mean follows each kind. */
typedef enum {
    HY_SYNC_INTERNAL,
    HY_SYNC_START, /* 0, HALYARD_CHECK */
    HY_SYNC_BARRIER,
    HY_SYNC_FINALIZE,
    HY_SYNC_ALLOCATE,      /* space + HY_DETAIL_STEP * log2(alignment), bytes */
    HY_SYNC_FREE,          /* space, offset */
    HY_SYNC_RESIZE,        /* space, offset */
    HY_SYNC_SPLIT,         /* stride, start << 32 | size */
    HY_SYNC_SPLIT_2D,      /* 0, xrange */
    HY_SYNC_DESTROY,       /* 0, 0 */
    HY_SYNC_BROADCAST,     /* root, bytes */
    HY_SYNC_COLLECT,       /* 0, 0 */
    HY_SYNC_FCOLLECT,      /* 0, bytes */
    HY_SYNC_ALLTOALL,      /* source stride, bytes for each member */
    HY_SYNC_ALLTOALLV,     /* 0, bytes in an element */
    HY_SYNC_FOREST,        /* space, bytes in the largest unit */
    HY_SYNC_GRAPH,         /* space, bytes in the arena */
    HY_SYNC_END_GRAPH,     /* 0, offset of its words */
    HY_SYNC_REDUCE,        /* element + HY_DETAIL_STEP * halyard_reduction_t, count */
    HY_SYNC_REDUCE_SCATTER /* the same, with the count of a block */
} hy_sync_kind_t;

enum { HY_DETAIL_STEP = 0x1000 };

typedef struct {
    uint32_t code; /* The kind in the low byte, and the detail above it. */
    uint64_t argument;
} hy_signature_t;

HY_INLINE hy_signature_t hy_signature(hy_sync_kind_t kind, uint32_t detail, uint64_t argument)
{
    return (hy_signature_t){kind | detail << 8, argument};
}

/* What a CPU would say of a call that has a signature of halyard/device/signature.h. */
hy_signature_t hy_signature_from_gpu(uint64_t word);

/* Ends the job, saying what each of the two PEs is doing. */
_Noreturn void hy_reject_mismatch(const char *call, int pe, hy_signature_t its, int other_pe,
                                  hy_signature_t others);

/* The same, for the signatures of halyard/device/signature.h. */
_Noreturn void hy_reject_gpu_mismatch(const char *call, int pe, uint64_t its, int other_pe,
                                      uint64_t others);

#endif
