/* Transports have no atomics on 2 bytes, so this compares and swaps the word around the half. */
#include "runtime/half_atomic.h"

#include "coll/half.h"
#include "rma/access.h"
#include "rma/check.h"

uint16_t hy_half_atomic(const char *call, shmemx_op_t op, void *dest, uint16_t operand, int pe)
{
    const size_t size = sizeof(uint32_t), shift = (uintptr_t)dest % size * 8;
    const void *word = (const void *)hy_round_down((uintptr_t)dest, size);

    if (op != SHMEMX_OP_FETCH && op != SHMEMX_OP_REPLACE && op != SHMEMX_OP_SUM)
        hy_fatal(call, "op %d does not work on a half; pass SHMEMX_OP_FETCH, _REPLACE or _SUM",
                 (int)op);
    hy_check_aligned(call, "dest", dest, sizeof operand);

    uint64_t seen = hy_atomic_word(call, HALYARD_ATOMIC_FETCH, word, size, 0, 0, pe);
    for (uint64_t expected = ~seen; op != SHMEMX_OP_FETCH && seen != expected;) {
        const uint16_t old = (uint16_t)(seen >> shift);
        const uint16_t result =
            op == SHMEMX_OP_SUM ? hy_to_half(hy_from_half(old) + hy_from_half(operand)) : operand;

        expected = seen;
        seen = hy_atomic_word(call, HALYARD_ATOMIC_COMPARE_SWAP, word, size,
                              expected ^ (uint64_t)(old ^ result) << shift, expected, pe);
    }
    return (uint16_t)(seen >> shift);
}
