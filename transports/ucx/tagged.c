/* Letters are UCX's tagged messages, which it matches, keeps until asked for and moves by RDMA. */
#include "ucx/network.h"

static void on_letter(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                      void *context)
{
    const hy_flight_t *flight = context;

    (void)info;
    flight->peer->silent_ticks = 0;
    hy_flight_on_done(request, status, context);
}

static ucp_tag_t tag_from(uint64_t tag, int sender)
{
    return hy_mix(tag ^ hy_network.token, (uint64_t)sender);
}

void hy_net_sendrecv(const char *call, const hy_wait_group_t *wait_group, bool opens,
                     const hy_tagged_message_t *letters, int count)
{
    const uint64_t tag = wait_group->tag;
    _Atomic int awaited = 0;

    hy_net_lock(call);
    for (const hy_tagged_message_t *letter = letters; letter < letters + count; letter++) {
        hy_peer_t *peer = hy_peer_connected(call, letter->pe);
        hy_flight_t *flight = hy_flight_new(call, peer, 0, &awaited);
        ucp_request_param_t parameters = hy_flight_parameters(flight);

        if (letter->is_incoming) {
            parameters.cb.recv = on_letter;
            hy_flight_follow(flight, hy_ucx.ucp_tag_recv_nbx(hy_ucx_worker, letter->data,
                                                             letter->bytes, tag_from(tag, peer->pe),
                                                             ~(ucp_tag_t)0, &parameters));
        } else {
            peer->has_unconfirmed_letters = true;
            hy_flight_follow(
                flight, hy_ucx.ucp_tag_send_nbx(peer->endpoint, letter->data, letter->bytes,
                                                tag_from(tag, hy_network.boot.pe), &parameters));
        }
    }
    hy_net_await_flights(call, &awaited, opens ? wait_group : NULL);
}
