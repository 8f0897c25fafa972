#include "rma/route.h"

#include "rma/access.h"
#include "rma/check.h"
#include "rma/context.h"

/* A request, and the endpoint of its context. */
typedef struct {
    hy_endpoint_t *endpoint;
    hy_request_t request;
} routed_t;

HY_INLINE routed_t begin(const char *call, shmem_ctx_t ctx, hy_operation_t operation, size_t bytes,
                         int pe, bool is_nonblocking)
{
    hy_context_t *context = hy_context_of(call, ctx);

    hy_check_pe(call, pe, context->team->size);
    return (routed_t){&context->endpoint,
                      {.operation = operation,
                       .pe = hy_team_job_pe(context->team, pe),
                       .bytes = bytes,
                       .is_nonblocking = is_nonblocking}};
}

/* Completes a put or a get with its two buffers. */
static void set_buffers(const char *call, hy_request_t *request, const void *symmetric,
                        const void *local)
{
    const bool is_put = request->operation == HY_PUT;

    request->location = is_put ? hy_check_symmetric(call, "dest", symmetric, request->bytes)
                               : hy_check_readable(call, "source", symmetric, request->bytes);
    hy_check_local(call, is_put ? "source" : "dest", local);
    hy_check_local_range(call, is_put ? "source" : "dest", local, request->bytes);
    request->local = (void *)local;
}

static void transfer(const char *call, routed_t *routed, const void *symmetric, const void *local)
{
    if (routed->request.bytes == 0)
        return;
    set_buffers(call, &routed->request, symmetric, local);
    hy_submit(call, routed->endpoint, &routed->request);
}

void hy_route_strided(const char *call, shmem_ctx_t ctx, hy_operation_t operation, char *symmetric,
                      char *local, const halyard_strides_t *strides, int pe)
{
    const bool is_put = operation == HY_PUT;
    routed_t routed = begin(call, ctx, operation, strides->block, pe, false);

    if (strides->count <= 1 || halyard_has_no_gaps(strides)) {
        routed.request.bytes *= strides->count;
        transfer(call, &routed, symmetric, local);
        return;
    }
    set_buffers(call, &routed.request, symmetric, local);
    hy_check_local_range(call, is_put ? "source" : "dest", local,
                         halyard_span(strides, is_put ? strides->source_step : strides->dest_step));
    hy_submit_strided(call, routed.endpoint, &routed.request, strides);
}

static void put_and_signal(const char *call, routed_t *routed, void *dest, const void *source,
                           uint64_t *sig_addr, uint64_t signal, int sig_op)
{
    hy_request_t *request = &routed->request;

    hy_check_signal_op(call, sig_op);
    request->has_signal = true;
    request->signal = hy_check_word(call, "sig_addr", sig_addr, sizeof *sig_addr);
    request->atomic = halyard_signal_atomic(sig_op);
    request->operand = signal;
    if (request->bytes > 0) {
        transfer(call, routed, dest, source);
    } else {
        *request = hy_signal_request(request);
        hy_submit(call, routed->endpoint, request);
    }
}

static void update(const char *call, routed_t *routed, halyard_atomic_t op, const void *target,
                   uint64_t operand, uint64_t compare, void *fetched)
{
    hy_request_t *request = &routed->request;

    if (op == HALYARD_ATOMIC_FETCH) {
        request->location = hy_check_readable(call, "source", target, request->bytes);
        hy_check_aligned(call, "source", target, request->bytes);
    } else {
        request->location = hy_check_word(call, "dest", target, request->bytes);
    }
    if (op == HALYARD_ATOMIC_FETCH || op == HALYARD_ATOMIC_COMPARE_SWAP)
        hy_check_local(call, "fetch", fetched);
    request->local = fetched;
    request->atomic = op;
    request->operand = operand;
    request->compare = compare;
    hy_submit(call, routed->endpoint, request);
}

/* With a GPU attached every copy comes here, and most are still between host memory. */
HY_INLINE void put_or_get(const char *call, shmem_ctx_t ctx, hy_operation_t operation,
                          const void *symmetric, const void *local, size_t bytes, int pe,
                          bool is_nonblocking)
{
    char *mapped = NULL;

    if (!hy_mapped(ctx, symmetric, bytes, pe, &mapped) || !local || hy_is_gpu_memory(local)) {
        routed_t routed = begin(call, ctx, operation, bytes, pe, is_nonblocking);

        transfer(call, &routed, symmetric, local);
    } else if (operation == HY_PUT) {
        hy_copy(mapped, local, bytes);
    } else {
        hy_copy((void *)local, mapped, bytes);
    }
}

#define DEFINE_ROUTES(suffix, is_nonblocking)                                                    \
    void hy_route_put##suffix(const char *call, shmem_ctx_t ctx, void *dest, const void *source, \
                              size_t bytes, int pe)                                              \
    {                                                                                            \
        put_or_get(call, ctx, HY_PUT, dest, source, bytes, pe, is_nonblocking);                  \
    }                                                                                            \
    void hy_route_get##suffix(const char *call, shmem_ctx_t ctx, void *dest, const void *source, \
                              size_t bytes, int pe)                                              \
    {                                                                                            \
        put_or_get(call, ctx, HY_GET, source, dest, bytes, pe, is_nonblocking);                  \
    }                                                                                            \
    void hy_route_put_signal##suffix(const char *call, shmem_ctx_t ctx, void *dest,              \
                                     const void *source, size_t bytes, uint64_t *sig_addr,       \
                                     uint64_t signal, int sig_op, int pe)                        \
    {                                                                                            \
        routed_t routed = begin(call, ctx, HY_PUT, bytes, pe, is_nonblocking);                   \
        put_and_signal(call, &routed, dest, source, sig_addr, signal, sig_op);                   \
    }                                                                                            \
    void hy_route_atomic##suffix(const char *call, shmem_ctx_t ctx, halyard_atomic_t op,         \
                                 const void *target, size_t size, uint64_t operand,              \
                                 uint64_t compare, void *fetched, int pe)                        \
    {                                                                                            \
        routed_t routed = begin(call, ctx, HY_ATOMIC, size, pe, is_nonblocking);                 \
        update(call, &routed, op, target, operand, compare, fetched);                            \
    }
DEFINE_ROUTES(, false)
DEFINE_ROUTES(_nbi, true)

void hy_route_put_word(const char *call, shmem_ctx_t ctx, void *dest, uint64_t value, size_t size,
                       int pe)
{
    /* A stream can write such a word sooner than it can copy one. */
    if (hy_is_on_gpu(dest) && size >= sizeof(uint32_t) && (uintptr_t)dest % size == 0)
        hy_route_atomic(call, ctx, HALYARD_ATOMIC_SET, dest, size, value, 0, NULL, pe);
    else
        hy_route_put(call, ctx, dest, &value, size, pe);
}

uint64_t hy_route_get_word(const char *call, shmem_ctx_t ctx, const void *source, size_t size,
                           int pe)
{
    uint64_t value = 0;

    hy_route_get(call, ctx, &value, source, size, pe);
    return value;
}
