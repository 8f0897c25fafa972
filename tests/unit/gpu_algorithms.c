/* How a stream's collective is run, and how members' signatures differ, with no GPU. */
#include "../support/check.h"
#include "coll/gpu/choice.h"

enum { KIB = 1 << 10, MIB = 1 << 20, POOL_AT = 1 << 30 };

static hy_collective_task_t choose(halyard_pattern_t pattern, halyard_reduction_t reduction,
                                   size_t chunk, int members, size_t blocks, bool kernels_wait)
{
    hy_collective_task_t task = {
        .team.size = members,
        .collective = halyard_collective(pattern, NULL, NULL, halyard_contiguous(chunk), 0),
        .reduction = reduction,
        .pool = hy_ll_pool_divide(POOL_AT, HALYARD_LL_POOL_BYTES, blocks, members)};

    hy_collective_choose(&task, blocks, kernels_wait);
    return task;
}

static void test_table(void)
{
    static const struct {
        halyard_pattern_t pattern;
        halyard_reduction_t reduction;
        size_t chunk;
        int members;
        hy_algorithm_t algorithm, staged;
    } rows[] = {{HALYARD_REDUCE, HALYARD_SUM, KIB, 8, HY_ONE_SHOT, HY_TWO_SHOT},
                {HALYARD_REDUCE, HALYARD_SUM, (size_t)64 * KIB, 8, HY_TWO_SHOT, HY_TWO_SHOT},
                {HALYARD_REDUCE, HALYARD_SUM, (size_t)64 * KIB, 2, HY_ONE_SHOT, HY_ONE_SHOT},
                {HALYARD_REDUCE, HALYARD_SUM, (size_t)16 * MIB, 8, HY_DIRECT, HY_TWO_SHOT},
                {HALYARD_REDUCE, HALYARD_SUM_INSCAN, (size_t)512 * KIB, 8, HY_DIRECT, HY_ONE_SHOT},
                {HALYARD_FCOLLECT, 0, 0, 1, HY_ONE_SHOT, HY_ONE_SHOT},
                {HALYARD_ALLTOALL, 0, SIZE_MAX, 8, HY_DIRECT, HY_ONE_SHOT},
                {HALYARD_COLLECT, 0, 8, 8, HY_DIRECT, HY_ONE_SHOT},
                {HALYARD_ALLTOALLV, 0, 8, 8, HY_DIRECT, HY_ONE_SHOT}};

    for (size_t i = 0; i < COUNT(rows); i++) {
        const hy_collective_task_t task =
            choose(rows[i].pattern, rows[i].reduction, rows[i].chunk, rows[i].members, 131, true);

        CHECK(task.algorithm == rows[i].algorithm && task.staged == rows[i].staged);
    }
    CHECK(choose(HALYARD_REDUCE, HALYARD_SUM, MIB, 8, 131, true).algorithm == HY_TWO_SHOT);
    CHECK(choose(HALYARD_REDUCE, HALYARD_SUM, MIB, 8, 15, true).algorithm == HY_DIRECT);
    CHECK(choose(HALYARD_REDUCE, HALYARD_SUM, KIB, 8, 131, false).algorithm == HY_DIRECT);
}

/* The buffers lie within the pool, every member has a slot, and no grid is empty or too large. */
static void check_limits(int members, size_t blocks)
{
    const hy_ll_pool_t pool = hy_ll_pool_divide(POOL_AT, HALYARD_LL_POOL_BYTES, blocks, members);

    CHECK(pool.epochs + pool.blocks * sizeof(uint32_t) <= pool.buffers);
    CHECK(pool.buffers + (size_t)2 * pool.blocks * pool.buffer_bytes <=
          POOL_AT + HALYARD_LL_POOL_BYTES);
    CHECK(pool.slot_packets > 0 && pool.buffers % 128 == 0 && pool.buffer_bytes % 128 == 0);
    CHECK((size_t)(members - 1) * pool.slot_packets * sizeof(halyard_ll_packet_t) <=
          pool.buffer_bytes);
    for (halyard_pattern_t pattern = 0; pattern < HALYARD_BARRIER; pattern++) {
        for (size_t chunk = 1; chunk < (size_t)1 << 34; chunk = chunk * 3 + 1) {
            const hy_collective_task_t task =
                choose(pattern, HALYARD_SUM, chunk, members, blocks, true);

            CHECK(task.operands.blocks >= 1 &&
                  task.operands.blocks <= (task.algorithm == HY_DIRECT ? blocks : pool.blocks));
        }
    }
}

static uint32_t hash_of(halyard_pattern_t pattern, size_t bytes, int root,
                        halyard_reduction_t reduction, halyard_element_t element)
{
    const halyard_collective_t collective =
        halyard_collective(pattern, NULL, NULL, halyard_contiguous(bytes), root);
    const uint32_t hash =
        halyard_signature_hash(halyard_signature(&collective, reduction, element));

    CHECK(hash >> HALYARD_HASH_BITS == 0);
    return hash;
}

/* A difference in one argument always changes the flags, at any size that a kernel sends by LL. */
static void test_hashes(void)
{
    const uint32_t sum = hash_of(HALYARD_REDUCE, 0, 0, HALYARD_SUM, 4);

    for (size_t bytes = 1; bytes <= (size_t)HALYARD_LL_PACKETS * HALYARD_VECTOR_BYTES; bytes++)
        CHECK(hash_of(HALYARD_REDUCE, bytes, 0, HALYARD_SUM, 4) != sum);
    for (halyard_reduction_t reduction = 0; reduction <= HALYARD_SUM_EXSCAN; reduction++)
        CHECK((hash_of(HALYARD_REDUCE, 0, 0, reduction, 4) == sum) == (reduction == HALYARD_SUM));
    for (halyard_element_t element = 1; element < 2 * HALYARD_BFLOAT; element++)
        CHECK((hash_of(HALYARD_REDUCE, 0, 0, HALYARD_SUM, element) == sum) == (element == 4));
    for (int root = 1; root < 4096; root++)
        CHECK(hash_of(HALYARD_BROADCAST, 8, root, 0, 0) != hash_of(HALYARD_BROADCAST, 8, 0, 0, 0));
    CHECK(hash_of(HALYARD_REDUCE_SCATTER, 0, 0, HALYARD_SUM, 4) != sum);
    CHECK(hash_of(HALYARD_COLLECT, 8, 0, 0, 0) == hash_of(HALYARD_COLLECT, 24, 0, 0, 0));
}

int main(void)
{
    static const size_t grids[] = {1, 15, 65, 131, 147, 300};

    test_table();
    for (int members = 1; members <= HY_MOST_GPU_MEMBERS; members++)
        for (size_t i = 0; i < COUNT(grids); i++)
            check_limits(members, grids[i]);
    test_hashes();
    return 0;
}
