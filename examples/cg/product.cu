#include "product.cuh"

#include "sparse_library.h"

/* Our own product has a thread or a warp for each row, which suits only short and even ones. */
enum { LONGEST_MEAN_ROW = 16, LONGEST_ROW = 1024 };

/* Below this, a second launch takes longer than the exchange that it would hide. */
enum { LEAST_ROWS_OVERLAPPED = 50000 };

enum part_t { ALL_ROWS, ONLY_SUMS, REMOTE_ROWS };

static product_plan_t plan;
static bool is_joined;
static csr_t first_part, remote;
static int first_blocks, remote_blocks;
static sums_t *partials;
static unsigned *blocks_done;

/* The last has seen all that the others wrote. `done` starts as 0, and is left so. */
static __device__ bool is_last_block(unsigned *done)
{
    unsigned earlier = 0;

    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(earlier)
                     : "l"(done), "r"(gridDim.x - 1)
                     : "memory");
    return __syncthreads_or(threadIdx.x == 0 && earlier == gridDim.x - 1);
}

/* With `done`, the block that finishes last adds up the sums of all, from both launches. */
template <part_t PART>
static __global__ void __launch_bounds__(THREADS, BLOCKS_ON_A_MULTIPROCESSOR)
    multiply(csr_t csr, vectors_t v, int nrows, product_plan_t how, sums_t *all, int earlier_blocks,
             unsigned *done)
{
    sums_t sums = {0, 0};

    if (how.has_stopped && *how.has_stopped)
        return;
    for (int i = first_row(); i - lane() < csr.nrows; i += row_step()) {
        const bool is_mine = i < csr.nrows;
        const int row = !is_mine ? 0 : PART == REMOTE_ROWS ? csr.rows[i] : i;
        const double r = v.r[row], before = PART == ALL_ROWS || !is_mine ? 0 : v.w[row];
        const double w = PART == ONLY_SUMS ? before : row_product(csr, i, {v.r, how.ghosts, nrows});

        if (!is_mine)
            continue;
        if (PART != ONLY_SUMS)
            v.w[row] = before + w;
        sums = sums + sums_t{PART == REMOTE_ROWS ? 0 : r * r, r * w};
    }
    sums = sum_over_block(sums);
    if (threadIdx.x == 0)
        all[earlier_blocks + blockIdx.x] = sums;
    if (!done || !is_last_block(done))
        return;
    sums = sum_of_all(all, earlier_blocks + (int)gridDim.x);
    if (threadIdx.x == 0)
        *how.total = sums;
}

template <part_t PART>
static void launch(const csr_t &csr, int blocks, int earlier_blocks, bool is_last)
{
    multiply<PART><<<blocks, THREADS, 0, gpu.stream>>>(csr, gpu.v, gpu.system->nrows, plan,
                                                       partials, earlier_blocks,
                                                       is_last ? blocks_done : nullptr);
    check(cudaGetLastError());
}

static bool has_long_rows(const csr_t &csr)
{
    bool has_any = csr.nonzeros > (long)csr.nrows * LONGEST_MEAN_ROW;

    for (int row = 0; row < csr.nrows; row++)
        has_any |= csr.starts[row + 1] - csr.starts[row] > LONGEST_ROW;
    return has_any;
}

void product_prepare(product_plan_t asked)
{
    const system_t &system = *gpu.system;

    plan = asked;
    agree(plan.kind == PRODUCT_CUSPARSE && !sparse_library_exists()
              ? "this program was built without cuSPARSE; pass --product own"
              : nullptr);
    if (plan.kind == PRODUCT_AUTO && sparse_library_exists() && has_long_rows(system.local))
        plan.kind = PRODUCT_CUSPARSE;
    if (plan.kind == PRODUCT_AUTO || system.local.nonzeros == 0)
        plan.kind = PRODUCT_OWN;

    is_joined = plan.kind == PRODUCT_OWN && system.nrows < LEAST_ROWS_OVERLAPPED;
    first_part = csr_on_gpu(is_joined ? system.whole : system.local);
    remote = csr_on_gpu(system.remote);
    first_blocks = blocks_for(system.nrows, gpu.most_blocks);
    remote_blocks = is_joined ? 0 : blocks_for(remote.nrows, gpu.most_blocks);

    const size_t bytes = (first_blocks + remote_blocks) * sizeof(sums_t);
    partials = (sums_t *)(plan.sums_for_cpu ? pinned(bytes) : on_gpu(nullptr, bytes));
    blocks_done = plan.sums_for_cpu ? nullptr : (unsigned *)on_gpu(nullptr, sizeof(unsigned));
    if (plan.kind == PRODUCT_CUSPARSE)
        sparse_library_prepare(&first_part, gpu.v.r, gpu.v.w, gpu.stream);
}

void product_finish()
{
    if (plan.kind == PRODUCT_CUSPARSE)
        sparse_library_finish();
}

bool product_is_joined()
{
    return is_joined;
}

void product_begin()
{
    if (plan.kind == PRODUCT_CUSPARSE) {
        sparse_library_multiply();
        launch<ONLY_SUMS>(first_part, first_blocks, 0, false);
    } else if (!is_joined) {
        launch<ALL_ROWS>(first_part, first_blocks, 0, false);
    }
}

void product_end()
{
    if (is_joined)
        launch<ALL_ROWS>(first_part, first_blocks, 0, true);
    else
        launch<REMOTE_ROWS>(remote, remote_blocks, first_blocks, true);
}

sums_t product_sums()
{
    sums_t sums = {0, 0};

    for (int block = 0; block < first_blocks + remote_blocks; block++) {
        sums.rr += partials[block].rr;
        sums.rw += partials[block].rw;
    }
    return sums;
}
