/* Puts, gets, signals and atomics on streams. */
#include "attachment.h"
#include "stream.h"

#include "core/check.h"
#include "cuda/batch.h"
#include "kernels/launch.h"

/* Up to here one block, which can also signal, beats the driver's copy and a second operation. */
#define ONE_BLOCK_BYTES (64 * HY_KIB)

static void copy_by_grid(const char *call, CUstream stream, const hy_copy_task_t *task)
{
    const halyard_strides_t *strides = &task->strides;
    const size_t items = strides->count * (strides->block / HALYARD_PACK_BYTES + 1);

    hy_kernel_launch(call, HY_KERNEL_COPY_STRIDED, hy_grid_for(items, hy_gpu_full_grid()), stream,
                     task);
}

/* The driver's copy blocks the CPU unless one side is GPU memory and neither is pageable. */
static void copy_much(const char *call, CUstream stream, const hy_copy_task_t *task)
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

/* Where PEs take turns on the GPU, a kernel would have to wait for its turn. */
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
        copy_much(call, stream, &task);
        task.strides.block = 0;
    }
    if (task.strides.block == 0 &&
        (task.sig_addr == 0 ||
         (task.sig_op == SHMEM_SIGNAL_SET &&
          write_by_memop(call, stream, task.sig_addr, task.signal, sizeof task.signal))))
        return;
    hy_kernel_launch(call, HY_KERNEL_COPY, hy_block_for(task.strides.block / HALYARD_PACK_BYTES),
                     stream, &task);
}

static hy_copy_task_t checked_put(const char *call, CUstream stream, void *dest, const void *source,
                                  halyard_strides_t strides, int pe)
{
    const size_t span = halyard_span(&strides, strides.dest_step);
    const hy_target_t target = hy_gpu_check_range(call, "dest", dest, span, pe);

    if (span > 0)
        hy_gpu_check_local(call, "source", source, stream);
    return (hy_copy_task_t){.dest = (void *)target.address,
                            .source = source,
                            .strides = strides,
                            .is_pinned = target.is_pinned};
}

void hy_stream_put_strided(const char *call, hy_stream_t stream, void *dest, const void *source,
                           const halyard_strides_t *strides, int pe)
{
    hy_gpu_enter(call);
    copy(call, stream, checked_put(call, stream, dest, source, *strides, pe));
    hy_cuda_leave(call);
}

void hy_stream_put(const char *call, hy_stream_t stream, void *dest, const void *source,
                   size_t bytes, int pe)
{
    const halyard_strides_t whole = halyard_contiguous(bytes);

    hy_stream_put_strided(call, stream, dest, source, &whole, pe);
}

void hy_stream_put_signal(const char *call, hy_stream_t stream, void *dest, const void *source,
                          size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    hy_gpu_enter(call);
    hy_check_signal_op(call, sig_op);

    hy_copy_task_t task = checked_put(call, stream, dest, source, halyard_contiguous(bytes), pe);
    const hy_target_t word = (sig_op == SHMEM_SIGNAL_ADD ? hy_gpu_check_atomic : hy_gpu_check_word)(
        call, "sig_addr", sig_addr, sizeof *sig_addr, pe);

    task.sig_addr = word.address;
    task.signal = signal;
    task.sig_op = sig_op;
    task.is_pinned |= word.is_pinned;
    copy(call, stream, task);
    hy_cuda_leave(call);
}

void hy_stream_get_strided(const char *call, hy_stream_t stream, void *dest, const void *source,
                           const halyard_strides_t *strides, int pe)
{
    hy_gpu_enter(call);

    const size_t span = halyard_span(strides, strides->source_step);
    const hy_target_t target = hy_gpu_check_range(call, "source", source, span, pe);

    if (span > 0)
        hy_gpu_check_local(call, "dest", dest, stream);
    copy(call, stream,
         (hy_copy_task_t){.dest = dest,
                          .source = (void *)target.address,
                          .strides = *strides,
                          .is_pinned = target.is_pinned});
    hy_cuda_leave(call);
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

    const hy_target_t word = hy_gpu_check_word(call, "dest", dest, size, pe);
    const hy_word_task_t task = {.word = word.address,
                                 .value = halyard_word_from(value, size),
                                 .element = (halyard_element_t)size,
                                 .is_pinned = word.is_pinned};

    if (!write_by_memop(call, stream, task.word, task.value, size))
        hy_kernel_launch(call, HY_KERNEL_STORE, HY_ONE_THREAD, stream, &task);
    hy_cuda_leave(call);
}

void hy_stream_atomic(const char *call, hy_stream_t stream, halyard_atomic_t op, const void *target,
                      size_t size, const void *operand, const void *compare, void *fetched, int pe)
{
    hy_gpu_enter(call);

    const char *name = op == HALYARD_ATOMIC_FETCH ? "source" : "dest";
    const hy_word_task_t task = {.word = hy_gpu_check_atomic(call, name, target, size, pe).address,
                                 .value = halyard_word_from(operand, size),
                                 .compare = halyard_word_from(compare, size),
                                 .fetched = fetched,
                                 .op = (int)op,
                                 .element = (halyard_element_t)size};

    if (fetched) {
        hy_gpu_check_local(call, "fetch", fetched, stream);
        hy_check_aligned(call, "fetch", fetched, size);
    }
    if (fetched || op != HALYARD_ATOMIC_SET ||
        !write_by_memop(call, stream, task.word, task.value, size))
        hy_kernel_launch(call, HY_KERNEL_ATOMIC, HY_ONE_THREAD, stream, &task);
    hy_cuda_leave(call);
}

/* Within one GPU, stream order is completion. */
void hy_stream_quiet(const char *call, hy_stream_t stream)
{
    hy_gpu_enter(call);
    if (hy_gpu.plan.system_scope)
        hy_kernel_launch(call, HY_KERNEL_FENCE, HY_ONE_THREAD, stream, &(hy_word_task_t){0});
    hy_cuda_leave(call);
}
