#include "rma/route.h"

#include "rma/check.h"
#include "rma/context.h"
#include "shm/mapped.h"
#include "ucx/net.h"

static const hy_transport_t network = {.submit = hy_net_submit};
static const hy_transport_t *unmapped[HY_REGION_COUNT], *inter_node_gpus;

void hy_route_unmapped(int region, const hy_transport_t *transport)
{
    unmapped[region] = transport;
}

void hy_route_inter_node_gpus(const hy_transport_t *transport)
{
    inter_node_gpus = transport;
}

static const hy_transport_t *transport_to(hy_sym_offset_t location, int pe)
{
    if (hy_sym_offset_is_mapped(location, pe))
        return &hy_mapped_transport;
    if (hy_node_rank(pe) >= 0)
        return unmapped[location.region];
    return hy_sym_offset_is_on_gpu(location) ? inter_node_gpus : &network;
}

void hy_route(const char *call, const hy_request_t *request)
{
    const hy_transport_t *transport = transport_to(request->location, request->pe);

    if (!request->has_signal || hy_node_rank(request->pe) < 0 ||
        transport == transport_to(request->signal, request->pe)) {
        transport->submit(call, request);
        return;
    }

    /* The signal goes another way, so it leaves only when the data has arrived. */
    const hy_request_t signal = hy_signal_request(request);
    hy_request_t data = *request;

    data.has_signal = false;
    transport->submit(call, &data);
    hy_local_flush(call);
    atomic_thread_fence(memory_order_seq_cst);
    transport_to(signal.location, signal.pe)->submit(call, &signal);
}

static hy_request_t begin(const char *call, shmem_ctx_t ctx, hy_operation_t operation, size_t bytes,
                          int pe, bool is_nonblocking)
{
    hy_context_t *context = hy_context_of(call, ctx);

    hy_check_pe(call, pe, context->team->size);
    return (hy_request_t){.operation = operation,
                          .pe = hy_team_job_pe(context->team, pe),
                          .bytes = bytes,
                          .is_nonblocking = is_nonblocking,
                          .completion = &context->completion};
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

static void transfer(const char *call, hy_request_t *request, const void *symmetric,
                     const void *local)
{
    if (request->bytes == 0)
        return;
    set_buffers(call, request, symmetric, local);
    hy_route(call, request);
}

void hy_route_strided(const char *call, shmem_ctx_t ctx, hy_operation_t operation, char *symmetric,
                      char *local, const halyard_strides_t *strides, int pe)
{
    const bool is_put = operation == HY_PUT;
    hy_request_t request = begin(call, ctx, operation, strides->block, pe, false);

    if (strides->count <= 1 || halyard_has_no_gaps(strides)) {
        request.bytes *= strides->count;
        transfer(call, &request, symmetric, local);
        return;
    }
    set_buffers(call, &request, symmetric, local);
    hy_check_local_range(call, is_put ? "source" : "dest", local,
                         halyard_span(strides, is_put ? strides->source_step : strides->dest_step));

    const hy_transport_t *transport = transport_to(request.location, request.pe);
    if (transport->try_strided && transport->try_strided(call, &request, strides))
        return;
    request.is_nonblocking = !is_put;
    for (size_t i = 0; i < strides->count; i++) {
        transport->submit(call, &request);
        request.location.offset += is_put ? strides->dest_step : strides->source_step;
        request.local =
            (char *)request.local + (is_put ? strides->source_step : strides->dest_step);
    }
    if (!is_put)
        hy_context_complete(call, ctx, pe);
}

static void put_and_signal(const char *call, hy_request_t *request, void *dest, const void *source,
                           uint64_t *sig_addr, uint64_t signal, int sig_op)
{
    hy_check_signal_op(call, sig_op);
    request->has_signal = true;
    request->signal = hy_check_word(call, "sig_addr", sig_addr, sizeof *sig_addr);
    request->atomic = halyard_signal_atomic(sig_op);
    request->operand = signal;
    if (request->bytes > 0) {
        transfer(call, request, dest, source);
    } else {
        *request = hy_signal_request(request);
        hy_route(call, request);
    }
}

static void update(const char *call, hy_request_t *request, halyard_atomic_t op, const void *target,
                   uint64_t operand, uint64_t compare, void *fetched)
{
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
    hy_route(call, request);
}

#define DEFINE_ROUTES(suffix, is_nonblocking)                                                    \
    void hy_route_put##suffix(const char *call, shmem_ctx_t ctx, void *dest, const void *source, \
                              size_t bytes, int pe)                                              \
    {                                                                                            \
        hy_request_t request = begin(call, ctx, HY_PUT, bytes, pe, is_nonblocking);              \
        transfer(call, &request, dest, source);                                                  \
    }                                                                                            \
    void hy_route_get##suffix(const char *call, shmem_ctx_t ctx, void *dest, const void *source, \
                              size_t bytes, int pe)                                              \
    {                                                                                            \
        hy_request_t request = begin(call, ctx, HY_GET, bytes, pe, is_nonblocking);              \
        transfer(call, &request, source, dest);                                                  \
    }                                                                                            \
    void hy_route_put_signal##suffix(const char *call, shmem_ctx_t ctx, void *dest,              \
                                     const void *source, size_t bytes, uint64_t *sig_addr,       \
                                     uint64_t signal, int sig_op, int pe)                        \
    {                                                                                            \
        hy_request_t request = begin(call, ctx, HY_PUT, bytes, pe, is_nonblocking);              \
        put_and_signal(call, &request, dest, source, sig_addr, signal, sig_op);                  \
    }                                                                                            \
    void hy_route_atomic##suffix(const char *call, shmem_ctx_t ctx, halyard_atomic_t op,         \
                                 const void *target, size_t size, uint64_t operand,              \
                                 uint64_t compare, void *fetched, int pe)                        \
    {                                                                                            \
        hy_request_t request = begin(call, ctx, HY_ATOMIC, size, pe, is_nonblocking);            \
        update(call, &request, op, target, operand, compare, fetched);                           \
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
