#include "ucx/open_puts.h"

#include "ucx/outstanding.h"
#include "ucx/send.h"

/* The data has arrived, so what the target's CPU has to do may follow. */
static void after_flush(hy_outstanding_t *puts)
{
    hy_peer_t *peer = puts->peer;

    if (!puts->needs_gpu_flush && !puts->request.has_signal) {
        hy_outstanding_release(puts);
        return;
    }
    if (puts->needs_gpu_flush)
        hy_send_add_entry(HY_NETWORK, peer, (hy_am_entry_t){.kind = HY_AM_GPU_FLUSH, .bytes = 1},
                          NULL);
    if (puts->request.has_signal) {
        const hy_request_t signal = hy_signal_request(&puts->request);

        hy_send_add_atomic(HY_NETWORK, peer, &signal, NULL);
    }
    peer->open_message->parent = puts;
    peer->open_message->wants_ack = true;
    hy_send_close_message(peer);
}

static void join(const char *call, hy_peer_t *peer, hy_completion_t *completion)
{
    uint64_t sequence = peer->open_puts ? hy_outstanding_join(peer->open_puts, completion) : 0;

    if (sequence == 0) {
        hy_open_puts_flush(call, peer);

        hy_outstanding_t *puts = peer->open_puts = hy_outstanding_new(call, peer, 0, NULL);
        puts->continuation = after_flush;
        puts->needs_gpu_flush = puts->request.has_signal = false;
        sequence = hy_outstanding_join(puts, completion);
    }
    completion->direct = hy_max(completion->direct, sequence);
}

void hy_open_puts_add(const char *call, hy_peer_t *peer, hy_completion_t *completion,
                      const hy_rkey_t *remote, uint64_t address)
{
    const bool is_on_gpu = hy_sym_offset_is_on_gpu(remote->range.start);

    join(call, peer, completion);
    peer->open_puts->needs_gpu_flush |= remote->needs_gpu_flush;
    peer->read_backs[is_on_gpu].address = address;
    peer->read_backs[is_on_gpu].rkey = peer->nics == HY_NICS_NONE ? NULL : remote->rkey;
}

/*
 * A flush shows only that the target's NIC has the data. A read cannot pass that NIC's writes on
 * PCIe, so when it returns they are in memory.
 */
static void read_back(const char *call, hy_outstanding_t *puts, uint64_t address, ucp_rkey_h rkey)
{
    hy_outstanding_t *read = hy_outstanding_new(call, puts->peer, 0, NULL);
    const ucp_request_param_t parameters = hy_outstanding_parameters(read);

    read->parent = puts;
    puts->refcount++;
    hy_outstanding_track(read, hy_ucx.ucp_get_nbx(puts->peer->endpoint, &read->request.operand, 1,
                                                  address, rkey, &parameters));
}

void hy_open_puts_flush(const char *call, hy_peer_t *peer)
{
    hy_outstanding_t *puts = peer->open_puts;

    if (!puts)
        return;
    peer->open_puts = NULL;
    for (size_t i = 0; i < HY_COUNT(peer->read_backs); i++) {
        if (peer->read_backs[i].rkey)
            read_back(call, puts, peer->read_backs[i].address, peer->read_backs[i].rkey);
        peer->read_backs[i].rkey = NULL;
    }

    const ucp_request_param_t parameters = hy_outstanding_parameters(puts);
    hy_outstanding_track(puts, hy_ucx.ucp_ep_flush_nbx(peer->endpoint, &parameters));
}

void hy_open_puts_signal(const char *call, hy_peer_t *peer, const hy_request_t *put)
{
    join(call, peer, put->completion);
    peer->open_puts->request = *put;
    hy_open_puts_flush(call, peer);
}
