/* What the files of this transport share. One lock guards all of it, and UCX. */
#ifndef HY_TRANSPORTS_UCX_NETWORK_H
#define HY_TRANSPORTS_UCX_NETWORK_H

#include "diag/wait.h"
#include "ucx/library.h"
#include "ucx/net.h"
#include "ucx/wire.h"

/* Stands for the call in messages about work that no call of the program's asked for. */
#define HY_NETWORK "the network"

enum { HY_AM_ID = 0, HY_MOST_COMPLETIONS = 4, HY_HOST_NAME_BYTES = 64 };

typedef struct hy_peer hy_peer_t;
typedef struct hy_outstanding hy_outstanding_t;
typedef STAILQ_HEAD(hy_outstanding_queue, hy_outstanding) hy_outstanding_queue_t;

/* A context's share in a flight. */
typedef struct hy_completion_entry {
    TAILQ_ENTRY(hy_completion_entry) in_completion;
    hy_completion_t *completion;
    hy_outstanding_t *op;
    uint64_t sequence;
} hy_completion_entry_t;

/* Something under way: a message, an answer that is owed to us, or an operation of UCX's. */
struct hy_outstanding {
    STAILQ_ENTRY(hy_outstanding) in_queue;
    hy_peer_t *peer;
    unsigned refcount; /* It lands when the last is released. */
    size_t footprint;  /* About the memory that it keeps. */

    hy_completion_entry_t
        completion_entries[HY_MOST_COMPLETIONS + 1]; /* The extra one is for hy_network.shared. */
    int ncompletions;
    _Atomic int *waiter;      /* A blocked caller's count of flights, or NULL. */
    hy_outstanding_t *parent; /* Held until this one lands, or NULL. */
    void (*continuation)(
        hy_outstanding_t *op); /* If set, takes over UCX's hold when that is done. */

    hy_ucx_bytes_t body; /* A message, or where an answer goes. */
    uint64_t number;     /* A message's. */
    bool wants_ack;
    void *copy;          /* Freed on landing. */
    hy_request_t signal; /* That follows a flush. */
};

/* A range of a peer's memory that UCX can reach. With no `rkey` it is left to records. */
typedef struct hy_rkey {
    SLIST_ENTRY(hy_rkey) in_peer;
    hy_sym_offset_t location;
    hy_rkey_range_t range;
    ucp_rkey_h rkey;
} hy_rkey_t;

/* A message that overtook an earlier one. */
typedef struct hy_out_of_order {
    struct hy_out_of_order *next;
    uint64_t number;
    size_t bytes;
    char message[];
} hy_out_of_order_t;

struct hy_peer {
    int pe;
    char host[HY_HOST_NAME_BYTES];
    ucp_ep_h endpoint; /* NULL until something is sent. */
    bool coalesces;
    size_t footprint; /* The weight of its flights. */

    hy_outstanding_t *open_message; /* Takes more records. */
    hy_outstanding_t *open_puts;    /* UCX's puts since the last flush. */
    hy_outstanding_queue_t unsent, unacked, awaited_responses;
    uint64_t sent, received;
    hy_out_of_order_t *out_of_order;
    bool needs_ack, needs_responses, needs_rkey, is_rkey_requested;
    hy_sym_offset_t rkey_location; /* That it asked about. */
    SLIST_HEAD(, hy_rkey) rkeys;

    bool has_unacked_tagged; /* No message that wants a receipt has followed them. */
    bool needs_stall, is_stall_requested;
    hy_stall_t stall; /* Of its host, as it last said. */

    unsigned silent_ticks;
    uint64_t lost_at; /* When its connection failed, or 0. */
    ucs_status_t failure;
    bool lacked_fds; /* This PE did, when it tried to connect. */
    bool was_sent_disconnect, has_disconnected;

    bool is_scheduled, is_coalescing;
    STAILQ_ENTRY(hy_peer) in_scheduled;
    SLIST_ENTRY(hy_peer) in_coalescing;
    SLIST_ENTRY(hy_peer) in_all;
};

typedef struct {
    hy_boot_t boot;
    uint64_t token;
    hy_peer_t **by_pe; /* NULL where there has been no contact. */
    SLIST_HEAD(, hy_peer) peers;
    SLIST_HEAD(, hy_peer) coalescing; /* Those that may have an open message. */
    STAILQ_HEAD(, hy_peer) scheduled; /* Those that something may have to be sent to. */
    size_t outstanding_count;         /* Claims, and messages that want a receipt. */
    size_t messages;                  /* In memory. */
    uint64_t entries_created, entries_completed;
    hy_completion_t shared;      /* Has a claim wherever a shared completion has one. */
    hy_completion_t tagged_acks; /* Of the empty messages that show that letters have arrived. */
    bool needs_progress;         /* An operation was begun that needs polls to finish. */
    bool is_draining;
    const hy_net_gpu_t *gpu; /* NULL unless UCX may touch GPU memory. */
} hy_network_t;

extern HY_HIDDEN hy_network_t hy_network;

/* What each PE publishes. */
typedef struct {
    uint64_t token; /* PE 0's is the job's. */
    char host[HY_HOST_NAME_BYTES];
    char address[];
} hy_net_business_card_t;

/* progress.c */

void hy_network_lock(const char *call);
bool hy_network_try_lock(const char *call);
void hy_network_unlock(const char *call);

/* Unlocks after leaving work for UCX or the peers, which nobody may be polling for. */
void hy_network_unlock_and_wake(const char *call);

/* Lets UCX work, and sends what follows from that. */
void hy_progress_poll(void);

/* One step of a wait for something that the lock guards. */
void hy_network_wait_step(const char *call, hy_wait_t *wait);

/* Unlocks, and waits until the count is 0, or until the ticket is complete. */
void hy_progress_await_count(const char *call, _Atomic int *count,
                             const hy_wait_group_t *wait_group);
void hy_progress_await_sequence(const char *call, hy_completion_t *completion, uint64_t sequence);

void hy_progress_start(const char *call);
void hy_progress_stop(const char *call);

/* flight.c */

/* It has one hold. `waiter` may be NULL. */
hy_outstanding_t *hy_outstanding_new(const char *call, hy_peer_t *peer, size_t bytes,
                                     _Atomic int *waiter);
void hy_outstanding_release(hy_outstanding_t *op);

/* Returns the ticket, or 0 if the flight has too many claims, which a new one has not. */
uint64_t hy_outstanding_join(hy_outstanding_t *op, hy_completion_t *completion);

/* For an operation of UCX's that takes over one hold: its parameters, and then its result. */
ucp_request_param_t hy_outstanding_parameters(hy_outstanding_t *op);
void hy_outstanding_track(hy_outstanding_t *op, ucs_status_ptr_t result);

/* What UCX calls back with a flight. */
void hy_outstanding_on_done(void *request, ucs_status_t status, void *context);

char *hy_message_buffer_get(const char *call);
void hy_message_buffer_put(char *buffer);
void hy_outstanding_free_pools(void);

/* peers.c */

hy_peer_t *hy_peer_of(const char *call, int pe);

/* For a peer that is lost, the first returns false, and the second may wait for the job's end. */
bool hy_peer_try_connect(const char *call, hy_peer_t *peer);
hy_peer_t *hy_peer_connected(const char *call, int pe);

void hy_peer_mark_lost(hy_peer_t *peer, ucs_status_t status);
void hy_network_init(const char *call, const hy_boot_t *boot);
void hy_lifecycle_free_state(void);

/* Calls on silent peers, and ends the job over lost ones. Returns the time to its next turn. */
uint64_t hy_keepalive_tick(bool is_first);

/* outbox.c. Only attending and the notice call UCX, so the rest serves in its callbacks too. */

/* Makes sure of an open message with room for `bytes` and, unless NULL, a claim. */
hy_outstanding_t *hy_send_open_message(const char *call, hy_peer_t *peer, size_t bytes,
                                       hy_completion_t *completion);

/* Returns the room for the record's payload. */
char *hy_send_add_entry(const char *call, hy_peer_t *peer, hy_am_entry_t entry,
                        hy_completion_t *completion);
void hy_send_add_atomic(const char *call, hy_peer_t *peer, const hy_request_t *request,
                        hy_completion_t *completion);
void hy_send_close_message(hy_peer_t *peer);
void hy_send_close_all(void);
void hy_send_schedule(hy_peer_t *peer);

/* Sends closed messages. Without `with_receipts`, a lone receipt waits for a message to ride in. */
void hy_send_progress(const char *call, bool with_acks);
void hy_send_control(const char *call, hy_peer_t *peer, hy_am_control_t control, int status);

/* inbox.c */

/* Returns NULL, or what is wrong with a message that has the job's token. Others are ignored. */
const char *hy_receive_message(const char *message, size_t bytes);
void hy_receive_start(const char *call);

/* keys.c */

/* NULL if the peer has yet to tell, in which case it has been asked. */
const hy_rkey_t *hy_rkey_find(const char *call, hy_peer_t *peer, hy_sym_offset_t location);
void hy_key_give(const char *call, hy_peer_t *peer);
void hy_rkey_unpack(hy_peer_t *peer, const hy_am_entry_t *entry, const char *payload);
bool hy_registration_pins_pages(const char *call);
bool hy_registration_try_gpu(const char *call, void *sample);
void hy_keys_stop(const char *call);

#endif
