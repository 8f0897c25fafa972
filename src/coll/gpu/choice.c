#include "coll/gpu/choice.h"

#include "coll/combine.h"
#include "util/base.h"

/*
 * LL needs no fence and no barrier, but moves twice the bytes, and a thread waits for one packet at
 * a time, so it gets at most so many. A reduction also synchronizes its block for each.
 */
enum { MOST_PACKETS_TO_COPY = 8, MOST_PACKETS_TO_COMBINE = 4 };

/*
 * The most that a member of an all-reduce receives in one shot. A second shot costs another
 * crossing of the link, and saves all but 2 / members of the traffic.
 */
#define MOST_IN_ONE_SHOT (96 * HY_KIB)

/* Narrow rows spread an LL collective over more SMs, which pays up to so many. */
enum { LEAST_ROW_SHIFT = 7, BLOCKS_OF_NARROW_ROWS = 32 };

/* A direct block also takes part in two barriers, so it gets at least this much to load. */
#define DIRECT_BYTES_OF_A_BLOCK (16 * HY_KIB)

/* Blocks that start early spread unevenly over the SMs, which costs a long collective more. */
#define MOST_TO_START_EARLY (4 * HY_MIB)

/* Few blocks have large bounce buffers. Using more of one than this pushes its slots out of L2. */
#define MOST_BYTES_OF_SLOTS (256 * HY_KIB)

enum { LINE_BYTES = 128 };

static size_t blocks_for(size_t items, size_t of_a_block, size_t most)
{
    return hy_max(hy_min(hy_divide_up(items, of_a_block), most), 1);
}

/* Long slots are whole cache lines. The first packet travels even if the share is empty. */
static size_t half_slot_bytes(size_t share_bytes)
{
    return hy_round_up(hy_max(share_bytes, 1),
                       share_bytes > LINE_BYTES ? LINE_BYTES : HALYARD_VECTOR_BYTES);
}

static unsigned widest_row_shift(const halyard_team_t *team)
{
    return hy_log2(HY_COLLECTIVE_THREADS / hy_ll_rows(team));
}

static bool fits_ll(const hy_collective_task_t *task, size_t share_bytes, size_t shots,
                    size_t most_blocks)
{
    const size_t threads = most_blocks << widest_row_shift(&task->team);
    const size_t packets =
        halyard_combines(&task->collective) ? MOST_PACKETS_TO_COMBINE : MOST_PACKETS_TO_COPY;

    return share_bytes <= threads * packets * HALYARD_VECTOR_BYTES &&
           shots * hy_ll_rows(&task->team) * 2 * half_slot_bytes(share_bytes) <=
               task->buffers.bytes;
}

/* A scan's members get different results, and for two members a second shot saves nothing. */
static bool has_two_shots(const hy_collective_task_t *task)
{
    return task->collective.pattern == HALYARD_REDUCE && task->reduction <= HALYARD_SUM &&
           task->team.size > 2;
}

hy_algorithm_t hy_collective_choose(const hy_collective_task_t *task, size_t most_blocks)
{
    const size_t chunk = halyard_chunk_bytes(&task->collective);

    if (halyard_is_packed(&task->collective) || !halyard_has_no_gaps(&task->collective.chunk))
        return HY_DIRECT;
    if (fits_ll(task, chunk, 1, most_blocks) &&
        (!has_two_shots(task) || chunk * hy_ll_rows(&task->team) <= MOST_IN_ONE_SHOT))
        return HY_ONE_SHOT;
    return has_two_shots(task) &&
                   fits_ll(task, halyard_reduce_block_bytes(chunk, task->team.size), 2, most_blocks)
               ? HY_TWO_SHOT
               : HY_DIRECT;
}

unsigned hy_ll_plan(const hy_collective_task_t *task, hy_algorithm_t algorithm, size_t most_blocks,
                    hy_ll_task_t *plan)
{
    const halyard_collective_t *collective = &task->collective;
    const halyard_team_t *team = &task->team;
    const bool is_divided = algorithm == HY_TWO_SHOT;
    const hy_shares_t shares = hy_shares_of(collective, team->size, is_divided);
    const size_t bytes = shares.bytes;
    const size_t half_slot = half_slot_bytes(bytes);
    const unsigned widest = widest_row_shift(team);
    unsigned shift = (unsigned)hy_min(LEAST_ROW_SHIFT, widest);

    while (shift < widest &&
           (hy_min(most_blocks, BLOCKS_OF_NARROW_ROWS) << shift) * HALYARD_VECTOR_BYTES < bytes)
        shift++;
    *plan =
        (hy_ll_task_t){.source = collective->source,
                       .dest = collective->dest,
                       .channel = task->channel,
                       .buffers = task->buffers,
                       .bytes = (uint32_t)bytes,
                       .source_bytes = (uint32_t)shares.source_bytes,
                       .source_step = (uint32_t)shares.source_step,
                       .dest_step = (uint32_t)shares.dest_step,
                       .half_slot_bytes = (uint32_t)half_slot,
                       .second_shot = is_divided ? (uint32_t)(2 * half_slot * hy_ll_rows(team)) : 0,
                       .hash = task->hash,
                       .root = collective->pattern == HALYARD_BROADCAST ? collective->root : -1,
                       .reduction = task->reduction,
                       .element = task->element,
                       .terms = (uint16_t)hy_term_count(task->reduction, team->me, team->size),
                       .row_shift = (uint8_t)shift,
                       .keeps_floats = task->keeps_floats,
                       .signature = task->operands.signature,
                       .call = task->call,
                       .team = *team};
    return (unsigned)blocks_for(bytes, (size_t)HALYARD_VECTOR_BYTES << shift, most_blocks);
}

/* What a member of a direct collective loads. */
static size_t loaded_bytes(const hy_collective_task_t *task)
{
    const halyard_collective_t *collective = &task->collective;
    const bool loads_one_chunk =
        collective->pattern == HALYARD_REDUCE || collective->pattern == HALYARD_BROADCAST;

    return halyard_bytes(halyard_chunk_bytes(collective),
                         collective->pattern == HALYARD_ALLTOALLV ? task->counts.dest_nelems
                         : loads_one_chunk                        ? 1
                                                                  : (size_t)task->team.size);
}

unsigned hy_direct_blocks(const hy_collective_task_t *task, size_t most_blocks)
{
    return (unsigned)blocks_for(loaded_bytes(task), DIRECT_BYTES_OF_A_BLOCK, most_blocks);
}

bool hy_direct_starts_early(const hy_collective_task_t *task)
{
    return loaded_bytes(task) <= MOST_TO_START_EARLY;
}

/* The pool has a buffer for each block of two grids, and its locks follow it. */
static hy_bounce_buffers_t divide_bounce_pool(uint64_t address, size_t most_blocks)
{
    const size_t count = 2 * most_blocks;

    return (hy_bounce_buffers_t){
        address, address + HY_BOUNCE_POOL_BYTES, (uint32_t)count,
        (uint32_t)hy_round_down(HY_BOUNCE_POOL_BYTES / count, (size_t)2 * LINE_BYTES)};
}

hy_bounce_plan_t hy_bounce_plan(const hy_collective_task_t *task, uint64_t bounce_pool,
                                size_t most_blocks)
{
    const halyard_collective_t *collective = &task->collective;
    const hy_bounce_buffers_t buffers = divide_bounce_pool(bounce_pool, most_blocks);
    const size_t members = (size_t)task->team.size;
    const bool gathers = collective->pattern == HALYARD_REDUCE && task->reduction <= HALYARD_SUM;
    const bool has_slots =
        gathers || halyard_scatters(collective) || collective->pattern == HALYARD_ALLTOALLV;
    const size_t both_halves =
        has_slots ? hy_min(buffers.bytes, MOST_BYTES_OF_SLOTS) / members : buffers.bytes;
    const uint32_t slot_bytes = (uint32_t)hy_round_down(both_halves / 2, LINE_BYTES);

    /* Each block needs a word for each member in the LL buffer. */
    return (hy_bounce_plan_t){.buffers = buffers,
                              .shares = hy_shares_of(collective, task->team.size, gathers),
                              .slot_bytes = slot_bytes,
                              .slot_step = has_slots ? slot_bytes : 0,
                              .most_blocks =
                                  (uint32_t)(task->buffers.bytes / sizeof(uint64_t) / members),
                              .gathers = gathers};
}
