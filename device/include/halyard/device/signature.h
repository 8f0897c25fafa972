/*
 * What a member says of the collective that its GPU is in, as one word, so that members in
 * different ones are caught. Not an API.
 */
#ifndef HALYARD_DEVICE_SIGNATURE_H
#define HALYARD_DEVICE_SIGNATURE_H

#include <halyard/device/collective.h>

/*
 * From the lowest bit up: the pattern; the root, the source's stride, or the element and the
 * reduction; whether the CPUs do the work; the bytes of a chunk; and the call's number in its
 * channel.
 */
enum {
    HALYARD_DETAIL_SHIFT = 3,
    HALYARD_REDUCTION_SHIFT = 13,
    HALYARD_ON_HOST_SHIFT = 17,
    HALYARD_BYTES_SHIFT = 18,
    HALYARD_CALL_SHIFT = 58
};
enum { HALYARD_ON_HOST = 1 << HALYARD_ON_HOST_SHIFT };

/* Returns the bits from `first` up to `end`. */
HALYARD_SHARED uint64_t halyard_field(uint64_t word, unsigned first, unsigned end)
{
    return word << (64 - end) >> (64 - end + first);
}

/* The call's number is still 0. The chunks of a collect may differ, so they are left out. */
HALYARD_SHARED uint64_t halyard_signature(const halyard_collective_t *collective,
                                          halyard_reduction_t reduction, halyard_element_t element)
{
    const halyard_strides_t *chunk = &collective->chunk;
    const uint64_t bytes =
        collective->pattern == HALYARD_COLLECT ? 0 : halyard_chunk_bytes(collective);
    uint32_t detail = (uint32_t)collective->root;

    if (halyard_combines(collective)) {
        detail = element | reduction << (HALYARD_REDUCTION_SHIFT - HALYARD_DETAIL_SHIFT);
    } else if (!halyard_has_no_gaps(chunk)) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a block between gaps is one element. */
        detail = (uint32_t)chunk->source_step / (uint32_t)chunk->block;
    }
    return halyard_field(collective->pattern | (detail << HALYARD_DETAIL_SHIFT) % HALYARD_ON_HOST |
                             bytes << HALYARD_BYTES_SHIFT,
                         0, HALYARD_CALL_SHIFT);
}

enum { HALYARD_HASH_BITS = 15 };

/*
 * Every flag that a member waits for carries this, so it never passes a member that does something
 * else. The modulus is prime, so no difference in one field below that can vanish.
 */
HALYARD_SHARED uint32_t halyard_signature_hash(uint64_t signature)
{
    return (uint32_t)(signature % 32749);
}

#endif
