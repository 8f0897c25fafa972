/*
 * --mode stream and --mode graph. All steps are enqueued, and the scalars stay on the GPU.
 *
 * The CPU keeps a batch of iterations ahead, so the GPU never waits for it. Once the solve has
 * stopped, the kernels that are still enqueued do nothing.
 */
#include "product.cuh"

enum { BATCH = 4 };
static_assert(BATCH % 2 == 0, "every batch must start with the same of the two states");

/* In the GPU heap. */
struct device_state_t {
    sums_t own, all;
    state_t states[2]; /* Iterations alternate, so that one is read while the other is written. */
    bool has_stopped;
};

static shmemx_sf_t halo;
static device_state_t *device_state;
static cudaEvent_t batch_done[2];
static cudaGraphExec_t replay;

/* Every thread works out the new state for itself. */
static __global__ void __launch_bounds__(THREADS)
    update(vectors_t v, int nrows, device_state_t *shared, int parity, report_t *report)
{
    const state_t before = shared->states[parity];
    const state_t state = before.outcome == RUNNING ? advance(before, shared->all) : before;

    if (first_row() == 0) {
        shared->states[!parity] = state;
        shared->has_stopped = state.outcome != RUNNING;
        if (before.outcome == RUNNING)
            report_to_cpu(report, state);
    }
    for (int row = first_row(); row < nrows && state.outcome == RUNNING; row += row_step())
        update_row(v, row, state.alpha, state.beta);
}

static void enqueue_batch()
{
    const int nrows = gpu.system->nrows;

    for (int i = 0; i < BATCH; i++) {
        check_halyard(shmemx_sf_bcast_begin_on_stream(
            halo, SHMEMX_TYPE_DOUBLE, 1, gpu.v.r, gpu.v.r + nrows, SHMEMX_OP_REPLACE, gpu.stream));
        product_begin();
        check_halyard(shmemx_sf_end_on_stream(halo, gpu.stream));
        product_end();
        check_halyard(shmemx_double_sum_reduce_on_stream(SHMEM_TEAM_WORLD, &device_state->all.rr,
                                                         &device_state->own.rr, 2, gpu.stream));
        update<<<blocks_for(nrows, 2 * gpu.most_blocks), THREADS, 0, gpu.stream>>>(
            gpu.v, nrows, device_state, i % 2, gpu.report);
        check(cudaGetLastError());
    }
}

static void prepare(const system_t *system, product_t product)
{
    gpu_prepare(system);
    halo = system_forest(system, SHMEMX_SPACE_DEVICE);
    device_state =
        (device_state_t *)allocate_symmetric(SHMEMX_SPACE_DEVICE, 1, sizeof *device_state);
    for (cudaEvent_t &event : batch_done)
        check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    product_prepare(
        {product, false, gpu.v.r + system->nrows, &device_state->has_stopped, &device_state->own});
}

static void prepare_graph(const system_t *system, product_t product)
{
    cudaGraph_t graph;

    prepare(system, product);
    check(cudaStreamBeginCapture(gpu.stream, cudaStreamCaptureModeThreadLocal));
    enqueue_batch();
    check(cudaStreamEndCapture(gpu.stream, &graph));
    check(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    check(cudaGraphDestroy(graph));
}

/* All PEs must enqueue equally many batches, so a report from a batch that may be running does not
 * count. */
static bool has_stopped_within(int batches)
{
    const int steps = gpu.report->steps_taken;

    return steps > 0 && steps <= batches * BATCH;
}

static state_t solve(state_t start)
{
    const device_state_t first = {{}, {}, {start, start}, false};

    check(cudaMemcpyAsync(device_state, &first, sizeof first, cudaMemcpyHostToDevice, gpu.stream));
    for (int batch = 0;; batch++) {
        if (replay)
            check(cudaGraphLaunch(replay, gpu.stream));
        else
            enqueue_batch();
        check(cudaEventRecord(batch_done[batch % 2], gpu.stream));
        if (batch == 0)
            continue;
        check(cudaEventSynchronize(batch_done[(batch - 1) % 2]));
        if (has_stopped_within(batch))
            break;
        progress_show(gpu.report->iterations, gpu.report->rr);
    }
    check(cudaStreamSynchronize(gpu.stream));
    return gpu.report->state;
}

static void finish(double *x)
{
    if (replay)
        check(cudaGraphExecDestroy(replay));
    for (cudaEvent_t event : batch_done)
        check(cudaEventDestroy(event));
    product_finish();
    shmemx_sf_destroy(halo);
    shmem_free(device_state);
    gpu_finish(x);
}

const solver_t stream_solver = {prepare, gpu_reset, solve, finish};
const solver_t graph_solver = {prepare_graph, gpu_reset, solve, finish};
