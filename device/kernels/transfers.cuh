/*
 * The work of a stream's large collective: copies from every member, or a reduction of their terms.
 * Each warp works by itself, with eight vectors a thread in flight, so a link's latency is paid
 * once for all members. The callers synchronize before and after.
 */
#ifndef HY_DEVICE_KERNELS_TRANSFERS_CUH
#define HY_DEVICE_KERNELS_TRANSFERS_CUH

#include "kernels/arguments.h"
#include "kernels/common.cuh"

namespace stream_collective
{

enum : unsigned { IN_FLIGHT = 8 };
enum : unsigned {
    WARP_BYTES = warp::LANES * sizeof(vector_t),
    SEGMENT_BYTES = IN_FLIGHT * WARP_BYTES
};

/* A table of these, in shared memory, has a row for each member. `bytes` leaves out any gaps. */
struct transfer {
    const char *from;
    char *to;
    size_t bytes;
};

/* The warps that divide some work: all of the grid's, or one block's. */
struct warp_set {
    unsigned rank, size;

    /* Neighbours are in different blocks, so that little work still spreads over the SMs. */
    HALYARD_DEVICE warp_set of_grid()
    {
        return {threadIdx.x / warp::LANES * gridDim.x + blockIdx.x, of_block().size * gridDim.x};
    }

    HALYARD_DEVICE warp_set of_block()
    {
        return {threadIdx.x / warp::LANES, HY_COLLECTIVE_THREADS / warp::LANES};
    }
};

HALYARD_DEVICE unsigned lane_offset()
{
    return threadIdx.x % warp::LANES * (unsigned)sizeof(vector_t);
}

/* Which accesses are the last to their data, so that L2 should evict it first. */
struct last_uses {
    bool loads, stores;
};

#if __CUDA_ARCH__ >= 800
#define HY_L2_HINT ".L2::cache_hint"
#define HY_L2_POLICY ", %5"
#else
#define HY_L2_HINT
#define HY_L2_POLICY
#endif

HALYARD_DEVICE uint64_t l2_policy(bool is_last_use)
{
    uint64_t first = 0, normal = 0;

#if __CUDA_ARCH__ >= 800
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal));
#endif
    return is_last_use ? first : normal;
}

/* The pointers come from tables, so only the instructions can say that they are global. */
HALYARD_DEVICE vector_t load_aligned(const char *from, uint64_t policy)
{
    vector_t data;

    asm volatile("ld.weak.global" HY_L2_HINT ".v4.b32 {%0, %1, %2, %3}, [%4]" HY_L2_POLICY ";"
                 : "=r"(data.x), "=r"(data.y), "=r"(data.z), "=r"(data.w)
                 : "l"(from), "l"(policy));
    return data;
}

HALYARD_DEVICE void store_aligned(char *to, vector_t data, uint64_t policy)
{
    asm volatile("st.weak.global" HY_L2_HINT ".v4.b32 [%0], {%1, %2, %3, %4}" HY_L2_POLICY
                 ";" ::"l"(to),
                 "r"(data.x), "r"(data.y), "r"(data.z), "r"(data.w), "l"(policy));
}

/* ---- Copies ---- */

HALYARD_COLD void copy_misaligned(char *to, const char *from, unsigned bytes)
{
    copy_runs<warp>(to, from, bytes);
}

/*
 * The warps take segments of the rows in turn. Each round of segments starts at a row that a hash
 * chooses, or else a warp could get only those of one member, whose share may be the only large
 * one.
 */
HALYARD_COLD void copy_rows(const transfer *rows, unsigned count, size_t most_bytes, warp_set warps,
                            last_uses last = {})
{
    const uint64_t load_policy = l2_policy(last.loads), store_policy = l2_policy(last.stores);
    const unsigned rounds = (unsigned)((most_bytes + SEGMENT_BYTES - 1) / SEGMENT_BYTES);

    __builtin_assume(__isShared(rows));
#pragma unroll 1
    for (unsigned turn = warps.rank; turn < rounds * count; turn += warps.size) {
        const unsigned round = turn / count;
        const transfer row = rows[(turn + (round * 0x9e3779b1U >> 24)) % count];
        const size_t begin = (size_t)round * SEGMENT_BYTES;

        if (begin >= row.bytes || row.from == row.to)
            continue;

        const unsigned bytes = (unsigned)min(row.bytes - begin, (size_t)SEGMENT_BYTES);
        if (HALYARD_UNLIKELY(((uint64_t)row.from | (uint64_t)row.to | bytes) % sizeof(vector_t))) {
            copy_misaligned(row.to + begin, row.from + begin, bytes);
            continue;
        }

        const size_t offset = begin + lane_offset();
        vector_t data[IN_FLIGHT] = {};
#pragma unroll
        for (unsigned k = 0; k < IN_FLIGHT; k++)
            if (lane_offset() + k * WARP_BYTES < bytes)
                data[k] = load_aligned(row.from + offset + k * WARP_BYTES, load_policy);
#pragma unroll
        for (unsigned k = 0; k < IN_FLIGHT; k++)
            if (lane_offset() + k * WARP_BYTES < bytes)
                store_aligned(row.to + offset + k * WARP_BYTES, data[k], store_policy);
    }
}

/* The rows have elements of `element_bytes`, with these steps between them. */
template <class Group>
HALYARD_COLD void copy_strided_rows(const transfer *rows, unsigned count, size_t element_bytes,
                                    size_t dest_step, size_t source_step)
{
#pragma unroll 1
    for (const transfer *row = rows; row < rows + count; row++)
        copy_short_blocks<Group>(
            row->to, row->from,
            {row->bytes / element_bytes, element_bytes, dest_step, source_step});
}

/* ---- Reductions ---- */

/*
 * Combines `bytes` of the `from` of the first `terms` rows, in order, and stores the results at the
 * `to` of the first `dests`. A scan stores each member's at its own `to`, unless that is NULL.
 */
struct reduction_rows {
    const transfer *rows;
    unsigned terms, dests;
    size_t bytes;
    size_t second_floats; /* If halves stay floats: the offset of each vector's other four. */
};

/*
 * For whole and aligned vectors. A thread loads the terms of WIDTH members at once, and of so many
 * vectors that all its loads are used. Only the widest form takes more members than that.
 */
template <unsigned WIDTH, class Combine>
HALYARD_DEVICE void sum_rows(const transfer *rows, unsigned terms, unsigned dests, size_t bytes,
                             warp_set warps, last_uses last)
{
    constexpr unsigned VECTORS = IN_FLIGHT / WIDTH, STEP = VECTORS * WARP_BYTES;
    const uint64_t load_policy = l2_policy(last.loads), store_policy = l2_policy(last.stores);

    __builtin_assume(__isShared(rows));
#pragma unroll 1
    for (size_t offset = (size_t)warps.rank * STEP + lane_offset(); offset < bytes;
         offset += warps.size * STEP) {
        const unsigned left = (unsigned)min(bytes - offset, (size_t)STEP);
        vector_t results[VECTORS];
        partials so_far = {};
        unsigned first = 0;

#pragma unroll 1
        do {
            vector_t data[VECTORS][WIDTH] = {};

            /* Else the compiler would keep every row's address in registers. */
            compiler_fence();
#pragma unroll
            for (unsigned k = 0; k < IN_FLIGHT; k++) {
                const unsigned member = first + k / VECTORS, vector = k % VECTORS;

                if (member < terms && vector * WARP_BYTES < left)
                    data[vector][k / VECTORS] =
                        load_aligned(rows[member].from + offset + vector * WARP_BYTES, load_policy);
            }
#pragma unroll
            for (unsigned k = 0; k < IN_FLIGHT; k++) {
                const unsigned member = first + k % WIDTH;

                if (member == 0)
                    so_far = start_partials(Combine(), data[k / WIDTH][0]);
                else if (member < terms)
                    so_far = add_terms(Combine(), so_far, data[k / WIDTH][k % WIDTH]);
                if (k % WIDTH == WIDTH - 1)
                    results[k / WIDTH] = results_of(Combine(), so_far);
            }
        } while (WIDTH == IN_FLIGHT && (first += WIDTH) < terms);
#pragma unroll 1
        for (unsigned dest = 0; dest < dests; dest++)
#pragma unroll
            for (unsigned vector = 0; vector < VECTORS; vector++)
                if (vector * WARP_BYTES < left)
                    store_aligned(rows[dest].to + offset + vector * WARP_BYTES, results[vector],
                                  store_policy);
    }
}

/* For any reduction, alignment and size, from the offset `begin` on. */
HALYARD_COLD void combine_any_rows(runtime_combiner combine, reduction_rows work, size_t begin,
                                   warp_set warps)
{
    const bool scans = combine.reduction > HALYARD_SUM;

#pragma unroll 1
    for (size_t offset = begin + (size_t)warps.rank * WARP_BYTES + lane_offset();
         offset < work.bytes; offset += warps.size * WARP_BYTES) {
        const unsigned size = vector_bytes(work.bytes - offset);
        vector_t data[IN_FLIGHT];
        partials so_far = {};

#pragma unroll 1
        for (unsigned member = 0; member < work.terms; member++) {
            const partials before = so_far;

            if (member % IN_FLIGHT == 0) {
                vector_t loaded[IN_FLIGHT] = {};

#pragma unroll
                for (unsigned k = 0; k < IN_FLIGHT; k++)
                    if (member + k < work.terms)
                        loaded[k] = load_vector(work.rows[member + k].from + offset, size);
                memcpy(data, loaded, sizeof data);
            }
            so_far = member == 0 ? start_partials(combine, data[0])
                                 : add_terms(combine, so_far, data[member % IN_FLIGHT]);
            if (scans && work.rows[member].to)
                store_vector(
                    work.rows[member].to + offset,
                    results_of(combine, combine.reduction == HALYARD_SUM_INSCAN ? so_far : before),
                    size);
        }
        if (work.second_floats > 0)
            store_vector(work.rows[0].to + work.second_floats + offset, so_far.second, size);

        const vector_t results =
            work.second_floats > 0 ? so_far.first : results_of(combine, so_far);
#pragma unroll 1
        for (unsigned dest = 0; dest < work.dests && !scans; dest++)
            store_vector(work.rows[dest].to + offset, results, size);
    }
}

template <class Combine>
HALYARD_DEVICE void sum_rows_of(const transfer *rows, unsigned terms, unsigned dests, size_t bytes,
                                warp_set warps, last_uses last)
{
    if (terms > 4)
        sum_rows<IN_FLIGHT, Combine>(rows, terms, dests, bytes, warps, last);
    else if (terms > 2)
        sum_rows<4, Combine>(rows, terms, dests, bytes, warps, last);
    else
        sum_rows<2, Combine>(rows, terms, dests, bytes, warps, last);
}

/* The whole block calls this, after filling the rows and synchronizing. */
HALYARD_COLD void combine_rows(runtime_combiner combine, const transfer *rows, unsigned terms,
                               unsigned dests, size_t second_floats, warp_set warps, last_uses last)
{
    __builtin_assume(__isShared(rows));

    const uint64_t addresses = (threadIdx.x < terms ? (uint64_t)rows[threadIdx.x].from : 0) |
                               (threadIdx.x < dests ? (uint64_t)rows[threadIdx.x].to : 0);
    const bool is_plain_sum = __syncthreads_and(addresses % sizeof(vector_t) == 0) &&
                              combine.reduction == HALYARD_SUM && second_floats == 0;
    size_t done = rows->bytes - rows->bytes % sizeof(vector_t);

#define SUM_AS(context, ID, name, ELEMENT)                                                        \
    if (is_plain_sum && combine.element == (ELEMENT))                                             \
        sum_rows_of<fixed_combiner<HALYARD_SUM, ELEMENT>>(rows, terms, dests, done, warps, last); \
    else
    HY_COMMON_SUMS(SUM_AS, ) done = 0;
    if (done < rows->bytes)
        combine_any_rows(combine, {rows, terms, dests, rows->bytes, second_floats}, done, warps);
}

HALYARD_DEVICE void combine_rows(const hy_collective_task_t &task, const transfer *rows,
                                 unsigned dests, warp_set warps, last_uses last = {})
{
    combine_rows({task.reduction, task.element}, rows, (unsigned)task.team.size, dests,
                 task.keeps_floats ? task.shares.bytes : 0, warps, last);
}

} // namespace stream_collective

#endif
