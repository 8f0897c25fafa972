/* Waits on streams. */
#include "gpu/stream.h"

#include "boot/job.h"
#include "cuda/batch.h"
#include "gpu/cuda_context.h"
#include "gpu/launch.h"
#include "gpu/operands.h"
#include "gpu/state.h"
#include "gpu/wait_markers.h"
#include "gpu/wait_value.h"
#include "rma/check.h"

/*
 * Checks a word of this PE, and returns whether it is in host memory that only the proxy can read.
 */
static bool check_own(const char *call, const char *name, const void *word, size_t size)
{
    return hy_gpu_check_operand(call, name, word, size, hy_job.pe, HY_WRITES | HY_ON_WORD).by_proxy;
}

/*
 * Returns false if a kernel has to wait too. That kernel seldom has to spin when memory operations
 * have waited before it.
 */
static bool wait_by_memops(const char *call, CUstream stream, const void *words, size_t count,
                           int cmp, uint64_t value, halyard_element_t element)
{
    static const CUstreamWaitValue_flags flags[] = {[HY_UNTIL_EQUAL] = CU_STREAM_WAIT_VALUE_EQ,
                                                    [HY_UNTIL_ANY_BIT] = CU_STREAM_WAIT_VALUE_AND,
                                                    [HY_UNTIL_REACHED] = CU_STREAM_WAIT_VALUE_GEQ};
    const size_t size = halyard_element_size(element);
    hy_wait_value_plan_t plan;
    hy_batch_t batch;

    if (!hy_gpu.plan.waits_with_memops || count > HY_MOST_WAITS_BY_MEMOPS)
        return false;
    hy_wait_value_plan(cmp, value, element, &plan);

    const size_t waits = hy_min(plan.count, HY_MOST_WAITS_BY_MEMOPS / count);
    if (waits == 0)
        return plan.is_exact;
    hy_batch_begin(&batch, call, stream);

    void *marker = hy_wait_marker_set(
        &batch, &(hy_stream_wait_t){.words = words, .count = count, .cmp = cmp, .element = element},
        value);
    for (size_t i = 0; i < count; i++)
        for (const hy_value_wait_t *wait = plan.waits; wait < plan.waits + waits; wait++)
            hy_batch_wait(&batch, (uintptr_t)words + i * size, flags[wait->until], wait->value,
                          size);
    hy_wait_marker_clear(&batch, marker);
    hy_batch_end(&batch);
    return plan.is_exact;
}

void hy_stream_wait_until(const char *call, hy_stream_t stream, const void *word, int cmp,
                          uint64_t value, halyard_element_t element)
{
    hy_gpu_enter(call);
    hy_check_comparison(call, cmp);

    const bool by_proxy = check_own(call, "the variable at", word, halyard_element_size(element));
    if (by_proxy || !wait_by_memops(call, stream, word, 1, cmp, value, element))
        hy_kernel_launch(call, HY_KERNEL_WAIT, HY_ONE_THREAD, stream,
                         &(hy_word_task_t){.call = call,
                                           .word = (uintptr_t)word,
                                           .value = value,
                                           .op = cmp,
                                           .element = element,
                                           .by_proxy = by_proxy});
    hy_cuda_leave(call);
}

static void wait_for_array(const char *call, CUstream stream,
                           const halyard_array_wait_t *array_wait)
{
    const size_t size = halyard_element_size(array_wait->element);
    const bool by_proxy = check_own(call, "ivars", array_wait->ivars, size);

    hy_check_symmetric(call, "ivars", array_wait->ivars, halyard_bytes(array_wait->count, size));
    if (array_wait->status)
        hy_gpu_check_local(call, "status", array_wait->status, stream);
    if (array_wait->is_vector)
        hy_gpu_check_local(call, "cmp_values", array_wait->values, stream);
    if (by_proxy || array_wait->status || array_wait->is_vector ||
        !wait_by_memops(call, stream, array_wait->ivars, array_wait->count, array_wait->cmp,
                        array_wait->value, array_wait->element))
        hy_kernel_launch(call, HY_KERNEL_WAIT_ALL, hy_block_for(array_wait->count), stream,
                         &(hy_array_wait_task_t){call, *array_wait});
}

void hy_stream_wait_array_all(const char *call, hy_stream_t stream,
                              const halyard_array_wait_t *array_wait)
{
    hy_gpu_enter(call);
    hy_check_comparison(call, array_wait->cmp);
    if (array_wait->count > 0)
        wait_for_array(call, stream, array_wait);
    hy_cuda_leave(call);
}

/* Memory operations cannot subtract, so a kernel always follows them. */
void hy_stream_consume(const char *call, hy_stream_t stream, uint64_t *sig_addr, uint64_t count)
{
    hy_gpu_enter(call);

    const bool by_proxy = check_own(call, "sig_addr", sig_addr, sizeof *sig_addr);
    if (count > 0) {
        if (!by_proxy)
            (void)wait_by_memops(call, stream, sig_addr, 1, SHMEM_CMP_GE, count, sizeof count);
        hy_kernel_launch(
            call, HY_KERNEL_CONSUME, HY_ONE_THREAD, stream,
            &(hy_word_task_t){.call = call, .word = (uintptr_t)sig_addr, .value = count});
    }
    hy_cuda_leave(call);
}
