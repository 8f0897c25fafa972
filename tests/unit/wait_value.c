/* A stream's own waits never hold back a word that satisfies the comparison. */
#include "gpu/wait_value.h"
#include "../support/check.h"

static bool ends_all(const hy_wait_value_plan_t *plan, uint64_t word, uint64_t top_bit)
{
    bool ends = true;

    for (const hy_value_wait_t *wait = plan->waits; wait < plan->waits + plan->count; wait++)
        ends &= wait->until == HY_UNTIL_EQUAL     ? word == wait->value
                : wait->until == HY_UNTIL_ANY_BIT ? (word & wait->value) != 0
                                                  : ((word - wait->value) & top_bit) == 0;
    return ends;
}

/* Any waits at all must also hold back every other word, or a kernel would spin. */
static void check(int cmp, uint64_t value, uint64_t word, halyard_element_t element)
{
    const uint64_t top_bit = (uint64_t)1 << (8 * halyard_element_size(element) - 1);
    hy_wait_value_plan_t plan;

    hy_wait_value_plan(cmp, value, element, &plan);
    CHECK(!plan.is_exact || plan.count <= 1);
    if (plan.count > 0 || plan.is_exact)
        CHECK(ends_all(&plan, word & (2 * top_bit - 1), top_bit) ==
              halyard_compare(word, cmp, value, element));
}

static void expect_plan(int cmp, uint64_t value, halyard_element_t element, unsigned count,
                        bool is_exact)
{
    hy_wait_value_plan_t plan;

    hy_wait_value_plan(cmp, value, element, &plan);
    CHECK(plan.count == count && plan.is_exact == is_exact);
}

static void test_element(halyard_element_t element)
{
    const uint64_t top_bit = (uint64_t)1 << (8 * halyard_element_size(element) - 1),
                   all = 2 * top_bit - 1;
    const uint64_t edges[] = {0,           1,       2,           5,           1000,    top_bit - 2,
                              top_bit - 1, top_bit, top_bit + 1, top_bit + 5, all - 1, all};
    const bool is_signed = element & HALYARD_SIGNED;
    uint64_t seed = element;

    for (int cmp = SHMEM_CMP_EQ; cmp <= SHMEM_CMP_LE; cmp++) {
        for (size_t i = 0; i < COUNT(edges) * COUNT(edges); i++)
            check(cmp, edges[i / COUNT(edges)], edges[i % COUNT(edges)], element);
        for (int i = 0; i < 20000; i++) {
            const uint64_t value = (next_random(&seed) << 33 ^ next_random(&seed)) >> i % 64;

            check(cmp, value, value ^ next_random(&seed) << i % 61 >> i % 31, element);
        }
    }
    expect_plan(SHMEM_CMP_EQ, (uint64_t)-5, element, 1, true);
    expect_plan(SHMEM_CMP_NE, 0, element, 1, true);
    expect_plan(SHMEM_CMP_GE, 0, element, is_signed, true);
    expect_plan(SHMEM_CMP_GT, 7, element, is_signed ? 2 : 1, !is_signed);
    expect_plan(SHMEM_CMP_GE, 7, element, is_signed ? 2 : 3, false);
    expect_plan(SHMEM_CMP_LE, 7, element, is_signed ? 0 : 2, false);
}

int main(void)
{
    test_element(HALYARD_ELEMENT(int32_t));
    test_element(HALYARD_ELEMENT(uint32_t));
    test_element(HALYARD_ELEMENT(int64_t));
    test_element(HALYARD_ELEMENT(uint64_t));
    expect_plan(SHMEM_CMP_EQ, 1, HALYARD_ELEMENT(short), 0, false);
    return 0;
}
