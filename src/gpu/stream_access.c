/* Puts, gets, signals and atomics on streams. */
#include "gpu/stream.h"

#include "cuda/batch.h"
#include "cuda/operand.h"
#include "gpu/cpu_access.h"
#include "gpu/cuda_context.h"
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

/* The kernel gets a warp for each piece that it may have to copy, up to one block. */
static void transfer_by_proxy(const char *call, CUstream stream, const halyard_transfer_t *transfer)
{
    const size_t bytes = transfer->strides.count * transfer->strides.block;
    const size_t pieces = transfer->is_pageable ? 1 : bytes / HALYARD_PIECE_BYTES + 1;

    hy_kernel_launch(call, HY_KERNEL_PROXY_TRANSFER,
                     hy_block_for(hy_min(32 * pieces, HY_GRID_BLOCK_THREADS)), stream, transfer);
}

/* A transfer with a pageable local operand is the proxy's, wherever its target is. */
static hy_target_t check_transfer(const char *call, CUstream stream, halyard_transfer_t *transfer)
{
    const bool is_put = transfer->kind == HALYARD_DESCRIPTOR_PUT;
    const halyard_strides_t *strides = &transfer->strides;
    const size_t span = halyard_span(strides, is_put ? strides->dest_step : strides->source_step);
    const char *local = is_put ? "source" : "dest";
    const hy_target_t target =
        hy_gpu_check_operand(call, is_put ? "dest" : "source", (void *)transfer->symmetric, span,
                             transfer->pe, is_put ? HY_WRITES : HY_READS);

    transfer->is_pageable = span > 0 && hy_gpu_is_pageable(call, local, transfer->local, stream);
    hy_check_local_range(call, local, transfer->local,
                         halyard_span(strides, is_put ? strides->source_step : strides->dest_step));
    if (!transfer->is_pageable)
        return target;

    /* The proxy could not make that context while the program is blocked behind the stream. */
    if (hy_is_on_gpu((void *)transfer->symmetric))
        hy_cpu_access_use_second_context(call);
    return (hy_target_t){.by_proxy = true};
}

static hy_copy_task_t as_copy(const halyard_transfer_t *transfer, hy_target_t target)
{
    const bool is_put = transfer->kind == HALYARD_DESCRIPTOR_PUT;

    return (hy_copy_task_t){.dest = is_put ? (void *)target.address : transfer->local,
                            .source = is_put ? transfer->local : (void *)target.address,
                            .strides = transfer->strides,
                            .is_pinned = target.is_pinned};
}

static halyard_transfer_t describe(halyard_descriptor_kind_t kind, const void *symmetric,
                                   const void *local, halyard_strides_t strides, int pe)
{
    if (halyard_has_no_gaps(&strides))
        strides = halyard_contiguous(halyard_bytes(strides.count, strides.block));
    return (halyard_transfer_t){.kind = (uint8_t)kind,
                                .context = (uint16_t)halyard_context_slot(SHMEM_CTX_DEFAULT),
                                .pe = pe,
                                .symmetric = (uintptr_t)symmetric,
                                .local = (char *)local,
                                .strides = strides};
}

static void enqueue_transfer(const char *call, CUstream stream, halyard_transfer_t transfer)
{
    hy_gpu_enter(call);

    const hy_target_t target = check_transfer(call, stream, &transfer);
    if (target.by_proxy)
        transfer_by_proxy(call, stream, &transfer);
    else
        copy(call, stream, as_copy(&transfer, target));
    hy_cuda_leave(call);
}

void hy_stream_put_strided(const char *call, hy_stream_t stream, void *dest, const void *source,
                           const halyard_strides_t *strides, int pe)
{
    enqueue_transfer(call, stream, describe(HALYARD_DESCRIPTOR_PUT, dest, source, *strides, pe));
}

void hy_stream_put(const char *call, hy_stream_t stream, void *dest, const void *source,
                   size_t bytes, int pe)
{
    const halyard_strides_t whole = halyard_contiguous(bytes);

    hy_stream_put_strided(call, stream, dest, source, &whole, pe);
}

static void word_by_proxy(CUstream stream, halyard_descriptor_kind_t kind, hy_word_task_t word,
                          const void *symmetric, int pe)
{
    word.word = (uintptr_t)symmetric;
    hy_kernel_launch(word.call, HY_KERNEL_PROXY_WORD, HY_ONE_THREAD, stream,
                     &(hy_proxy_word_task_t){word, kind, pe});
}

/*
 * The signal takes another path than the proxy's data only on a node with full P2P access. There
 * the kernel that posts the data also waits for it, so the signal cannot overtake it.
 */
void hy_stream_put_signal(const char *call, hy_stream_t stream, void *dest, const void *source,
                          size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    halyard_transfer_t transfer =
        describe(HALYARD_DESCRIPTOR_PUT, dest, source, halyard_contiguous(bytes), pe);

    hy_gpu_enter(call);
    hy_check_signal_op(call, sig_op);

    const hy_target_t data = check_transfer(call, stream, &transfer);
    const hy_target_t word =
        hy_gpu_check_operand(call, "sig_addr", sig_addr, sizeof *sig_addr, pe,
                             HY_WRITES | (sig_op == SHMEM_SIGNAL_ADD ? HY_ATOMICALLY : HY_ON_WORD));
    const bool proxy_signals = word.by_proxy || (data.by_proxy && hy_gpu.state.has_limited_p2p);
    hy_copy_task_t task = as_copy(&transfer, data);

    transfer.atomic = (uint8_t)halyard_signal_atomic(sig_op);
    transfer.value = task.signal = signal;
    transfer.signal = proxy_signals ? (uintptr_t)sig_addr : 0;
    task.sig_addr = proxy_signals ? 0 : word.address;
    task.sig_op = sig_op;
    task.is_pinned |= word.is_pinned;
    if (data.by_proxy) {
        transfer_by_proxy(call, stream, &transfer);
        task.strides.block = 0;
    }
    copy(call, stream, task);
    if (proxy_signals && !data.by_proxy)
        word_by_proxy(
            stream, HALYARD_DESCRIPTOR_UPDATE,
            (hy_word_task_t){
                .call = call, .value = signal, .op = transfer.atomic, .element = sizeof signal},
            sig_addr, pe);
    hy_cuda_leave(call);
}

void hy_stream_get_strided(const char *call, hy_stream_t stream, void *dest, const void *source,
                           const halyard_strides_t *strides, int pe)
{
    enqueue_transfer(call, stream, describe(HALYARD_DESCRIPTOR_GET, source, dest, *strides, pe));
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
        word_by_proxy(stream, HALYARD_DESCRIPTOR_PUT_WORD, task, dest, pe);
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
    const bool is_pageable = fetched && hy_gpu_is_pageable(call, "fetch", fetched, stream);
    const hy_word_task_t task = {.call = call,
                                 .word = word.address,
                                 .is_fetched_pageable = is_pageable,
                                 .value = halyard_word_from(operand, size),
                                 .compare = halyard_word_from(compare, size),
                                 .fetched = fetched,
                                 .op = (int)op,
                                 .element = (halyard_element_t)size};

    if (fetched)
        hy_check_aligned(call, "fetch", fetched, size);
    if (word.by_proxy)
        word_by_proxy(stream, fetched ? HALYARD_DESCRIPTOR_FETCH : HALYARD_DESCRIPTOR_UPDATE, task,
                      target, pe);
    else if (is_pageable)
        hy_kernel_launch(call, HY_KERNEL_FETCH_TO_HOST, HY_ONE_THREAD, stream, &task);
    else if (fetched || op != HALYARD_ATOMIC_SET ||
             !write_by_memop(call, stream, task.word, task.value, size))
        hy_kernel_launch(call, HY_KERNEL_ATOMIC, HY_ONE_THREAD, stream, &task);
    hy_cuda_leave(call);
}

void hy_stream_copy(const char *call, hy_stream_t stream, void *dest, const void *source,
                    size_t bytes)
{
    hy_gpu_enter(call);
    if (bytes > 0) {
        hy_check_local(call, "dest", dest);
        hy_check_local(call, "source", source);
        hy_cuda_check(
            call, "enqueue a copy",
            hy_cuda.cuMemcpyAsync(hy_cuda_address(dest), hy_cuda_address(source), bytes, stream));
    }
    hy_cuda_leave(call);
}

/* If all PEs share one GPU and map each other, stream order already implies completion. */
void hy_stream_quiet(const char *call, hy_stream_t stream)
{
    hy_gpu_enter(call);
    if (hy_gpu.plan.system_scope || hy_gpu.state.has_unmapped_peers)
        hy_kernel_launch(call, HY_KERNEL_FENCE, HY_ONE_THREAD, stream, &(hy_word_task_t){0});
    hy_cuda_leave(call);
}
