#include "serve.h"

#include "shm/shm.h"

static const hy_server_t *gpu;
static HY_THREAD_LOCAL bool gpu_is_busy;

void hy_serve_gpu_with(const hy_server_t *server)
{
    gpu = server;
}

void hy_serve(const char *call, const hy_request_t *request)
{
    if (hy_sym_offset_is_on_gpu(request->location)) {
        gpu->submit(call, request);
        gpu_is_busy = true;
    } else {
        hy_serve_finish(call);
        /* The sender's fences are not sent: they rely on requests being seen in order. */
        atomic_thread_fence(memory_order_release);
        hy_shm_serve(request);
    }
}

void hy_serve_finish(const char *call)
{
    if (gpu_is_busy)
        gpu->finish(call);
    gpu_is_busy = false;
}
