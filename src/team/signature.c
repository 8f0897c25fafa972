#include "team/signature.h"

#include "diag/deadlock.h"
#include "memory/region.h"
#include "util/error.h"

#include <halyard/device/signature.h>
#include <inttypes.h>
#include <stdio.h>

static const char *element_class(halyard_element_t element)
{
    if (element & HALYARD_COMPLEX)
        return "complex";
    if (element & HALYARD_BFLOAT)
        return "bfloat16";
    if (element & HALYARD_FLOATING)
        return "floating-point";
    return element & HALYARD_SIGNED ? "signed" : "unsigned";
}

/* Completes the sentence "PE 3 ...". */
static void describe(hy_signature_t signature, char *text, size_t room)
{
    static const char *const reductions[] = {[HALYARD_AND] = "ANDs",
                                             [HALYARD_OR] = "ORs",
                                             [HALYARD_XOR] = "XORs",
                                             [HALYARD_MIN] = "takes the minimum of",
                                             [HALYARD_MAX] = "takes the maximum of",
                                             [HALYARD_PROD] = "multiplies",
                                             [HALYARD_SUM] = "sums",
                                             [HALYARD_SUM_INSCAN] = "scans inclusively",
                                             [HALYARD_SUM_EXSCAN] = "scans exclusively"};
    const hy_sync_kind_t kind = signature.code & 0xff;
    const int detail = (int32_t)signature.code >> 8;
    const int low = detail & (HY_DETAIL_STEP - 1), high = detail / HY_DETAIL_STEP;
    const uint64_t argument = signature.argument;

    switch (kind) {
    case HY_SYNC_START:
        snprintf(text, room, "starts with HALYARD_CHECK=%s", argument ? "on" : "off");
        break;
    case HY_SYNC_BARRIER:
        snprintf(text, room, "is in a barrier");
        break;
    case HY_SYNC_FINALIZE:
        snprintf(text, room, "is finalizing or exiting%s", argument ? " with a profile" : "");
        break;
    case HY_SYNC_ALLOCATE:
        snprintf(text, room, "allocates %" PRIu64 " bytes of the %s (alignment %zu)", argument,
                 hy_region_name(low), (size_t)1 << high);
        break;
    case HY_SYNC_FREE:
    case HY_SYNC_RESIZE:
        snprintf(text, room, "%s the block at offset %" PRIu64 " of the %s",
                 kind == HY_SYNC_FREE ? "frees" : "resizes", argument, hy_region_name(low));
        break;
    case HY_SYNC_SPLIT:
        snprintf(text, room, "splits off a team with start %d, stride %d and size %d",
                 (int)(argument >> 32), detail, (int)argument);
        break;
    case HY_SYNC_SPLIT_2D:
        snprintf(text, room, "splits the team into rows of %d", (int)argument);
        break;
    case HY_SYNC_DESTROY:
        snprintf(text, room, "destroys the team");
        break;
    case HY_SYNC_BROADCAST:
        snprintf(text, room, "broadcasts %" PRIu64 " bytes from root %d", argument, detail);
        break;
    case HY_SYNC_COLLECT:
        snprintf(text, room, "is in a collect");
        break;
    case HY_SYNC_FCOLLECT:
        snprintf(text, room, "collects %" PRIu64 " bytes from each PE", argument);
        break;
    case HY_SYNC_ALLTOALL:
        snprintf(text, room, "exchanges %" PRIu64 " bytes with each PE (source stride %d)",
                 argument, detail);
        break;
    case HY_SYNC_ALLTOALLV:
        snprintf(text, room, "exchanges varying numbers of elements of %" PRIu64 " bytes",
                 argument);
        break;
    case HY_SYNC_FOREST:
        snprintf(text, room, "makes a forest in space %d, for units of up to %" PRIu64 " bytes",
                 low, argument);
        break;
    case HY_SYNC_GRAPH:
        snprintf(text, room, "makes a graph with an arena of %" PRIu64 " bytes in space %d",
                 argument, low);
        break;
    case HY_SYNC_END_GRAPH:
        snprintf(text, room, "destroys the graph at offset %" PRIu64, argument);
        break;
    case HY_SYNC_REDUCE:
    case HY_SYNC_REDUCE_SCATTER:
        snprintf(text, room, "%s %" PRIu64 " %s elements of %zu bytes%s", reductions[high],
                 argument, element_class((unsigned)low), halyard_element_size((unsigned)low),
                 kind == HY_SYNC_REDUCE ? "" : " for each PE, in a reduce-scatter");
        break;
    default:
        snprintf(text, room, "is in the library's own set-up");
    }
}

void hy_reject_mismatch(const char *call, int pe, hy_signature_t its, int other_pe,
                        hy_signature_t others)
{
    char texts[2][128];

    if (its.code == HY_SYNC_FINALIZE)
        hy_deadlock_reject_if_exited(call, pe);
    if (others.code == HY_SYNC_FINALIZE)
        hy_deadlock_reject_if_exited(call, other_pe);
    describe(its, texts[0], sizeof texts[0]);
    describe(others, texts[1], sizeof texts[1]);
    hy_fatal(call, "PE %d %s, but PE %d %s; %s on all PEs", pe, texts[0], other_pe, texts[1],
             its.code == HY_SYNC_START ? "use the same settings"
                                       : "make the same collective calls in the same order");
}

hy_signature_t hy_signature_from_gpu(uint64_t word)
{
    static const hy_sync_kind_t kinds[] = {
        [HALYARD_BROADCAST] = HY_SYNC_BROADCAST, [HALYARD_COLLECT] = HY_SYNC_COLLECT,
        [HALYARD_FCOLLECT] = HY_SYNC_FCOLLECT,   [HALYARD_ALLTOALL] = HY_SYNC_ALLTOALL,
        [HALYARD_REDUCE] = HY_SYNC_REDUCE,       [HALYARD_REDUCE_SCATTER] = HY_SYNC_REDUCE_SCATTER,
        [HALYARD_ALLTOALLV] = HY_SYNC_ALLTOALLV, [HALYARD_BARRIER] = HY_SYNC_BARRIER};
    const hy_sync_kind_t kind = kinds[halyard_field(word, 0, HALYARD_DETAIL_SHIFT)];
    const uint64_t bytes = halyard_field(word, HALYARD_BYTES_SHIFT, HALYARD_CALL_SHIFT);
    const uint64_t detail = halyard_field(word, HALYARD_DETAIL_SHIFT, HALYARD_ON_HOST_SHIFT);
    const uint64_t element = halyard_field(word, HALYARD_DETAIL_SHIFT, HALYARD_REDUCTION_SHIFT);
    const uint64_t reduction = halyard_field(word, HALYARD_REDUCTION_SHIFT, HALYARD_ON_HOST_SHIFT);

    if (kind == HY_SYNC_REDUCE || kind == HY_SYNC_REDUCE_SCATTER)
        return hy_signature(kind, (uint32_t)(element + HY_DETAIL_STEP * reduction),
                            bytes / halyard_element_size((halyard_element_t)element));
    return hy_signature(kind, (uint32_t)hy_max(detail, kind == HY_SYNC_ALLTOALL), bytes);
}

void hy_reject_gpu_mismatch(const char *call, int pe, uint64_t its, int other_pe, uint64_t others)
{
    if ((its ^ others) == HALYARD_ON_HOST)
        hy_fatal(call,
                 "PE %d passes an array in host memory, but PE %d passes only memory that its GPU "
                 "can address; pass host memory on all PEs, or on none",
                 its & HALYARD_ON_HOST ? pe : other_pe, its & HALYARD_ON_HOST ? other_pe : pe);
    hy_reject_mismatch(call, pe, hy_signature_from_gpu(its), other_pe,
                       hy_signature_from_gpu(others));
}
