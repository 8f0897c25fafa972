/* Puts, gets, signals and atomics on streams. */
#include "gpu/stream.h"

#include "cuda/batch.h"
#include "cuda/operand.h"
#include "gpu/context.h"
#include "gpu/launch.h"
#include "gpu/operands.h"
#include "gpu/state.h"
#include "rma/check.h"

/*
 * Up to this size one block, which can also signal, is quicker than the driver's copy followed by a
 * second operation for the signal.
 */
#define ONE_BLOCK_BYTES (64 * HY_KIB)

static void copy_by_grid(const char *call, CUstream stream, const hy_copy_task_t *task)
{
    const halyard_strides_t *strides = &task->strides;
    const size_t items = strides->count * (strides->block / HALYARD_VECTOR_BYTES + 1);

    hy_kernel_launch(call, HY_KERNEL_COPY_STRIDED, hy_grid_for(items, hy_gpu_full_grid()), stream,
                     task);
}

/* The driver's copy blocks the CPU unless one side is GPU memory and neither is pageable. */
static void copy_large(const char *call, CUstream stream, const hy_copy_task_t *task)
{
    if (task->is_pinned ||
        (hy_gpu.reads_pageable && !(hy_cuda_knows(task->dest) && hy_cuda_knows(task->source))))
        copy_by_grid(call, stream, task);
    else
        hy_cuda_check(call, "enqueue a copy",
                      hy_cuda.cuMemcpyAsync(hy_cuda_address(task->dest),
                                            hy_cuda_address(task->source), task->strides.block,
                                            stream));
}

/*
 * Where PEs are time-sliced on the GPU, a kernel would have to wait for its slice, and a memory
 * operation does not. Returns false if the caller has to launch a kernel.
 */
static bool write_by_memop(const char *call, CUstream stream, uint64_t word, uint64_t value,
                           size_t size)
{
    hy_batch_t batch;

    if (!hy_gpu.plan.waits_with_memops || size < sizeof(uint32_t))
        return false;
    hy_batch_begin(&batch, call, stream);
    hy_batch_write(&batch, word, value, size);
    hy_batch_end(&batch);
    return true;
}

/* `task` may carry a signal. */
static void copy(const char *call, CUstream stream, hy_copy_task_t task)
{
    if (task.strides.count > 1 && !halyard_has_no_gaps(&task.strides)) {
        copy_by_grid(call, stream, &task);
        return;
    }
    task.strides = halyard_contiguous(task.strides.count * task.strides.block);
    if (task.strides.block > ONE_BLOCK_BYTES) {
        copy_large(call, stream, &task);
        task.strides.block = 0;
    }
    if (task.strides.block == 0 &&
        (task.sig_addr == 0 ||
         (task.sig_op == SHMEM_SIGNAL_SET &&
          write_by_memop(call, stream, task.sig_addr, task.signal, sizeof task.signal))))
        return;
    hy_kernel_launch(call, HY_KERNEL_COPY, hy_block_for(task.strides.block / HALYARD_VECTOR_BYTES),
                     stream, &task);
}

/* The kernel gets a warp for each piece, up to one block. */
static void transfer_by_proxy(CUstream stream, const hy_proxy_task_t *task)
{
    const size_t pieces = task->strides.count * task->strides.block / HALYARD_PIECE_BYTES + 1;

    hy_kernel_launch(task->call, HY_KERNEL_PROXY_TRANSFER,
                     hy_block_for(hy_min(32 * pieces, HY_GRID_BLOCK_THREADS)), stream, task);
}

static hy_target_t check_transfer(CUstream stream, const hy_proxy_task_t *task)
{
    const bool is_put = task->kind == HALYARD_DESCRIPTOR_PUT;
    const size_t span =
        halyard_span(&task->strides, is_put ? task->strides.dest_step : task->strides.source_step);
    const hy_target_t target =
        hy_gpu_check_operand(task->call, is_put ? "dest" : "source", (void *)task->symmetric, span,
                             task->pe, is_put ? HY_WRITES : HY_READS);

    if (span > 0)
        hy_gpu_check_local(task->call, is_put ? "source" : "dest", task->local, stream);
    hy_check_local_range(
        task->call, is_put ? "source" : "dest", task->local,
        halyard_span(&task->strides, is_put ? task->strides.source_step : task->strides.dest_step));
    return target;
}

static hy_copy_task_t as_copy(const hy_proxy_task_t *task, hy_target_t target)
{
    const bool is_put = task->kind == HALYARD_DESCRIPTOR_PUT;

    return (hy_copy_task_t){.dest = is_put ? (void *)target.address : task->local,
                            .source = is_put ? task->local : (void *)target.address,
                            .strides = task->strides,
                            .is_pinned = target.is_pinned};
}

static hy_proxy_task_t describe(const char *call, halyard_descriptor_kind_t kind,
                                const void *symmetric, const void *local, halyard_strides_t strides,
                                int pe)
{
    return (hy_proxy_task_t){.call = call,
                             .kind = kind,
                             .pe = pe,
                             .symmetric = (uintptr_t)symmetric,
                             .local = (void *)local,
                             .strides = strides};
}

static void transfer(CUstream stream, hy_proxy_task_t task)
{
    hy_gpu_enter(task.call);

    const hy_target_t target = check_transfer(stream, &task);
    if (target.by_proxy)
        transfer_by_proxy(stream, &task);
    else
        copy(task.call, stream, as_copy(&task, target));
    hy_cuda_leave(task.call);
}

void hy_stream_put_strided(const char *call, hy_stream_t stream, void *dest, const void *source,
                           const halyard_strides_t *strides, int pe)
{
    transfer(stream, describe(call, HALYARD_DESCRIPTOR_PUT, dest, source, *strides, pe));
}

void hy_stream_put(const char *call, hy_stream_t stream, void *dest, const void *source,
                   size_t bytes, int pe)
{
    const halyard_strides_t whole = halyard_contiguous(bytes);

    hy_stream_put_strided(call, stream, dest, source, &whole, pe);
}

static void word_by_proxy(CUstream stream, halyard_descriptor_kind_t kind,
                          const hy_word_task_t *word, const void *symmetric, int pe)
{
    hy_proxy_task_t task =
        describe(word->call, kind, symmetric, word->fetched, halyard_contiguous(word->element), pe);

    task.op = (halyard_atomic_t)word->op;
    task.value = word->value;
    task.compare = word->compare;
    hy_kernel_launch(word->call, HY_KERNEL_PROXY_WORD, HY_ONE_THREAD, stream, &task);
}

/*
 * The data and the signal take different paths only within a node. There the operation that moves
 * the data also completes it, so the signal cannot overtake it.
 */
void hy_stream_put_signal(const char *call, hy_stream_t stream, void *dest, const void *source,
                          size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    hy_proxy_task_t proxy_task =
        describe(call, HALYARD_DESCRIPTOR_PUT, dest, source, halyard_contiguous(bytes), pe);

    hy_gpu_enter(call);
    hy_check_signal_op(call, sig_op);

    const hy_target_t data = check_transfer(stream, &proxy_task);
    const hy_target_t word =
        hy_gpu_check_operand(call, "sig_addr", sig_addr, sizeof *sig_addr, pe,
                             HY_WRITES | (sig_op == SHMEM_SIGNAL_ADD ? HY_ATOMICALLY : HY_ON_WORD));
    hy_copy_task_t task = as_copy(&proxy_task, data);

    proxy_task.op = halyard_signal_atomic(sig_op);
    proxy_task.value = task.signal = signal;
    proxy_task.sig_addr = word.by_proxy ? (uintptr_t)sig_addr : 0;
    task.sig_addr = word.address;
    task.sig_op = sig_op;
    task.is_pinned |= word.is_pinned;
    if (data.by_proxy) {
        transfer_by_proxy(stream, &proxy_task);
        task.strides.block = 0;
    }
    copy(call, stream, task);
    if (word.by_proxy && !data.by_proxy)
        word_by_proxy(
            stream, HALYARD_DESCRIPTOR_UPDATE,
            &(hy_word_task_t){
                .call = call, .value = signal, .op = proxy_task.op, .element = sizeof signal},
            sig_addr, pe);
    hy_cuda_leave(call);
}

void hy_stream_get_strided(const char *call, hy_stream_t stream, void *dest, const void *source,
                           const halyard_strides_t *strides, int pe)
{
    transfer(stream, describe(call, HALYARD_DESCRIPTOR_GET, source, dest, *strides, pe));
}

void hy_stream_get(const char *call, hy_stream_t stream, void *dest, const void *source,
                   size_t bytes, int pe)
{
    const halyard_strides_t whole = halyard_contiguous(bytes);

    hy_stream_get_strided(call, stream, dest, source, &whole, pe);
}

void hy_stream_put_element(const char *call, hy_stream_t stream, void *dest, const void *value,
                           size_t size, int pe)
{
    hy_gpu_enter(call);

    const hy_target_t word =
        hy_gpu_check_operand(call, "dest", dest, size, pe, HY_WRITES | HY_ON_WORD);
    const hy_word_task_t task = {.call = call,
                                 .word = word.address,
                                 .value = halyard_word_from(value, size),
                                 .element = (halyard_element_t)size,
                                 .is_pinned = word.is_pinned};

    if (word.by_proxy)
        word_by_proxy(stream, HALYARD_DESCRIPTOR_PUT_WORD, &task, dest, pe);
    else if (!write_by_memop(call, stream, task.word, task.value, size))
        hy_kernel_launch(call, HY_KERNEL_STORE, HY_ONE_THREAD, stream, &task);
    hy_cuda_leave(call);
}

void hy_stream_atomic(const char *call, hy_stream_t stream, halyard_atomic_t op, const void *target,
                      size_t size, const void *operand, const void *compare, void *fetched, int pe)
{
    hy_gpu_enter(call);

    const bool reads = op == HALYARD_ATOMIC_FETCH;
    const hy_target_t word = hy_gpu_check_operand(call, reads ? "source" : "dest", target, size, pe,
                                                  HY_ATOMICALLY | (reads ? HY_READS : HY_WRITES));
    const hy_word_task_t task = {.call = call,
                                 .word = word.address,
                                 .value = halyard_word_from(operand, size),
                                 .compare = halyard_word_from(compare, size),
                                 .fetched = fetched,
                                 .op = (int)op,
                                 .element = (halyard_element_t)size};

    if (fetched) {
        hy_gpu_check_local(call, "fetch", fetched, stream);
        hy_check_aligned(call, "fetch", fetched, size);
    }
    if (word.by_proxy)
        word_by_proxy(stream, fetched ? HALYARD_DESCRIPTOR_FETCH : HALYARD_DESCRIPTOR_UPDATE, &task,
                      target, pe);
    else if (fetched || op != HALYARD_ATOMIC_SET ||
             !write_by_memop(call, stream, task.word, task.value, size))
        hy_kernel_launch(call, HY_KERNEL_ATOMIC, HY_ONE_THREAD, stream, &task);
    hy_cuda_leave(call);
}

/* If all PEs share one GPU, stream order already implies completion. */
void hy_stream_quiet(const char *call, hy_stream_t stream)
{
    hy_gpu_enter(call);
    if (hy_gpu.plan.system_scope)
        hy_kernel_launch(call, HY_KERNEL_FENCE, HY_ONE_THREAD, stream, &(hy_word_task_t){0});
    hy_cuda_leave(call);
}
