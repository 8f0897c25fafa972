#include "stream_form.h"

hy_stream_form_t hy_stream_form(int cmp, uint64_t value, halyard_element_t element)
{
    const size_t size = halyard_element_size(element);
    const uint64_t all_bits = UINT64_MAX >> (64 - 8 * size), top_bit = all_bits / 2 + 1;
    const bool is_signed = element & HALYARD_SIGNED;
    const hy_stream_form_t none = {HY_NO_STREAM_FORM, 0};

    value &= all_bits;
    if (size < sizeof(uint32_t))
        return none;
    if (cmp == SHMEM_CMP_GT && value != (is_signed ? top_bit - 1 : all_bits)) {
        cmp = SHMEM_CMP_GE;
        value = (value + 1) & all_bits;
    }

    if (cmp == SHMEM_CMP_EQ)
        return (hy_stream_form_t){HY_UNTIL_EQUAL, value};
    if ((cmp == SHMEM_CMP_NE && value == 0) || (cmp == SHMEM_CMP_GE && value == 1 && !is_signed))
        return (hy_stream_form_t){HY_UNTIL_ANY_BIT, all_bits};
    if (!is_signed && ((cmp == SHMEM_CMP_LE && value == 0) || (cmp == SHMEM_CMP_LT && value == 1)))
        return (hy_stream_form_t){HY_UNTIL_EQUAL, 0};
    if (is_signed && cmp == SHMEM_CMP_LT && value == 0)
        return (hy_stream_form_t){HY_UNTIL_ANY_BIT, top_bit};

    /* From these values on, a variable that is still 0 would be out of the difference's range. */
    if (cmp == SHMEM_CMP_GE && (is_signed ? value != top_bit : value < top_bit))
        return (hy_stream_form_t){HY_UNTIL_REACHED, value};
    return none;
}
