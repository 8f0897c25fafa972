#include "gpu/contexts.h"

#include "cuda/driver_copy.h"
#include "cuda/mapping.h"
#include "gpu/state.h"
#include "memory/memfd.h"
#include "rma/context.h"
#include "util/thread.h"

#include <sys/mman.h>

#define TABLE_BYTES (HALYARD_CONTEXT_INDICES * sizeof(halyard_context_t))

/* The table is pinned in steps of so many contexts, and most programs need only the first. */
enum { CONTEXTS_IN_A_STEP = 8192 };

_Static_assert(HALYARD_CONTEXT_INDICES == HY_HANDLE_CHUNKS * HY_HANDLES_PER_CHUNK,
               "kernels must know every context");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hy_mappings_t steps;

static void pin_up_to(const char *call, uint32_t index)
{
    halyard_control_t *control = hy_gpu.state.control;
    hy_reason_t why;

    hy_lock(call, &lock);
    while (control->ncontexts <= index && hy_cuda_context_lives()) {
        hy_cuda_enter(call);
        if (!hy_cuda_pin(call, &steps, control->contexts + control->ncontexts,
                         CONTEXTS_IN_A_STEP * sizeof *control->contexts, &why))
            hy_fatal(call, "%s", why.text);
        hy_cuda_leave(call);
        atomic_store_explicit(hy_shared32(&control->ncontexts),
                              control->ncontexts + CONTEXTS_IN_A_STEP, memory_order_release);
    }
    hy_unlock(call, &lock);
}

/* A CUDA call can block, so as a rule only the end of a context that a kernel has used makes one.
 */
static void set_live(const char *call, shmem_ctx_t handle, bool is_live)
{
    const uint32_t index = (uintptr_t)handle % HALYARD_CONTEXT_INDICES;
    halyard_context_t *context = &hy_gpu.state.control->contexts[index];
    halyard_context_slot_t *slot =
        &hy_gpu.state.device_state->contexts[halyard_context_slot(handle)];
    const uint64_t none = 0;

    pin_up_to(call, index);
    atomic_store_explicit(hy_shared32(&context->generation),
                          is_live ? (uint32_t)((uintptr_t)handle >> 32) : 0, memory_order_release);
    if (!is_live &&
        atomic_exchange_explicit(hy_shared32(&context->is_cached), false, memory_order_relaxed) &&
        hy_cuda_context_lives())
        hy_cuda_upload(call, (uintptr_t)&slot->handle, &none, sizeof none);
}

static void add_existing(void *context)
{
    set_live("attaching the GPU", ((const hy_context_t *)context)->handle, true);
}

void hy_gpu_contexts_start(const char *call)
{
    void *table =
        mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    hy_check_system(call, "allocate memory to share with the GPU", table == MAP_FAILED ? -1 : 0);
    hy_gpu.state.control->contexts = table;
    hy_kernel_contexts.set_live = set_live;
    hy_handle_each(&hy_contexts, add_existing);
}

void hy_gpu_contexts_stop(const char *call, bool context_lives)
{
    if (!hy_kernel_contexts.set_live)
        return;
    hy_kernel_contexts.set_live = NULL;
    hy_cuda_unmap_all(call, &steps, context_lives);
    hy_unreserve(call, (char *)hy_gpu.state.control->contexts, TABLE_BYTES);
}
