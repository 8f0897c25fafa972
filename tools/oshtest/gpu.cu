#include "callers.h"

#include <cstdio>

namespace
{

constexpr int THREADS = 512;

cudaStream_t stream;

void check(const char *action, cudaError_t result)
{
    if (result == cudaSuccess)
        return;
    fprintf(stderr, "halyard: PE %d: cannot %s: %s; check nvidia-smi, and dmesg for Xid errors\n",
            shmem_my_pe(), action, cudaGetErrorString(result));
    shmem_global_exit(1);
}

/* A stream has no fence, so its quiet stands in. */
void enqueue(const step_t &step)
{
    switch (step.kind) {
    case STEP_PUT:
        shmemx_putmem_nbi_on_stream(step.dest, step.source, step.bytes, step.pe, stream);
        break;
    case STEP_PUT_AND_QUIET:
        shmemx_putmem_on_stream(step.dest, step.source, step.bytes, step.pe, stream);
        shmemx_quiet_on_stream(stream);
        break;
    case STEP_PUT_SIGNAL:
        shmemx_putmem_signal_nbi_on_stream(step.dest, step.source, step.bytes, step.word,
                                           step.value, SHMEM_SIGNAL_SET, step.pe, stream);
        break;
    case STEP_GET:
        shmemx_getmem_on_stream(step.dest, step.source, step.bytes, step.pe, stream);
        break;
    case STEP_SET:
        shmemx_uint64_atomic_set_on_stream(step.word, step.value, step.pe, stream);
        break;
    case STEP_ADD:
        shmemx_uint64_atomic_add_on_stream(step.word, step.value, step.pe, stream);
        break;
    case STEP_WAIT:
        shmemx_signal_wait_until_on_stream(step.word, SHMEM_CMP_GE, step.value, stream);
        break;
    case STEP_FENCE:
    case STEP_QUIET:
        shmemx_quiet_on_stream(stream);
        break;
    case STEP_BARRIER:
        shmemx_barrier_all_on_stream(stream);
        break;
    }
}

void run_on_stream(const steps_t *steps)
{
    for (int i = 0; i < steps->count; i++)
        for (size_t repeat = 0; repeat <= steps->steps[i].repeats; repeat++)
            enqueue(steps->steps[i]);
    shmemx_quiet_on_stream(stream);
    check("finish a stream's calls", cudaStreamSynchronize(stream));
}

__device__ void take_by_thread(const step_t &step)
{
    if (step.kind == STEP_PUT_AND_QUIET)
        shmem_putmem(step.dest, step.source, step.bytes, step.pe);
    if (step.kind == STEP_SET)
        shmem_uint64_atomic_set(step.word, step.value, step.pe);
    else if (step.kind == STEP_ADD)
        shmem_uint64_atomic_add(step.word, step.value, step.pe);
    else if (step.kind == STEP_WAIT)
        (void)shmem_signal_wait_until(step.word, SHMEM_CMP_GE, step.value);
    else if (step.kind == STEP_FENCE)
        shmem_fence();
    else
        shmem_quiet();
}

__device__ void take_by_block(const step_t &step)
{
    if (step.kind == STEP_PUT)
        shmemx_putmem_nbi_block(step.dest, step.source, step.bytes, step.pe);
    else if (step.kind == STEP_PUT_SIGNAL)
        shmemx_putmem_signal_nbi_block(step.dest, step.source, step.bytes, step.word, step.value,
                                       SHMEM_SIGNAL_SET, step.pe);
    else if (step.kind == STEP_GET)
        shmemx_getmem_block(step.dest, step.source, step.bytes, step.pe);
    else if (step.kind == STEP_BARRIER)
        shmemx_barrier_all_block();
    else if (threadIdx.x == 0)
        take_by_thread(step);
}

__global__ void __launch_bounds__(THREADS) take_steps(const __grid_constant__ steps_t steps)
{
    for (int i = 0; i < steps.count; i++) {
        for (size_t repeat = 0; repeat <= steps.steps[i].repeats; repeat++)
            take_by_block(steps.steps[i]);
        __syncthreads();
    }
    if (threadIdx.x == 0)
        shmem_quiet();
}

void run_in_kernel(const steps_t *steps)
{
    take_steps<<<1, THREADS, 0, stream>>>(*steps);
    check("launch a kernel", cudaGetLastError());
    check("finish a kernel", cudaStreamSynchronize(stream));
}

} // namespace

int list_gpu_callers(caller_t *callers)
{
    check("create a stream", cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    callers[0] = {"stream", true, run_on_stream};
    callers[1] = {"kernel", true, run_in_kernel};
    return 2;
}
