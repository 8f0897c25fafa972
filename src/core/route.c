#include "core/route.h"

#include "core/check.h"
#include "core/context.h"
#include "shm/shm.h"

static const hy_transport_t *unmapped[HY_SEGMENT_COUNT];

void hy_route_unmapped(int segment, const hy_transport_t *transport)
{
    unmapped[segment] = transport;
}

static const hy_transport_t *transport_to(hy_place_t place, int pe)
{
    return hy_place_is_mapped(place, pe) ? &hy_mapped_transport : unmapped[place.segment];
}

void hy_route(const char *call, const hy_request_t *request)
{
    const hy_transport_t *transport = transport_to(request->place, request->pe);

    if (!request->has_signal || transport == transport_to(request->signal, request->pe)) {
        transport->submit(call, request);
        return;
    }

    /* The signal goes another way, so it leaves only when the data has arrived. */
    const hy_request_t signal = hy_signal_request(request);
    hy_request_t data = *request;

    data.has_signal = false;
    transport->submit(call, &data);
    atomic_thread_fence(memory_order_seq_cst);
    transport_to(signal.place, signal.pe)->submit(call, &signal);
}

static hy_request_t begin(const char *call, shmem_ctx_t ctx, hy_operation_t operation, size_t bytes,
                          int pe)
{
    const hy_team_t *team = hy_context_of(call, ctx)->team;

    hy_check_pe(call, pe, team->size);
    return (hy_request_t){.operation = operation, .pe = hy_team_job_pe(team, pe), .bytes = bytes};
}

/* Completes a put or a get with its two buffers, and sends it. */
static void transfer(const char *call, hy_request_t *request, const void *symmetric,
                     const void *local)
{
    const bool is_put = request->operation == HY_PUT;

    request->place = is_put ? hy_check_symmetric(call, "dest", symmetric, request->bytes)
                            : hy_check_readable(call, "source", symmetric, request->bytes);
    hy_check_local(call, is_put ? "source" : "dest", local);
    request->local = (void *)local;
    hy_route(call, request);
}

void hy_route_put(const char *call, shmem_ctx_t ctx, void *dest, const void *source, size_t bytes,
                  int pe)
{
    hy_request_t request = begin(call, ctx, HY_PUT, bytes, pe);

    if (bytes > 0)
        transfer(call, &request, dest, source);
}

void hy_route_get(const char *call, shmem_ctx_t ctx, void *dest, const void *source, size_t bytes,
                  int pe)
{
    hy_request_t request = begin(call, ctx, HY_GET, bytes, pe);

    if (bytes > 0)
        transfer(call, &request, source, dest);
}

void hy_route_put_signal(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                         size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    hy_request_t request = begin(call, ctx, HY_PUT, bytes, pe);

    hy_check_signal_op(call, sig_op);
    request.has_signal = true;
    request.signal = hy_check_word(call, "sig_addr", sig_addr, sizeof *sig_addr);
    request.atomic = halyard_signal_atomic(sig_op);
    request.operand = signal;
    if (bytes > 0) {
        transfer(call, &request, dest, source);
    } else {
        request = hy_signal_request(&request);
        hy_route(call, &request);
    }
}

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

void hy_route_atomic(const char *call, shmem_ctx_t ctx, halyard_atomic_t op, const void *target,
                     size_t size, uint64_t operand, uint64_t compare, void *fetched, int pe)
{
    hy_request_t request = begin(call, ctx, HY_ATOMIC, size, pe);

    if (op == HALYARD_ATOMIC_FETCH) {
        request.place = hy_check_readable(call, "source", target, size);
        hy_check_aligned(call, "source", target, size);
    } else {
        request.place = hy_check_word(call, "dest", target, size);
    }
    request.local = fetched;
    request.atomic = op;
    request.operand = operand;
    request.compare = compare;
    hy_route(call, &request);
}
