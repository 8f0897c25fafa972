/* A stream's own wait ends exactly when the comparison that it stands for holds. */
#include "stream_form.h"
#include "../support/check.h"

static bool ends(hy_stream_form_t form, uint64_t word, uint64_t top_bit)
{
    if (form.until == HY_UNTIL_EQUAL)
        return word == form.value;
    if (form.until == HY_UNTIL_ANY_BIT)
        return (word & form.value) != 0;
    return ((word - form.value) & top_bit) == 0;
}

/* A difference serves for words within half the range, and for one that is still 0. */
static void test_element(halyard_element_t element)
{
    const uint64_t top_bit = (uint64_t)1 << (8 * halyard_element_size(element) - 1),
                   all = 2 * top_bit - 1;
    const uint64_t edges[] = {0,           1,       2,           1000,    top_bit - 2,
                              top_bit - 1, top_bit, top_bit + 1, all - 1, all};
    const uint64_t bias = element & HALYARD_SIGNED ? top_bit : 0;

    for (int cmp = SHMEM_CMP_EQ; cmp <= SHMEM_CMP_LE; cmp++) {
        for (size_t i = 0; i < COUNT(edges) * COUNT(edges); i++) {
            const uint64_t value = edges[i / COUNT(edges)], word = edges[i % COUNT(edges)];
            const hy_stream_form_t form = hy_stream_form(cmp, value, element);
            const uint64_t a = word ^ bias, b = form.value ^ bias;
            const bool is_near = word == 0 || (a > b ? a - b : b - a) < top_bit;

            if (form.until != HY_NO_STREAM_FORM && (form.until != HY_UNTIL_REACHED || is_near))
                CHECK(ends(form, word, top_bit) == halyard_compare(word, cmp, value, element));
        }
    }
    CHECK(hy_stream_form(SHMEM_CMP_EQ, (uint64_t)-5, element).value == all - 4);
    CHECK(hy_stream_form(SHMEM_CMP_NE, 0, element).until == HY_UNTIL_ANY_BIT);
    CHECK(hy_stream_form(SHMEM_CMP_GT, 7, element).until == HY_UNTIL_REACHED);
    CHECK(hy_stream_form(SHMEM_CMP_LE, 7, element).until == HY_NO_STREAM_FORM);
}

int main(void)
{
    test_element(HALYARD_ELEMENT(int32_t));
    test_element(HALYARD_ELEMENT(uint32_t));
    test_element(HALYARD_ELEMENT(int64_t));
    test_element(HALYARD_ELEMENT(uint64_t));
    CHECK(hy_stream_form(SHMEM_CMP_EQ, 1, HALYARD_ELEMENT(short)).until == HY_NO_STREAM_FORM);
    return 0;
}
