#include "coll/gpu/choice.h"

#include "util/base.h"

/*
 * LL needs no fence and no barrier, but moves twice the bytes. A second shot costs another crossing
 * of the link, and saves all but 2 / members of the first one's traffic.
 */
static const struct {
    size_t one_shot; /* The most that a member receives in one shot. */
    size_t two_shot; /* The largest array of two shots. */
} limits[] = {
    [HALYARD_BROADCAST] = {HY_MIB, 0},      [HALYARD_FCOLLECT] = {HY_MIB, 0},
    [HALYARD_ALLTOALL] = {HY_MIB, 0},       [HALYARD_REDUCE] = {256 * HY_KIB, HY_MIB},
    [HALYARD_REDUCE_SCATTER] = {HY_MIB, 0}, [HALYARD_BARRIER] = {0, 0},
};

/*
 * An LL block that has this little keeps its last warps free for the bookkeeping. A direct block
 * also does a barrier, so it takes more.
 */
#define LL_BYTES_OF_A_BLOCK (2 * HY_KIB)
#define DIRECT_BYTES_OF_A_BLOCK (8 * HY_KIB)

/* A block that receives more by LL takes longer than two barriers do. */
#define MOST_LL_BYTES_OF_A_BLOCK (32 * HY_KIB)

enum { MOST_LL_BLOCKS = 256, LINE_BYTES = 128 };

hy_ll_pool_t hy_ll_pool_divide(uint64_t address, size_t bytes, size_t blocks, int members)
{
    const size_t epochs_bytes = MOST_LL_BLOCKS * sizeof(uint32_t);
    const size_t count = hy_min(blocks, MOST_LL_BLOCKS);
    const size_t buffer_bytes = hy_round_down((bytes - epochs_bytes) / (2 * count), LINE_BYTES);
    const size_t in_a_line = LINE_BYTES / HALYARD_VECTOR_BYTES;
    const size_t packets =
        buffer_bytes / sizeof(halyard_ll_packet_t) / hy_max((size_t)members - 1, 1);

    return (hy_ll_pool_t){
        address, address + epochs_bytes, (uint32_t)count, (uint32_t)buffer_bytes,
        (uint32_t)(packets < in_a_line ? packets : hy_round_down(packets, in_a_line))};
}

static size_t blocks_for(size_t bytes, size_t of_a_block, size_t most)
{
    return hy_max(hy_min(bytes / of_a_block + (bytes % of_a_block > 0), most), 1);
}

/* A scan's members get different results, and for two members a second shot saves nothing. */
static bool has_two_shots(const hy_collective_task_t *task)
{
    return task->collective.pattern == HALYARD_REDUCE && task->reduction <= HALYARD_SUM &&
           task->team.size > 2;
}

static hy_algorithm_t algorithm_for(const hy_collective_task_t *task, size_t chunk)
{
    const halyard_pattern_t pattern = task->collective.pattern;
    const size_t in_one_epoch =
        (size_t)task->pool.blocks * task->pool.slot_packets * HALYARD_VECTOR_BYTES;
    const size_t others = hy_max((size_t)task->team.size - 1, 1);
    const size_t received = halyard_bytes(chunk, others);
    const size_t of_the_grid = task->pool.blocks * MOST_LL_BYTES_OF_A_BLOCK;
    const size_t one_shot =
        hy_max(limits[pattern].one_shot, has_two_shots(task) ? 0 : limits[pattern].two_shot);

    /* The members of these first have to tell each other their sizes. */
    if (pattern == HALYARD_COLLECT || pattern == HALYARD_ALLTOALLV ||
        !halyard_has_no_gaps(&task->collective.chunk))
        return HY_DIRECT;
    if (chunk <= in_one_epoch && received <= hy_min(one_shot, of_the_grid))
        return HY_ONE_SHOT;
    return has_two_shots(task) && chunk <= limits[pattern].two_shot &&
                   task->block_bytes <= in_one_epoch &&
                   2 * task->block_bytes * others <= of_the_grid
               ? HY_TWO_SHOT
               : HY_DIRECT;
}

void hy_collective_choose(hy_collective_task_t *task, size_t most_blocks, bool kernels_wait)
{
    const halyard_pattern_t pattern = task->collective.pattern;
    const size_t chunk = halyard_chunk_bytes(&task->collective), members = (size_t)task->team.size;

    task->block_bytes = halyard_reduce_block_bytes(chunk, task->team.size);
    task->algorithm = kernels_wait ? algorithm_for(task, chunk) : HY_DIRECT;
    task->staged = has_two_shots(task) ? HY_TWO_SHOT : HY_ONE_SHOT;

    const bool is_divided = pattern == HALYARD_REDUCE && task->algorithm != HY_ONE_SHOT;
    const size_t loaded = pattern == HALYARD_ALLTOALLV
                              ? halyard_bytes(task->counts.dest_nelems, chunk)
                              : halyard_bytes(is_divided ? task->block_bytes : chunk, members);
    task->operands.blocks = task->algorithm == HY_DIRECT
                                ? blocks_for(loaded, DIRECT_BYTES_OF_A_BLOCK, most_blocks)
                                : blocks_for(loaded, LL_BYTES_OF_A_BLOCK, task->pool.blocks);

    /* One epoch must carry it all, even if the slots are small. */
    if (task->algorithm != HY_DIRECT)
        task->operands.blocks = hy_max(
            task->operands.blocks,
            blocks_for(loaded / members, (size_t)task->pool.slot_packets * HALYARD_VECTOR_BYTES,
                       task->pool.blocks));
}
