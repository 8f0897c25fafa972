/*
 * --mode kernel: one launch does the whole solve.
 *
 * A block has every so-manyth tile of THREADS rows, and itself puts those that are other PEs'
 * ghosts. There is no barrier: signals tell what has arrived. No data is overwritten early,
 * because each iteration's sums depend on all blocks of all PEs.
 *
 * A message through the proxy costs microseconds. So if any PE needs the proxy, the blocks gather
 * their rows in an outbox instead, and block 0 sends one message to each neighbour. The tiles that
 * need no ghosts are multiplied while those messages travel.
 */
#include "gpu.cuh"

#include <algorithm>
#include <unistd.h>
#include <vector>

/* More would leave too few registers for the library's calls. */
enum { RESIDENT_BLOCKS = 6 };

/* Some rows of one tile, which are consecutive ghosts of `pe`. */
struct message_t {
    int block, pe;
    int first, count;   /* In the list of exported rows. */
    int offset, signal; /* In that PE's r, and among its signals. */
    int run; /* The first row if the rest follow it, so that they need no packing. Else -1. */
};

/* In the GPU heap. The sums that a block sends to all PEs. Steps alternate between two entries. */
struct contribution_t {
    sums_t sums[2];
    uint64_t step;
};

/* Of this PE's blocks: those that have updated their rows, and those that have summed them. */
struct counters_t {
    alignas(128) uint64_t updated;
    alignas(128) uint64_t summed;
};

struct solve_t {
    csr_t matrix;
    vectors_t v;
    uint64_t
        *signals; /* One for each message that comes. Other nodes can set one sooner than add. */
    int nsignals;
    const message_t *messages;
    const int *first_message; /* Of each block. */
    const int *exported;
    double *outbox; /* NULL unless the proxy is needed. It is in the order of `exported`. */
    const message_t *whole_messages; /* One for each neighbour. */
    int nneighbours;
    const int *needs_ghosts; /* With an outbox, whether each tile does. */
    counters_t *counters;
    sums_t *partials;
    contribution_t *contributions;
    int senders; /* The blocks that deal with other PEs' signals: all, or the first for all. */
    report_t *report;
};

static solve_t plan;
static int blocks;
static bool uses_outbox;

/* This signal has no data of its own, but releases all that the block has written and seen. */
static __device__ void count_as_updated(const solve_t &job)
{
    __syncthreads();
    if (threadIdx.x == THREADS - 1)
        shmem_putmem_signal(nullptr, nullptr, 0, &job.counters->updated, 1, SHMEM_SIGNAL_ADD,
                            shmem_my_pe());
}

static __device__ void await_updates(const solve_t &job, uint64_t step)
{
    if (threadIdx.x == THREADS - 1)
        shmem_signal_wait_until(&job.counters->updated, SHMEM_CMP_GE, step * gridDim.x);
    __syncthreads();
}

static __device__ void await_ghosts(const solve_t &job, uint64_t step)
{
    for (int i = (int)threadIdx.x; i < job.nsignals; i += THREADS)
        shmem_signal_wait_until(&job.signals[i], SHMEM_CMP_GE, step);
}

static __device__ __noinline__ void send_through_outbox(const solve_t &job, int first, int end,
                                                        uint64_t step)
{
    __syncthreads();
    for (int i = first; i < end; i++) {
        const message_t message = job.messages[i];
        const int index = message.first + (int)threadIdx.x;

        if ((int)threadIdx.x < message.count)
            job.outbox[index] = job.v.r[job.exported[index]];
    }
    count_as_updated(job);
    await_updates(job, step);
    for (int i = 0; i < job.nneighbours && blockIdx.x == 0; i++) {
        const message_t message = job.whole_messages[i];

        shmemx_double_put_signal_nbi_block(job.v.r + message.offset, job.outbox + message.first,
                                           message.count, &job.signals[message.signal], step,
                                           SHMEM_SIGNAL_SET, message.pe);
    }
}

/* In a large grid block 0 waits for the ghosts for all, or too many threads would poll. */
static __device__ void exchange_ghosts(const solve_t &job, int first, int end, uint64_t step)
{
    __shared__ double packed[THREADS];
    const bool waits_for_all = blockIdx.x == 0 && job.senders < (int)gridDim.x;

    if (waits_for_all)
        __syncthreads();
    else
        count_as_updated(job);
    for (int i = first; i < end; i++) {
        const message_t message = job.messages[i];

        if (message.run < 0 && (int)threadIdx.x < message.count)
            packed[threadIdx.x] = job.v.r[job.exported[message.first + threadIdx.x]];
        shmemx_double_put_signal_block(
            job.v.r + message.offset, message.run < 0 ? packed : job.v.r + message.run,
            message.count, &job.signals[message.signal], step, SHMEM_SIGNAL_SET, message.pe);
    }
    if ((int)blockIdx.x < job.senders)
        await_ghosts(job, step);
    if (waits_for_all)
        count_as_updated(job);
    await_updates(job, step);
}

/* Multiplies the block's tiles, or only those that need ghosts or do not. Returns if any is left.
 */
template <bool IS_SPLIT>
static __device__ bool multiply(const solve_t &job, bool with_ghosts, sums_t &sums)
{
    const int nrows = job.matrix.nrows;
    bool has_skipped = false;

    for (int row = first_row(); row - lane() < nrows; row += row_step()) {
        if (IS_SPLIT && (bool)__ldg(&job.needs_ghosts[row / THREADS]) != with_ghosts) {
            has_skipped = true;
            continue;
        }

        const double r = row < nrows ? job.v.r[row] : 0;
        const double w = row_product(job.matrix, row, {job.v.r, job.v.r + nrows, nrows});
        if (row < nrows)
            job.v.w[row] = w;
        sums = sums + sums_t{r * r, r * w};
    }
    return has_skipped;
}

/* Block 0 gets the sum. */
static __device__ sums_t sum_over_pe(const solve_t &job, sums_t own, uint64_t step)
{
    if (threadIdx.x == 0)
        shmem_putmem_signal(&job.partials[blockIdx.x], &own, sizeof own, &job.counters->summed, 1,
                            SHMEM_SIGNAL_ADD, shmem_my_pe());
    if (blockIdx.x != 0)
        return own;
    if (threadIdx.x == 0)
        shmem_signal_wait_until(&job.counters->summed, SHMEM_CMP_GE, step * gridDim.x);
    __syncthreads();
    return sum_of_all(job.partials, (int)gridDim.x);
}

/* Every block adds up the same contributions in the same order, and so has the same bits. */
static __device__ sums_t sum_over_job(const solve_t &job, sums_t own, uint64_t step)
{
    contribution_t *contribution =
        &job.contributions[shmem_my_pe() * job.senders + (int)blockIdx.x];
    sums_t all = {0, 0};

    own = sum_over_block(own);
    if (job.senders < (int)gridDim.x)
        own = sum_over_pe(job, own, step);
    if ((int)blockIdx.x < job.senders)
        for (int pe = (int)threadIdx.x; pe < shmem_n_pes(); pe += THREADS)
            shmem_putmem_signal(&contribution->sums[step % 2], &own, sizeof own,
                                &contribution->step, step, SHMEM_SIGNAL_SET, pe);
    for (int i = (int)threadIdx.x; i < shmem_n_pes() * job.senders; i += THREADS) {
        shmem_signal_wait_until(&job.contributions[i].step, SHMEM_CMP_GE, step);
        all = all + job.contributions[i].sums[step % 2];
    }
    return sum_over_block(all);
}

template <bool USES_OUTBOX>
static __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    solve_on_gpu(const __grid_constant__ solve_t job, const state_t start)
{
    __shared__ state_t state;
    const int nrows = job.matrix.nrows;
    const int first = job.first_message[blockIdx.x], end = job.first_message[blockIdx.x + 1];

    if (threadIdx.x == 0)
        state = start;
    for (uint64_t step = 1;; step++) {
        sums_t sums = {0, 0};

        if (USES_OUTBOX)
            send_through_outbox(job, first, end, step);
        else
            exchange_ghosts(job, first, end, step);

        const bool has_skipped = multiply<USES_OUTBOX>(job, false, sums);
        if (USES_OUTBOX && __syncthreads_or(has_skipped)) {
            await_ghosts(job, step);
            __syncthreads();
            multiply<true>(job, true, sums);
        }
        sums = sum_over_job(job, sums, step);
        if (threadIdx.x == 0)
            state = advance(state, sums);
        __syncthreads();
        if (first_row() == 0)
            report_to_cpu(job.report, state);
        if (state.outcome != RUNNING)
            return;

        const double alpha = state.alpha, beta = state.beta;
        for (int row = first_row(); row < nrows; row += row_step())
            update_row(job.v, row, alpha, beta);
    }
}

/* ---- Set-up ---- */

/* A PE's ghosts that one other PE owns. */
struct request_t {
    int first, count, offset, signal;
};

static void add_messages(int pe, request_t request, const std::vector<int> &exported,
                         std::vector<message_t> &messages)
{
    for (int i = (int)exported.size() - request.count, end; i < (int)exported.size(); i = end) {
        const int tile = exported[i] / THREADS;

        for (end = i; end < (int)exported.size() && exported[end] / THREADS == tile;)
            end++;

        const bool is_run = exported[end - 1] - exported[i] == end - 1 - i;
        messages.push_back({tile % blocks, pe, i, end - i, request.offset, request.signal++,
                            is_run ? exported[i] : -1});
        request.offset += end - i;
    }
}

/* Each PE lists the rows that it wants, and their owners come and read their part of the list. */
static void learn_exports(const system_t &system, std::vector<int> &exported,
                          std::vector<message_t> &messages, std::vector<message_t> &whole_messages)
{
    auto *requests =
        (request_t *)allocate_symmetric(SHMEMX_SPACE_HOST, shmem_n_pes(), sizeof(request_t));
    auto *wanted = (int *)allocate_symmetric(SHMEMX_SPACE_HOST, system.nghosts, sizeof(int));

    for (int i = 0; i < system.nghosts; i++) {
        request_t &request = requests[system.owners[i].pe];

        wanted[i] = (int)system.owners[i].index;
        if (request.count++ == 0)
            request = {i, 1, system.nrows + i, plan.nsignals};
        plan.nsignals +=
            request.count == 1 || (!uses_outbox && wanted[i] / THREADS != wanted[i - 1] / THREADS);
    }
    shmem_barrier_all();
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        request_t request = {};

        shmem_getmem(&request, &requests[shmem_my_pe()], sizeof request, pe);
        /* The analyzer loses the second int of a copied word. */
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
        exported.resize(exported.size() + request.count);
        shmem_int_get(exported.data() + exported.size() - request.count, wanted + request.first,
                      request.count, pe);
        add_messages(pe, request, exported, messages);
        if (request.count > 0)
            whole_messages.push_back({0, pe, (int)exported.size() - request.count, request.count,
                                      request.offset, request.signal, -1});
    }
    shmem_free(wanted);
    shmem_free(requests);
}

static int *find_tiles_with_ghosts(const csr_t &matrix)
{
    std::vector<int> needs(matrix.nrows / THREADS + 1);

    for (int row = 0; row < matrix.nrows; row++)
        for (int i = matrix.starts[row]; i < matrix.starts[row + 1]; i++)
            if (matrix.columns[i] >= matrix.nrows)
                needs[row / THREADS] = true;
    return (int *)on_gpu(needs.data(), needs.size() * sizeof(int));
}

static void plan_messages(const system_t &system)
{
    std::vector<int> exported, first_message(blocks + 1);
    std::vector<message_t> messages, whole_messages;

    learn_exports(system, exported, messages, whole_messages);
    std::stable_sort(messages.begin(), messages.end(),
                     [](const message_t &a, const message_t &b) { return a.block < b.block; });
    for (const message_t &message : messages)
        first_message[message.block + 1]++;
    for (int block = 0; block < blocks; block++)
        first_message[block + 1] += first_message[block];
    plan.messages = (message_t *)on_gpu(messages.data(), messages.size() * sizeof(message_t));
    plan.first_message = (int *)on_gpu(first_message.data(), first_message.size() * sizeof(int));
    plan.exported = (int *)on_gpu(exported.data(), exported.size() * sizeof(int));
    plan.whole_messages =
        (message_t *)on_gpu(whole_messages.data(), whole_messages.size() * sizeof(message_t));
    plan.nneighbours = (int)whole_messages.size();
    if (!uses_outbox)
        return;
    plan.needs_ghosts = find_tiles_with_ghosts(system.whole);
    plan.outbox =
        (double *)allocate_symmetric(SHMEMX_SPACE_DEVICE, exported.size(), sizeof(double));
}

static bool needs_proxy()
{
    bool needs = false;

    for (int pe = 0; pe < shmem_n_pes(); pe++)
        needs |= !shmemx_device_ptr(gpu.v.r, pe);
    return needs;
}

static size_t count_contributions()
{
    return (size_t)shmem_n_pes() * plan.senders;
}

static const void *kernel()
{
    return uses_outbox ? (const void *)solve_on_gpu<true> : (const void *)solve_on_gpu<false>;
}

static void prepare(const system_t *system, product_t)
{
    int most_blocks = 0;

    gpu_prepare(system);
    uses_outbox = max_over_pes(needs_proxy()) != 0;
    check_halyard(
        shmemx_collective_launch_query_gridsize(kernel(), THREADS, nullptr, 0, &most_blocks));
    blocks = blocks_for((int)max_over_pes(system->nrows), most_blocks);

    /* If sums are few and need no proxy, every block sends its own, which saves two steps. */
    const bool is_small = blocks * shmem_n_pes() <= THREADS;
    plan.senders = is_small && !uses_outbox ? blocks : 1;
    plan.matrix = csr_on_gpu(system->whole);
    plan.v = gpu.v;
    plan.counters = (counters_t *)allocate_symmetric(SHMEMX_SPACE_DEVICE, 1, sizeof(counters_t));
    plan.partials = (sums_t *)allocate_symmetric(SHMEMX_SPACE_DEVICE, blocks, sizeof(sums_t));
    plan.contributions = (contribution_t *)allocate_symmetric(
        SHMEMX_SPACE_DEVICE, count_contributions(), sizeof(contribution_t));
    plan.report = gpu.report;
    plan_messages(*system);
    plan.signals =
        (uint64_t *)allocate_symmetric(SHMEMX_SPACE_DEVICE, plan.nsignals, sizeof(uint64_t));
}

static void reset()
{
    check(cudaMemsetAsync(plan.counters, 0, sizeof *plan.counters, gpu.stream));
    check(cudaMemsetAsync(plan.contributions, 0, count_contributions() * sizeof *plan.contributions,
                          gpu.stream));
    check(cudaMemsetAsync(plan.signals, 0, plan.nsignals * sizeof *plan.signals, gpu.stream));
    gpu_reset();
}

static state_t solve(state_t start)
{
    void *arguments[] = {&plan, &start};
    const double spin_until = seconds() + 0.1;

    check_halyard(shmemx_collective_launch(kernel(), blocks, THREADS, arguments, 0, gpu.stream));

    /* A sleep would count in the time of a short solve. */
    while (progress_is_shown() && cudaStreamQuery(gpu.stream) == cudaErrorNotReady) {
        progress_show(gpu.report->iterations, gpu.report->rr);
        if (seconds() > spin_until)
            usleep(100);
    }
    check(cudaStreamSynchronize(gpu.stream));
    return gpu.report->state;
}

static void finish(double *x)
{
    shmem_free(plan.counters);
    shmem_free(plan.partials);
    shmem_free(plan.contributions);
    shmem_free(plan.signals);
    shmem_free(plan.outbox);
    gpu_finish(x);
}

const solver_t kernel_solver = {prepare, reset, solve, finish};
