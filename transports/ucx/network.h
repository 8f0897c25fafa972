/* What the files of this transport share. One lock guards all of it, and UCX. */
#ifndef HY_TRANSPORTS_UCX_NETWORK_H
#define HY_TRANSPORTS_UCX_NETWORK_H

#include "diag/wait.h"
#include "ucx/library.h"
#include "ucx/net.h"
#include "ucx/wire.h"

/* Stands for the call in messages about work that no call of the program's asked for. */
#define HY_NETWORK "the network"

enum { HY_AM_ID = 0, HY_FLIGHT_CLAIMS = 4, HY_HOST_NAME_BYTES = 64 };

typedef struct hy_peer hy_peer_t;
typedef struct hy_flight hy_flight_t;
typedef STAILQ_HEAD(hy_flights, hy_flight) hy_flights_t;

/* A context's share in a flight. */
typedef struct hy_completion_entry {
    TAILQ_ENTRY(hy_completion_entry) in_completion;
    hy_completion_t *completion;
    hy_flight_t *flight;
    uint64_t ticket;
} hy_completion_entry_t;

/* Something under way: a message, an answer that is owed to us, or an operation of UCX's. */
struct hy_flight {
    STAILQ_ENTRY(hy_flight) in_queue;
    hy_peer_t *peer;
    unsigned holds; /* It lands when the last is released. */
    size_t weight;  /* About the memory that it keeps. */

    hy_completion_entry_t
        claims[HY_FLIGHT_CLAIMS + 1]; /* The extra one is for hy_network.shared. */
    int nclaims;
    _Atomic int *waiter;               /* A blocked caller's count of flights, or NULL. */
    hy_flight_t *parent;               /* Held until this one lands, or NULL. */
    void (*then)(hy_flight_t *flight); /* If set, takes over UCX's hold when that is done. */

    hy_ucx_bytes_t body; /* A message, or where an answer goes. */
    uint64_t number;     /* A message's. */
    bool wants_receipt;
    void *copy;          /* Freed on landing. */
    hy_request_t signal; /* That follows a flush. */
};

/* A range of a peer's memory that UCX can reach. With no `rkey` it is left to records. */
typedef struct hy_key {
    SLIST_ENTRY(hy_key) in_peer;
    hy_sym_offset_t location;
    hy_key_head_t head;
    ucp_rkey_h rkey;
} hy_key_t;

/* A message that overtook an earlier one. */
typedef struct hy_early {
    struct hy_early *next;
    uint64_t number;
    size_t bytes;
    char message[];
} hy_early_t;

struct hy_peer {
    int pe;
    char host[HY_HOST_NAME_BYTES];
    ucp_ep_h endpoint; /* NULL until something is sent. */
    bool batches;
    size_t load; /* The weight of its flights. */

    hy_flight_t *open_message; /* Takes more records. */
    hy_flight_t *open_puts;    /* UCX's puts since the last flush. */
    hy_flights_t unsent, unreceipted, unanswered;
    uint64_t sent, received;
    hy_early_t *early;
    bool is_owed_receipt, is_owed_answers, is_owed_key, owes_key;
    hy_sym_offset_t key_place; /* That it asked about. */
    SLIST_HEAD(, hy_key) keys;

    bool has_unconfirmed_letters; /* No message that wants a receipt has followed them. */
    bool is_owed_stillness, owes_stillness;
    hy_stall_t stillness; /* Of its host, as it last said. */

    unsigned silent_ticks;
    uint64_t lost_at; /* When its connection failed, or 0. */
    ucs_status_t failure;
    bool lacked_descriptors; /* This PE did, when it tried to connect. */
    bool was_bidden_farewell, has_left;

    bool is_due, is_holding;
    STAILQ_ENTRY(hy_peer) in_due;
    SLIST_ENTRY(hy_peer) in_holding;
    SLIST_ENTRY(hy_peer) in_all;
};

typedef struct {
    hy_boot_t boot;
    uint64_t token;
    hy_peer_t **by_pe; /* NULL where there has been no contact. */
    SLIST_HEAD(, hy_peer) peers;
    SLIST_HEAD(, hy_peer) holding; /* Those that may have an open message. */
    STAILQ_HEAD(, hy_peer) due;    /* Those that something may have to be sent to. */
    size_t promises;               /* Claims, and messages that want a receipt. */
    size_t messages;               /* In memory. */
    uint64_t claims_made, claims_settled;
    hy_completion_t shared;  /* Has a claim wherever a shared completion has one. */
    hy_completion_t letters; /* Of the empty messages that show that letters have arrived. */
    bool has_left_work;      /* An operation was begun that needs polls to finish. */
    bool is_draining;
    const hy_net_gpu_t *gpu; /* NULL unless UCX may touch GPU memory. */
} hy_network_t;

extern HY_HIDDEN hy_network_t hy_network;

/* What each PE publishes. */
typedef struct {
    uint64_t token; /* PE 0's is the job's. */
    char host[HY_HOST_NAME_BYTES];
    char address[];
} hy_net_card_t;

/* progress.c */

void hy_net_lock(const char *call);
bool hy_net_try_lock(const char *call);
void hy_net_unlock(const char *call);

/* Unlocks after leaving work for UCX or the peers, which nobody may be polling for. */
void hy_net_unlock_and_nudge(const char *call);

/* Lets UCX work, and sends what follows from that. */
void hy_net_poll(void);

/* One step of a wait for something that the lock guards. */
void hy_net_pause(const char *call, hy_wait_t *wait);

/* Unlocks, and waits until the count is 0, or until the ticket is complete. */
void hy_net_await_flights(const char *call, _Atomic int *count, const hy_wait_group_t *meeting);
void hy_net_await_ticket(const char *call, hy_completion_t *completion, uint64_t ticket);

void hy_progress_start(const char *call);
void hy_progress_stop(const char *call);

/* flight.c */

/* It has one hold. `waiter` may be NULL. */
hy_flight_t *hy_flight_new(const char *call, hy_peer_t *peer, size_t bytes, _Atomic int *waiter);
void hy_flight_release(hy_flight_t *flight);

/* Returns the ticket, or 0 if the flight has too many claims, which a new one has not. */
uint64_t hy_flight_join(hy_flight_t *flight, hy_completion_t *completion);

/* For an operation of UCX's that takes over one hold: its parameters, and then its result. */
ucp_request_param_t hy_flight_parameters(hy_flight_t *flight);
void hy_flight_follow(hy_flight_t *flight, ucs_status_ptr_t result);

/* What UCX calls back with a flight. */
void hy_flight_on_done(void *request, ucs_status_t status, void *context);

char *hy_message_buffer_take(const char *call);
void hy_message_buffer_give_back(char *buffer);
void hy_flights_forget(void);

/* peers.c */

hy_peer_t *hy_peer_of(const char *call, int pe);

/* For a peer that is lost, the first returns false, and the second may wait for the job's end. */
bool hy_peer_try_connect(const char *call, hy_peer_t *peer);
hy_peer_t *hy_peer_connected(const char *call, int pe);

void hy_peer_lose(hy_peer_t *peer, ucs_status_t status);
void hy_peers_start(const char *call, const hy_boot_t *boot);
void hy_peers_stop(void);

/* Calls on silent peers, and ends the job over lost ones. Returns the time to its next turn. */
uint64_t hy_peers_watch(bool is_first);

/* outbox.c. Only attending and the notice call UCX, so the rest serves in its callbacks too. */

/* Makes sure of an open message with room for `bytes` and, unless NULL, a claim. */
hy_flight_t *hy_outbox_open(const char *call, hy_peer_t *peer, size_t bytes,
                            hy_completion_t *completion);

/* Returns the room for the record's payload. */
char *hy_outbox_add(const char *call, hy_peer_t *peer, hy_record_t record,
                    hy_completion_t *completion);
void hy_outbox_add_atomic(const char *call, hy_peer_t *peer, const hy_request_t *request,
                          hy_completion_t *completion);
void hy_outbox_close(hy_peer_t *peer);
void hy_outbox_close_all(void);
void hy_outbox_make_due(hy_peer_t *peer);

/* Sends closed messages. Without `with_receipts`, a lone receipt waits for a message to ride in. */
void hy_outbox_attend(const char *call, bool with_receipts);
void hy_outbox_send_notice(const char *call, hy_peer_t *peer, hy_notice_t notice, int status);

/* inbox.c */

/* Returns NULL, or what is wrong with a message that has the job's token. Others are ignored. */
const char *hy_inbox_accept(const char *message, size_t bytes);
void hy_inbox_listen(const char *call);

/* keys.c */

/* NULL if the peer has yet to tell, in which case it has been asked. */
const hy_key_t *hy_key_find(const char *call, hy_peer_t *peer, hy_sym_offset_t location);
void hy_key_give(const char *call, hy_peer_t *peer);
void hy_key_take(hy_peer_t *peer, const hy_record_t *record, const char *payload);
bool hy_keys_would_pin_pages(const char *call);
bool hy_keys_try_gpu(const char *call, void *sample);
void hy_keys_stop(const char *call);

#endif
