#include "gpu/modules.h"

#include "boot/job.h"
#include "cuda/driver.h"
#include "gpu/constants.h"
#include "gpu/gpu.h"
#include "gpu/heaps.h"
#include "gpu/loading.h"
#include "gpu/state.h"
#include "memory/heap.h"
#include "util/thread.h"

#include <stdlib.h>

/* Modules are remembered, because the GPU may be attached after they are added. */
typedef struct entry {
    CUmodule module;
    unsigned long long context_id;
    struct entry *next;
} entry_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry_t *entries;

static bool check_layout(CUmodule module, hy_reason_t *why)
{
    const char *action = "read the module";
    CUdeviceptr constant;
    unsigned version = 0;
    size_t bytes;

    if (!module)
        return hy_fail(why, "module is NULL; pass what cuModuleLoadData gave");

    const CUresult found =
        hy_cuda.cuModuleGetGlobal(&constant, &bytes, module, "halyard_layout_version");
    if (found == CUDA_ERROR_NOT_FOUND)
        return hy_fail(why, "the module has none of Halyard's device code; include shmem.h in it, "
                            "and under nvcc define HALYARD_DRIVER_MODULE");
    if (!hy_cuda_try(why, action, found) ||
        !hy_cuda_try(why, action,
                     hy_cuda.cuMemcpyAsync(hy_cuda_address(&version), constant, sizeof version,
                                           CU_STREAM_PER_THREAD)) ||
        !hy_cuda_try(why, action, hy_cuda.cuStreamSynchronize(CU_STREAM_PER_THREAD)))
        return false;
    return version == HALYARD_LAYOUT_VERSION ||
           hy_fail(why,
                   "the module was compiled for device layout %u, but this library has layout %u; "
                   "recompile it with this release's headers",
                   version, HALYARD_LAYOUT_VERSION);
}

static bool is_in_attached_context(const entry_t *entry)
{
    return hy_cuda_context && entry->context_id == hy_cuda_context_id;
}

/*
 * Programs unload modules without telling the library, so a module is not filled again when the
 * heap grows. Instead, its copy gives the largest size that the heap can reach.
 */
static bool fill(const entry_t *entry, hy_reason_t *why)
{
    halyard_state_t state = {.my_pe = hy_job.pe, .n_pes = hy_job.npes};

    if (is_in_attached_context(entry)) {
        state = hy_gpu.state;
        state.gpu_bytes = state.checks_blocks ? 0 : hy_heaps[SHMEMX_SPACE_DEVICE].shape.capacity;
    } else if (hy_gpu_heaps_are_used() && hy_cuda_context_lives()) {
        return hy_fail(
            why,
            "the thread's GPU is not the one that holds this PE's heap; load the module there");
    }
    return hy_constant_fill(entry->module, &state, CU_STREAM_PER_THREAD, why);
}

/* The caller holds the lock. */
static bool forget(CUmodule module)
{
    entry_t **link = &entries;

    while (*link && (*link)->module != module)
        link = &(*link)->next;

    entry_t *entry = *link;
    if (!entry)
        return false;
    *link = entry->next;
    free(entry);
    return true;
}

bool hy_gpu_add_module(const char *call, CUmodule module, hy_reason_t *why)
{
    entry_t added = {.module = module};
    int ngpus;

    hy_job_require(call);
    if (!hy_cuda_start(&ngpus, why) || !check_layout(module, why) ||
        !hy_cuda_try(why, "find the thread's GPU", hy_cuda.cuCtxGetId(NULL, &added.context_id)) ||
        !fill(&added, why) || !hy_module_load_kernels(call, module, why))
        return false;

    entry_t *entry = hy_allocate(call, 1, sizeof *entry);
    hy_lock(call, &lock);
    forget(module);
    added.next = entries;
    *entry = added;
    entries = entry;
    hy_unlock(call, &lock);
    return true;
}

/* After shmem_finalize no module is known any more, and removing one is not an error. */
bool hy_gpu_remove_module(const char *call, CUmodule module, hy_reason_t *why)
{
    hy_lock(call, &lock);

    const bool was_known = forget(module);
    hy_unlock(call, &lock);
    return was_known || hy_job.npes == 0 ||
           hy_fail(why,
                   "module %p is not in use; pass one that shmemx_module_init took, and only once",
                   (void *)module);
}

bool hy_gpu_module_of(CUlibrary library, CUmodule *module, hy_reason_t *why)
{
    int ngpus;

    if (!library)
        return hy_fail(why, "library is NULL; pass what cuLibraryLoadData gave");
    return hy_cuda_start(&ngpus, why) && hy_cuda_try(why, "find the library's module",
                                                     hy_cuda.cuLibraryGetModule(module, library));
}

void hy_modules_fill(const char *call)
{
    hy_reason_t why;

    hy_lock(call, &lock);
    for (const entry_t *entry = entries; entry; entry = entry->next)
        if (is_in_attached_context(entry) && !fill(entry, &why))
            hy_fatal(call, "%s; call shmemx_module_finalize before unloading one", why.text);
    hy_unlock(call, &lock);
}

void hy_modules_forget(const char *call)
{
    hy_lock(call, &lock);
    while (entries)
        forget(entries->module);
    hy_unlock(call, &lock);
}
