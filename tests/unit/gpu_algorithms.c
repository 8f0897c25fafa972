/* How a stream's collective is run, and how members' signatures differ, with no GPU. */
#include "../support/check.h"
#include "coll/gpu/choice.h"

enum { KIB = 1 << 10, MIB = 1 << 20, POOL_AT = 1 << 30 };

enum {
    POOLED = HALYARD_LL_POOL_BYTES / 2,
    FEW = HALYARD_FEW_LL_PACKETS * sizeof(halyard_ll_packet_t)
};

static hy_collective_task_t task_of(halyard_pattern_t pattern, halyard_reduction_t reduction,
                                    size_t chunk, int members, uint32_t buffer_bytes)
{
    return (hy_collective_task_t){
        .team.size = members,
        .collective = halyard_collective(pattern, NULL, NULL, halyard_contiguous(chunk), 0),
        .reduction = reduction,
        .buffers.bytes = buffer_bytes};
}

static void test_table(void)
{
    static const struct {
        halyard_pattern_t pattern;
        halyard_reduction_t reduction;
        size_t chunk;
        int members;
        uint32_t buffer_bytes;
        size_t blocks;
        hy_algorithm_t algorithm;
    } rows[] = {{HALYARD_REDUCE, HALYARD_SUM, KIB, 8, POOLED, 131, HY_ONE_SHOT},
                {HALYARD_REDUCE, HALYARD_SUM, KIB, 8, FEW, 131, HY_DIRECT},
                {HALYARD_REDUCE, HALYARD_SUM, (size_t)64 * KIB, 8, POOLED, 131, HY_TWO_SHOT},
                {HALYARD_REDUCE, HALYARD_SUM, (size_t)64 * KIB, 2, POOLED, 131, HY_ONE_SHOT},
                {HALYARD_REDUCE, HALYARD_SUM, (size_t)512 * KIB, 8, POOLED, 131, HY_TWO_SHOT},
                {HALYARD_REDUCE, HALYARD_SUM, (size_t)512 * KIB, 8, POOLED, 7, HY_DIRECT},
                {HALYARD_REDUCE, HALYARD_SUM, (size_t)16 * MIB, 8, POOLED, 131, HY_DIRECT},
                {HALYARD_REDUCE, HALYARD_SUM_INSCAN, (size_t)64 * KIB, 8, POOLED, 131, HY_ONE_SHOT},
                {HALYARD_FCOLLECT, 0, 0, 1, FEW, 131, HY_ONE_SHOT},
                {HALYARD_ALLTOALL, 0, SIZE_MAX, 8, POOLED, 131, HY_DIRECT},
                {HALYARD_COLLECT, 0, 8, 8, POOLED, 131, HY_DIRECT},
                {HALYARD_ALLTOALLV, 0, 8, 8, POOLED, 131, HY_DIRECT}};

    for (size_t i = 0; i < COUNT(rows); i++) {
        const hy_collective_task_t task = task_of(rows[i].pattern, rows[i].reduction, rows[i].chunk,
                                                  rows[i].members, rows[i].buffer_bytes);

        CHECK(hy_collective_choose(&task, rows[i].blocks) == rows[i].algorithm);
    }
}

/* Every share has a slot within the LL buffer, and no grid or block is empty or too large. */
static void check_plan(const hy_collective_task_t *task, size_t most_blocks)
{
    const hy_algorithm_t algorithm = hy_collective_choose(task, most_blocks);
    const size_t rows = hy_ll_rows(&task->team);
    hy_ll_task_t plan;
    const unsigned blocks = algorithm == HY_DIRECT
                                ? hy_direct_blocks(task, most_blocks)
                                : hy_ll_plan(task, algorithm, most_blocks, &plan);

    CHECK(blocks >= 1 && blocks <= most_blocks);
    if (algorithm == HY_DIRECT)
        return;
    CHECK(rows << plan.row_shift <= HY_COLLECTIVE_THREADS);
    CHECK(plan.half_slot_bytes >= plan.bytes && plan.half_slot_bytes >= HALYARD_VECTOR_BYTES &&
          plan.half_slot_bytes % HALYARD_VECTOR_BYTES == 0);
    CHECK(plan.second_shot == (algorithm == HY_TWO_SHOT ? rows * 2 * plan.half_slot_bytes : 0));
    CHECK(plan.second_shot + rows * 2 * plan.half_slot_bytes <= task->buffers.bytes);
    CHECK((size_t)plan.source_step * (size_t)(task->team.size - 1) + plan.bytes >=
          plan.source_bytes);
}

/* Two grids get a bounce buffer for each block, half of which holds all the slots. */
static void check_bounce_plan(const hy_collective_task_t *task, size_t most_blocks)
{
    const hy_bounce_plan_t bounce = hy_bounce_plan(task, POOL_AT, most_blocks);
    const hy_bounce_buffers_t *buffers = &bounce.buffers;
    const size_t members = (size_t)task->team.size;

    CHECK(buffers->count >= 2 * most_blocks && buffers->count <= HY_MOST_BOUNCE_BUFFERS);
    CHECK(buffers->first + (size_t)buffers->count * buffers->bytes <= buffers->locks);
    CHECK(buffers->bytes % 256 == 0 && bounce.slot_bytes > 0 && bounce.slot_bytes % 128 == 0);
    CHECK((members - 1) * bounce.slot_step + bounce.slot_bytes <= buffers->bytes / 2);
    CHECK(bounce.most_blocks > 0 &&
          bounce.most_blocks * members * sizeof(uint64_t) <= task->buffers.bytes);
}

static void check_limits(int members, size_t blocks)
{
    for (halyard_pattern_t pattern = 0; pattern < HALYARD_BARRIER; pattern++) {
        for (size_t chunk = 0; chunk < (size_t)1 << 34; chunk = chunk * 3 + 1) {
            const hy_collective_task_t pooled =
                task_of(pattern, HALYARD_SUM, chunk, members, POOLED);
            const hy_collective_task_t few = task_of(pattern, HALYARD_SUM, chunk, members, FEW);

            check_plan(&pooled, blocks);
            check_plan(&few, blocks);
            check_bounce_plan(&few, blocks);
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
    static const size_t grids[] = {1, 15, 65, 131, 147, HY_MOST_COLLECTIVE_BLOCKS};

    test_table();
    for (int members = 1; members <= HY_MOST_GPU_MEMBERS; members++)
        for (size_t i = 0; i < COUNT(grids); i++)
            check_limits(members, grids[i]);
    test_hashes();
    return 0;
}
