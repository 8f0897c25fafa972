/* What the four GPU modes share. */
#ifndef CG_GPU_CUH
#define CG_GPU_CUH

#include "solver.h"

enum { THREADS = 128, WARP = 32, BLOCKS_ON_A_MULTIPROCESSOR = 8, LONGEST_ROW_OF_A_THREAD = 64 };

/* The GPU tells the CPU of its progress so often. */
enum { ITERATIONS_BETWEEN_REPORTS = 64 };

/* In pinned memory. */
struct report_t {
    volatile int steps_taken; /* Once the solve has stopped: its iterations plus one. Else 0. */
    volatile int iterations;
    volatile double rr;
    state_t state; /* The last, for after a synchronize. */
};

struct gpu_t {
    const system_t *system;
    cudaStream_t stream;
    int most_blocks;
    vectors_t v; /* r is symmetric. */
    report_t *report;
};

extern gpu_t gpu;

void check(cudaError_t error);

/* These are collective. Finishing frees all that the three below have given. */
void gpu_prepare(const system_t *system);
void gpu_reset();
void gpu_finish(double *x);

/* With no `data`, the first zeroes the memory, as the second does. */
void *on_gpu(const void *data, size_t bytes);
void *pinned(size_t bytes);
csr_t csr_on_gpu(const csr_t &csr);

/* At least one. */
static inline int blocks_for(int rows, int most)
{
    const int blocks = (rows + THREADS - 1) / THREADS;

    return blocks < 1 ? 1 : blocks < most ? blocks : most;
}

static __device__ __forceinline__ int first_row()
{
    return (int)(blockIdx.x * THREADS + threadIdx.x);
}

static __device__ __forceinline__ int row_step()
{
    return (int)gridDim.x * THREADS;
}

static __device__ __forceinline__ int lane()
{
    return (int)threadIdx.x % WARP;
}

static __device__ __forceinline__ double sum_over_warp(double term)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        term += __shfl_xor_sync(~0U, term, distance);
    return term;
}

/* What a matrix multiplies. Column `nrows` is the first of the ghosts. */
struct operand_t {
    const double *own, *ghosts;
    int nrows;
};

/* Of every STEP-th entry. The loads of eight are in flight together. */
template <int STEP>
static __device__ __forceinline__ double sum_of_entries(const csr_t &csr, int first, int end,
                                                        operand_t r)
{
    enum { AT_ONCE = 8 };
    double sum = 0;

    for (; first < end; first += AT_ONCE * STEP) {
        int columns[AT_ONCE];
        double values[AT_ONCE];

#pragma unroll
        for (int k = 0; k < AT_ONCE; k++) {
            columns[k] = first + k * STEP < end ? __ldg(&csr.columns[first + k * STEP]) : 0;
            values[k] = first + k * STEP < end ? __ldg(&csr.values[first + k * STEP]) : 0;
        }
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++)
            sum += values[k] * (columns[k] < r.nrows ? r.own : r.ghosts - r.nrows)[columns[k]];
    }
    return sum;
}

/* A whole warp calls, also past the last row. Each thread does its own row, and all share long
 * ones. */
static __device__ __forceinline__ double row_product(const csr_t &csr, int row, operand_t r)
{
    const int first = row < csr.nrows ? __ldg(&csr.starts[row]) : 0;
    const int end = row < csr.nrows ? __ldg(&csr.starts[row + 1]) : 0;
    const bool is_long = end - first > LONGEST_ROW_OF_A_THREAD;
    double sum = sum_of_entries<1>(csr, first, is_long ? first : end, r);

    for (unsigned left = __ballot_sync(~0U, is_long); left != 0; left &= left - 1) {
        const int owner = __ffs((int)left) - 1, shared = row - lane() + owner;
        const double part =
            sum_of_entries<WARP>(csr, csr.starts[shared] + lane(), csr.starts[shared + 1], r);
        const double whole = sum_over_warp(part);

        sum = lane() == owner ? whole : sum;
    }
    return sum;
}

static __device__ __forceinline__ sums_t operator+(sums_t a, sums_t b)
{
    return {a.rr + b.rr, a.rw + b.rw};
}

/* Every thread of the block gets the sum, which is always made in the same order. */
static __device__ __forceinline__ sums_t sum_over_block(sums_t sums)
{
    __shared__ sums_t of_warps[THREADS / WARP];

    sums = {sum_over_warp(sums.rr), sum_over_warp(sums.rw)};
    __syncthreads();
    if (lane() == 0)
        of_warps[threadIdx.x / WARP] = sums;
    __syncthreads();
    sums = of_warps[0];
    for (int warp = 1; warp < THREADS / WARP; warp++)
        sums = sums + of_warps[warp];
    return sums;
}

/* The same of an array that other blocks have written. */
static __device__ __forceinline__ sums_t sum_of_all(const sums_t *terms, int count)
{
    sums_t sums = {0, 0};

    for (int i = (int)threadIdx.x; i < count; i += THREADS)
        sums = sums + terms[i];
    return sum_over_block(sums);
}

/* For one thread. A write to the host slows the next fence, so most iterations make none. */
static __device__ __forceinline__ void report_to_cpu(report_t *report, const state_t &state)
{
    if (state.outcome != RUNNING) {
        report->state = state;
        report->steps_taken = state.iterations + 1;
    } else if (state.iterations % ITERATIONS_BETWEEN_REPORTS == 0) {
        report->rr = state.rr;
        report->iterations = state.iterations;
    }
}

#endif
