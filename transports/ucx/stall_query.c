/* Asks other hosts whether they are stalled, for the deadlock detector. send.c responds. */
#include "ucx/net.h"

#include "boot/placement.h"
#include "ucx/peers.h"
#include "ucx/send.h"

/*
 * Returns false if the response does not come in time. A late response to an earlier request serves
 * as well, if it comes meanwhile.
 */
static bool request_stall(const char *call, int pe, hy_stall_t *stall)
{
    const uint64_t deadline = hy_nanoseconds() + HY_WAIT_RECORD_PERIOD_NS;

    hy_network_lock(call);

    hy_peer_t *peer = hy_peer_of(call, pe);
    if (!peer->is_stall_requested && !peer->has_disconnected)
        hy_send_control(call, peer, HY_AM_CONTROL_STALL_REQUEST, 0);
    peer->is_stall_requested = true;
    for (hy_wait_t wait = {0}; peer->is_stall_requested && hy_nanoseconds() < deadline;)
        hy_network_wait_step(call, &wait);

    const bool has_responded = !peer->is_stall_requested;
    *stall = peer->stall;
    hy_network_unlock_and_wake(call);
    return has_responded;
}

/*
 * Every host must have been stalled since before the first one was asked. A host that was not is
 * asked first the next time.
 */
bool hy_net_are_other_hosts_stalled(const char *call, bool *has_waiter)
{
    static int run;
    const uint64_t start = hy_nanoseconds();

    for (int asked = 0; asked < hy_runs.count; asked++, run = (run + 1) % hy_runs.count) {
        hy_stall_t stall;

        if (hy_host_rank(hy_runs.firsts[run]) >= 0)
            continue;
        if (!request_stall(call, hy_runs.firsts[run], &stall) ||
            stall.milliseconds * HY_MILLISECOND < hy_nanoseconds() - start + HY_STALL_NS)
            return false;
        *has_waiter |= stall.has_waiter;
    }
    return true;
}
