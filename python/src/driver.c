#include "driver.h"

#include <dlfcn.h>

enum { CAPTURE_MODE_RELAXED = 2, ATTRIBUTE_MEMORY_TYPE = 2 };

hy_py_driver_t hy_py_driver;

bool hy_py_driver_attach(const hy_py_call_t *call)
{
#define ENTRY(name, suffix, ...) {#name #suffix, (void **)&hy_py_driver.name},
    static const struct {
        const char *symbol;
        void **function;
    } entries[] = {HY_PY_DRIVER_FUNCTIONS(ENTRY)};
    void *library = dlopen("libcuda.so.1", RTLD_NOW);

    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        *entries[i].function = library ? dlsym(library, entries[i].symbol) : NULL;
        if (!*entries[i].function)
            return HY_PY_FAIL(call, PyExc_RuntimeError, "%s; install a driver for CUDA 12 or later",
                              dlerror());
    }
    hy_py_driver.is_attached =
        hy_py_check_cuda(call, hy_py_driver.cuCtxGetDevice(&hy_py_driver.device)) &&
        hy_py_check_cuda(call, hy_py_driver.cuCtxGetCurrent(&hy_py_driver.context));
    return hy_py_driver.is_attached;
}

bool hy_py_check_attached(const hy_py_call_t *call, const char *name)
{
    return hy_py_driver.is_attached ||
           HY_PY_FAIL(call, PyExc_RuntimeError,
                      "%s needs a GPU, and none is attached; call halyard.attach_gpu() on all PEs "
                      "first",
                      name);
}

bool hy_py_check_cuda(const hy_py_call_t *call, int result)
{
    const char *text;

    return result == 0 ||
           HY_PY_FAIL(call, PyExc_RuntimeError,
                      "CUDA has failed (%s); look for an earlier fault in the program's GPU work",
                      hy_py_driver.cuGetErrorString(result, &text) == 0 ? text : "unknown error");
}

int hy_py_driver_run(int (*work)(void *argument), void *argument)
{
    int mode = CAPTURE_MODE_RELAXED, result = hy_py_driver.cuCtxPushCurrent(hy_py_driver.context);
    void *context;

    if (result != 0)
        return result;
    result = hy_py_driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (result == 0) {
        const int worked = work(argument);

        result = hy_py_driver.cuThreadExchangeStreamCaptureMode(&mode);
        result = worked != 0 ? worked : result;
    }

    const int popped = hy_py_driver.cuCtxPopCurrent(&context);
    return result != 0 ? result : popped;
}

bool hy_py_driver_wait(hy_py_call_t *call, int (*work)(void *argument), void *argument)
{
    int result;

    HY_PY_WITHOUT_GIL(call, result = hy_py_driver_run(work, argument));
    return hy_py_check_cuda(call, result);
}

static int ask_memory_type(void *address)
{
    unsigned type;

    return hy_py_driver.cuPointerGetAttribute(&type, ATTRIBUTE_MEMORY_TYPE, (uintptr_t)address);
}

bool hy_py_driver_knows(const void *address)
{
    return hy_py_driver.is_attached && hy_py_driver_run(ask_memory_type, (void *)address) == 0;
}
