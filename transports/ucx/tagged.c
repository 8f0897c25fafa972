#include "ucx/tagged.h"

#include "ucx/outstanding.h"
#include "ucx/registration.h"

/* Below this size, copying costs less than finding a registration. */
#define LEAST_REGISTERED_BYTES (8 * HY_KIB)

static void on_received(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                        void *context)
{
    const hy_outstanding_t *op = context;

    (void)info;
    op->peer->silent_ticks = 0;
    hy_outstanding_on_done(request, status, context);
}

/*
 * A NIC cannot register read-only memory, nor more than ulimit -l allows. UCX would then fail a
 * message that its peer has already matched, so the data is registered before it starts.
 */
static bool is_zero_copy_safe(hy_outstanding_t *op, void *data, size_t bytes)
{
    if (op->peer->nics == HY_NICS_NONE || bytes <= HY_MOST_UNREGISTERED_BYTES)
        return true;
    if (bytes >= LEAST_REGISTERED_BYTES && bytes <= hy_ucx_setup.pin_limit / 8)
        op->memory = hy_registration_try_host(data, bytes);
    return op->memory != NULL;
}

void hy_tagged_start(hy_outstanding_t *op, bool sends, void *data, size_t bytes, ucp_tag_t tag)
{
    ucp_request_param_t parameters = hy_outstanding_parameters(op);
    size_t count = bytes;

    if (!is_zero_copy_safe(op, data, bytes)) {
        op->unregistered = (hy_ucx_bytes_t){data, bytes};
        parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
        parameters.datatype = hy_ucx_bytes_type;
        data = &op->unregistered;
        count = 1;
    }
    if (!sends)
        parameters.cb.recv = on_received;
    hy_outstanding_track(
        op, sends ? hy_ucx.ucp_tag_send_nbx(op->peer->endpoint, data, count, tag, &parameters)
                  : hy_ucx.ucp_tag_recv_nbx(hy_ucx_worker, data, count, tag, ~(ucp_tag_t)0,
                                            &parameters));
}
