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

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Modules are remembered, because the GPU may be attached after they are added. */
typedef struct entry {
    CUmodule module;
    unsigned long long context_id;
    struct entry *next;
} entry_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry_t *entries;

#define ACTION "read the module"

/* One pass over the files of a module. With -rdc, it has several, each with its own constants. */
typedef struct {
    const char *call;
    CUmodule module;
    halyard_state_t state;
    int nfiles;
} filling_t;

static bool check_layout(CUdeviceptr constant, hy_reason_t *why)
{
    unsigned version = 0;

    if (!hy_cuda_try(why, ACTION,
                     hy_cuda.cuMemcpyAsync(hy_cuda_address(&version), constant, sizeof version,
                                           CU_STREAM_PER_THREAD)) ||
        !hy_cuda_try(why, ACTION, hy_cuda.cuStreamSynchronize(CU_STREAM_PER_THREAD)))
        return false;
    return version == HALYARD_LAYOUT_VERSION ||
           hy_fail(why,
                   "the module was compiled for device layout %u, but this library has layout %u; "
                   "recompile it with this release's headers",
                   version, HALYARD_LAYOUT_VERSION);
}

/* Fills the file whose constants' names start with `length` bytes of `prefix`, if there is one. */
static bool fill_file(filling_t *filling, const char *prefix, int length, hy_reason_t *why)
{
    const size_t size = (size_t)length + sizeof "halyard_layout_version";
    char *name = hy_allocate(filling->call, size, 1);
    CUdeviceptr constant;
    size_t bytes;
    bool ok = true;

    snprintf(name, size, "%.*shalyard_layout_version", length, prefix);

    const CUresult found = hy_cuda.cuModuleGetGlobal(&constant, &bytes, filling->module, name);
    if (found != CUDA_ERROR_NOT_FOUND) {
        snprintf(name, size, "%.*shalyard_state", length, prefix);
        ok = hy_cuda_try(why, ACTION, found) && check_layout(constant, why) &&
             hy_constant_fill(filling->module, name, &filling->state, CU_STREAM_PER_THREAD, why);
        filling->nfiles++;
    }
    free(name);
    return ok;
}

/* With -rdc, a file's empty kernel and its constants have the same prefix to their names. */
static bool fill_file_of(CUfunction kernel, void *filling, hy_reason_t *why)
{
    const char *name;

    if (!hy_cuda_try(why, ACTION, hy_cuda.cuFuncGetName(&name, kernel)))
        return false;

    const char *end = strstr(name, "_Z20halyard_empty_kernelv");
    return !end || end == name || fill_file(filling, name, (int)(end - name), why);
}

static bool is_in_attached_context(const entry_t *entry)
{
    return hy_cuda_context && entry->context_id == hy_cuda_context_id;
}

/*
 * Programs unload modules without telling the library, so a module is not filled again when the
 * heap grows. Instead, its copy gives the largest size that the heap can reach.
 */
static bool fill(const char *call, const entry_t *entry, hy_reason_t *why)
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

    filling_t filling = {call, entry->module, state, 0};
    if (!fill_file(&filling, "", 0, why) ||
        !hy_module_visit_kernels(call, entry->module, fill_file_of, &filling, why))
        return false;
    return filling.nfiles > 0 ||
           hy_fail(why, "the module has none of Halyard's device code; include shmem.h in it, and "
                        "with a driver before CUDA 12.4 define HALYARD_DRIVER_MODULE");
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
    if (!module)
        return hy_fail(why, "module is NULL; pass what cuModuleLoadData gave");
    if (!hy_cuda_start(&ngpus, why) ||
        !hy_cuda_try(why, "find the thread's GPU", hy_cuda.cuCtxGetId(NULL, &added.context_id)) ||
        !fill(call, &added, why) || !hy_module_load_kernels(call, module, why))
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
        if (is_in_attached_context(entry) && !fill(call, entry, &why))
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
