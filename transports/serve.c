#include "serve.h"

#include "shm/mapped.h"

static const hy_server_t *gpu;
static HY_THREAD_LOCAL bool gpu_is_busy;

void hy_serve_gpu_with(const hy_server_t *server)
{
    gpu = server;
}

const hy_server_t *hy_gpu_server(void)
{
    return gpu;
}

void hy_serve(const char *call, const hy_request_t *request)
{
    if (hy_sym_offset_is_on_gpu(request->location)) {
        gpu->submit(call, request);
        gpu_is_busy = true;
    } else {
        hy_serve_finish(call);
        /*
         * A sender does not transmit its fences, and relies on requests becoming visible in order.
         * This fence orders earlier requests' stores before this one's, for a reader that acquires.
         */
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
