/*
 * A stream's collective works on tiles: the same few vectors of every member's share. A thread
 * block loads a whole tile at once, so it pays the latency of a link once, however many members
 * there are.
 */
#ifndef HY_DEVICE_KERNELS_TILES_CUH
#define HY_DEVICE_KERNELS_TILES_CUH

#include "kernels/arguments.h"
#include "kernels/common.cuh"

namespace stream_collective
{

enum : unsigned { THREADS = HY_COLLECTIVE_THREADS, THREADS_SHIFT = 8 };
enum : unsigned { ITEMS_OF_A_THREAD = 8, ITEMS_SHIFT = 3 };
static_assert(THREADS == 1 << THREADS_SHIFT && HY_MOST_GPU_MEMBERS <= THREADS,
              "each member has a thread");

/* What this PE loads and stores for one member. The sizes leave out any gaps. */
struct share {
    const char *from;
    char *to;
    size_t loaded, stored;
};

HALYARD_DEVICE unsigned ceiling_log2(unsigned number)
{
    return number > 1 ? 32 - (unsigned)__clz((int)number - 1) : 0;
}

/* An item is a vector, or one element if the arrays have gaps. It has 2 to this power bytes. */
struct item_layout {
    unsigned shift;
    size_t source_step, dest_step;

    HALYARD_METHOD size_t count_in(size_t bytes) const
    {
        return (bytes + (1U << shift) - 1) >> shift;
    }
};

HALYARD_DEVICE item_layout vectors()
{
    return {ceiling_log2(sizeof(vector_t)), sizeof(vector_t), sizeof(vector_t)};
}

HALYARD_DEVICE item_layout layout_of(const halyard_strides_t &chunk)
{
    if (halyard_has_no_gaps(&chunk))
        return vectors();
    return {ceiling_log2((unsigned)chunk.block), chunk.source_step, chunk.dest_step};
}

/*
 * A tile has a row for each member, and each row has 2 to the power `shift` threads, which take its
 * items round robin. All of a thread's items thus lie in one array, at equal distances.
 */
struct tiling {
    unsigned rows, shift;

    HALYARD_METHOD explicit tiling(unsigned count)
        : rows(count), shift(THREADS_SHIFT - ceiling_log2(count))
    {
    }

    /* A loop calls this, or else the compiler would hoist every item's offset into a register. */
    HALYARD_METHOD void conceal()
    {
        asm volatile("" : "+r"(shift));
    }

    /* A row has room for 2 to this power items. */
    HALYARD_METHOD unsigned width_shift() const
    {
        return shift + ITEMS_SHIFT;
    }

    /* It is `rows` or more for a thread that has no row. */
    HALYARD_METHOD unsigned row() const
    {
        return threadIdx.x >> shift;
    }

    HALYARD_METHOD unsigned column(unsigned k = 0) const
    {
        return (threadIdx.x & ((1U << shift) - 1)) + (k << shift);
    }

    /* How many of the first `count` items of its row the thread has. */
    HALYARD_METHOD unsigned items_among(unsigned count) const
    {
        return (count + (1U << shift) - 1 - column()) >> shift;
    }
};

/* The items of every share from `first` on. */
struct tile {
    size_t first;
    unsigned count;

    HALYARD_METHOD tile(size_t begin, size_t end, unsigned shift)
        : first(begin), count((unsigned)min(end - begin, (size_t)1 << shift))
    {
    }
};

/* Calls `action` with each k below `count`, as a constant, so that arrays stay in registers. */
template <class Action>
HALYARD_DEVICE void for_each_item(unsigned count, Action action)
{
#pragma unroll
    for (unsigned k = 0; k < ITEMS_OF_A_THREAD; k++)
        if (k < count)
            action(k);
}

/* These are out of line, so that the unrolled loops stay short. */
HALYARD_COLD vector_t load_item(const char *from, unsigned bytes)
{
    return load_vector(from, bytes);
}

HALYARD_COLD void store_item(char *to, vector_t data, unsigned bytes)
{
    store_vector(to, data, bytes);
}

/* The calling thread's items in one array. A whole one is an aligned vector. */
struct thread_items {
    char *address;
    size_t stride;
    unsigned count, whole;
    unsigned item_bytes, bytes_left, bytes_step; /* These leave out any gaps. */

    HALYARD_METHOD thread_items(const tiling &shape, const tile &part, const char *array,
                                size_t bytes, unsigned item_shift, size_t step)
        : address(const_cast<char *>(array) + (part.first + shape.column()) * step),
          stride(step << shape.shift), item_bytes(1U << item_shift),
          bytes_step(item_bytes << shape.shift)
    {
        const size_t before = min(part.first << item_shift, bytes);
        const unsigned in_tile = (unsigned)min(bytes - before, (size_t)part.count << item_shift);
        const bool is_aligned =
            item_bytes == sizeof(vector_t) && ((uint64_t)array | step) % sizeof(vector_t) == 0;

        count = shape.items_among((in_tile + item_bytes - 1) >> item_shift);
        whole = is_aligned ? shape.items_among(in_tile >> item_shift) : 0;
        bytes_left = in_tile - (shape.column() << item_shift);
    }

    HALYARD_METHOD unsigned size_of(unsigned k) const
    {
        return min(bytes_left - k * bytes_step, item_bytes);
    }

    /* The pointers come from tables, so only the instructions can say that they are global. */
    HALYARD_METHOD void load(vector_t (&data)[ITEMS_OF_A_THREAD]) const
    {
        if (HALYARD_UNLIKELY(whole < count))
            for_each_item(
                count, [&](unsigned k) { data[k] = load_item(address + k * stride, size_of(k)); });
        else
            for_each_item(count, [&](unsigned k) {
                asm volatile("ld.weak.global.v4.b32 {%0, %1, %2, %3}, [%4];"
                             : "=r"(data[k].x), "=r"(data[k].y), "=r"(data[k].z), "=r"(data[k].w)
                             : "l"(address + k * stride)
                             : "memory");
            });
    }

    /* `item` gives the data for each k. */
    template <class Item>
    HALYARD_METHOD void store(Item item) const
    {
        if (HALYARD_UNLIKELY(whole < count))
            for_each_item(
                count, [&](unsigned k) { store_item(address + k * stride, item(k), size_of(k)); });
        else
            for_each_item(count, [&](unsigned k) {
                const vector_t data = item(k);

                asm volatile(
                    "st.weak.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address + k * stride),
                    "r"(data.x), "r"(data.y), "r"(data.z), "r"(data.w));
            });
    }
};

HALYARD_DEVICE thread_items items_to_load(const tiling &shape, const tile &part, const share &row,
                                          const item_layout &layout)
{
    return {shape, part, row.from, row.loaded, layout.shift, layout.source_step};
}

HALYARD_DEVICE thread_items items_to_store(const tiling &shape, const tile &part, const share &row,
                                           const item_layout &layout)
{
    return {shape, part, row.to, row.stored, layout.shift, layout.dest_step};
}

/* ---- Reductions ---- */

/* The terms of a tile, in shared memory. */
typedef vector_t terms_t[THREADS * ITEMS_OF_A_THREAD];

template <class Item>
HALYARD_DEVICE void store_terms(const tiling &shape, terms_t terms, unsigned count, Item item)
{
    for_each_item(count, [&](unsigned k) {
        terms[shape.row() << shape.width_shift() | shape.column(k)] = item(k);
    });
}

/*
 * Combines one column of terms in team order. A scan leaves each member's results in its row, and a
 * reduction leaves its results in the first, or as floats in the first two.
 */
template <class Combine>
HALYARD_DEVICE void combine_column(Combine combine, vector_t *column, unsigned members,
                                   unsigned shift, bool keeps_floats)
{
    const bool scans = combine.reduction > HALYARD_SUM;
    const bool is_inclusive = combine.reduction != HALYARD_SUM_EXSCAN;
    partials so_far = start_partials(combine, column[0]);

    if (scans)
        column[0] = is_inclusive ? results_of(combine, so_far) : vector_t{0, 0, 0, 0};
#pragma unroll 1
    for (unsigned member = 1; member < members; member++) {
        const partials next = add_terms(combine, so_far, column[member << shift]);

        if (scans)
            column[member << shift] = results_of(combine, is_inclusive ? next : so_far);
        so_far = next;
    }
    if (keeps_floats) {
        column[0] = so_far.first;
        column[1U << shift] = so_far.second;
    } else if (!scans) {
        column[0] = results_of(combine, so_far);
    }
}

HALYARD_COLD void combine_any_column(runtime_combiner combine, vector_t *column, unsigned members,
                                     unsigned shift, bool keeps_floats)
{
    combine_column(combine, column, members, shift, keeps_floats);
}

/*
 * Combines a tile's terms, and if the thread `stores`, writes the results of its row's member. The
 * block synchronizes before and after. The sums that programs use most have loops of their own.
 */
HALYARD_DEVICE void combine_tile(const hy_collective_task_t &task, const tiling &shape,
                                 const tile &part, terms_t terms, const share *shares, bool stores)
{
    enum : unsigned { FLOAT = 4 | HALYARD_FLOATING, HALF = 2 | HALYARD_FLOATING };
    enum : unsigned { BFLOAT = 2 | HALYARD_BFLOAT };
    const unsigned summed = task.reduction == HALYARD_SUM ? task.element : 0;
    const unsigned members = shape.rows, shift = shape.width_shift();
    const vector_t *results = terms + (task.reduction > HALYARD_SUM ? shape.row() << shift : 0);

    block::sync();
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < part.count; i += THREADS) {
        if (summed == BFLOAT)
            combine_column(fixed_combiner<HALYARD_SUM, BFLOAT>(), terms + i, members, shift,
                           task.keeps_floats);
        else if (summed == FLOAT)
            combine_column(fixed_combiner<HALYARD_SUM, FLOAT>(), terms + i, members, shift,
                           task.keeps_floats);
        else if (summed == HALF)
            combine_column(fixed_combiner<HALYARD_SUM, HALF>(), terms + i, members, shift,
                           task.keeps_floats);
        else
            combine_any_column({task.reduction, task.element}, terms + i, members, shift,
                               task.keeps_floats);
    }
    block::sync();
#pragma unroll 1
    for (unsigned row = 0; stores && row <= (unsigned)task.keeps_floats; row++) {
        share own = shares[shape.row()];

        own.to += row * own.stored;
        items_to_store(shape, part, own, vectors()).store([&](unsigned k) {
            return results[row << shift | shape.column(k)];
        });
    }
    block::sync();
}

/* The part of an all-reduce's array that one member combines. */
struct reduce_block_t {
    size_t begin, bytes;

    HALYARD_METHOD reduce_block_t(size_t total, size_t block_bytes, unsigned member)
        : begin(min(block_bytes * member, total)), bytes(min(block_bytes, total - begin))
    {
    }
};

} // namespace stream_collective

#endif
