/*
 * Builds and sends active messages. Callers hold the network's lock. Only hy_send_progress and
 * hy_send_control call UCX, so the other functions may be used in UCX's callbacks too.
 */
#ifndef HY_TRANSPORTS_UCX_SEND_H
#define HY_TRANSPORTS_UCX_SEND_H

#include "ucx/network.h"

/*
 * Returns the peer's open message, which has space for `bytes` and an entry of `completion`, unless
 * that is NULL. If the message that was open cannot take those, it is closed and replaced.
 */
hy_outstanding_t *hy_send_open_message(const char *call, hy_peer_t *peer, size_t bytes,
                                       hy_completion_t *completion);

/* Appends an AM entry to the open message, and returns where its payload goes. */
char *hy_send_add_entry(const char *call, hy_peer_t *peer, hy_am_entry_t entry,
                        hy_completion_t *completion);
void hy_send_add_atomic(const char *call, hy_peer_t *peer, const hy_request_t *request,
                        hy_completion_t *completion);

/* Numbers the open message, if there is one, and queues it for hy_send_progress. */
void hy_send_close_message(hy_peer_t *peer);
void hy_send_close_all(void);

/* Makes the next hy_send_progress check what the peer needs. */
void hy_send_schedule(hy_peer_t *peer);

/* Call this before waiting for the peer's acks, since the latest message may not have asked. */
void hy_send_ask_for_ack(const char *call, hy_peer_t *peer);

/*
 * Sends closed messages, and the responses that peers need. Unless `with_acks`, an ack that would
 * need a message of its own is deferred, so that a later message may carry it.
 */
void hy_send_progress(const char *call, bool with_acks);

/* Sends a header alone, at once and outside the order of numbered messages. */
void hy_send_control(const char *call, hy_peer_t *peer, hy_am_control_t control, int status);

#endif
