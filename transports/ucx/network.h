/*
 * The state that the files of this transport share, and the one lock that guards it and all use of
 * UCX. net.h is the interface for other folders.
 */
#ifndef HY_TRANSPORTS_UCX_NETWORK_H
#define HY_TRANSPORTS_UCX_NETWORK_H

#include "diag/wait.h"
#include "ucx/library.h"
#include "ucx/net.h"
#include "ucx/ranges.h"
#include "ucx/wire.h"

#include <pthread.h>

/* Takes the place of the call's name in messages about work that the program did not ask for. */
#define HY_NETWORK "the network"

enum { HY_AM_ID = 0, HY_MOST_COMPLETIONS = 4, HY_HOST_NAME_BYTES = 64 };

/* A NIC sends a buffer of up to this size without registering it. */
enum { HY_MOST_UNREGISTERED_BYTES = 128 };

typedef struct hy_peer hy_peer_t;
typedef struct hy_outstanding hy_outstanding_t;
typedef STAILQ_HEAD(hy_outstanding_queue, hy_outstanding) hy_outstanding_queue_t;

/* Links an outstanding operation to a completion that waits for it. */
typedef struct hy_completion_entry {
    TAILQ_ENTRY(hy_completion_entry) in_completion;
    hy_completion_t *completion;
    hy_outstanding_t *op;
    uint64_t sequence;
} hy_completion_entry_t;

/* An outstanding operation: an active message, an awaited response, or a request of UCX's. */
struct hy_outstanding {
    STAILQ_ENTRY(hy_outstanding) in_queue;
    hy_peer_t *peer;
    unsigned refcount; /* The operation completes when this reaches 0. */
    size_t footprint;  /* Roughly the bytes of memory that it keeps. */

    /* The extra entry is for hy_network.shared. */
    hy_completion_entry_t completion_entries[HY_MOST_COMPLETIONS + 1];
    int ncompletions;
    _Atomic int *waiter;      /* A blocked caller's count of operations, or NULL. */
    hy_outstanding_t *parent; /* Released when this operation completes, or NULL. */

    /* Unless NULL, it is called when UCX has finished, and takes over UCX's reference. */
    void (*continuation)(hy_outstanding_t *op);

    hy_ucx_bytes_t body; /* A message's buffer, or where a response's data goes. */
    uint64_t number;     /* A message's number, once it is closed. */
    bool wants_ack;
    bool needs_gpu_flush; /* For RMA puts and gets: see hy_gpu_guard_t. */

    /* These are released on completion. */
    void *copy;       /* A copy of a put's source. */
    ucp_mem_h memory; /* The registration of a tagged message's data. */

    hy_ucx_bytes_t unregistered; /* Or that data, if it could not be registered. */

    /*
     * For a flush, a put whose signal follows it. For a peer's entry with tagged data, its request.
     * For an inline put, `operand` has the source, and a read-back has its dest there.
     */
    hy_request_t request;
};

/* A range of a peer's memory. If `rkey` is NULL, only AM entries can reach it. */
typedef struct {
    hy_range_t range;
    uint64_t address;
    ucp_rkey_h rkey;
    bool needs_gpu_flush;
} hy_rkey_t;

/* A received message that overtook an earlier one, or waits for an earlier one's tagged data. */
typedef struct hy_out_of_order {
    struct hy_out_of_order *next;
    uint64_t number;
    size_t bytes;
    char message[];
} hy_out_of_order_t;

/*
 * A needs_* flag means that this PE has to send that to the peer. An is_*_requested flag means that
 * this PE waits for the peer's response.
 */
struct hy_peer {
    int pe;
    char host[HY_HOST_NAME_BYTES];
    ucp_ep_h endpoint; /* NULL until something is sent. */
    hy_nics_t nics;
    bool coalesces;   /* Small operations share messages; see HALYARD_BATCHING. */
    size_t footprint; /* The sum over its outstanding operations. */

    hy_outstanding_t *open_message; /* The message that takes further AM entries, or NULL. */
    hy_outstanding_t *open_puts;    /* Stands for the RMA puts since the last flush, or NULL. */
    struct {
        uint64_t address;
        ucp_rkey_h rkey;
    } read_backs[2]; /* A byte of those puts in host memory, and one in GPU memory. */
    hy_outstanding_queue_t unsent, unacked, awaited_responses;
    uint64_t sent, received; /* The numbers of the last message closed, and the last begun. */
    hy_outstanding_queue_t tagged_data; /* Its entries with tagged data that are not finished. */
    hy_out_of_order_t *out_of_order;    /* Sorted by number. */
    bool needs_ack, needs_responses, needs_rkey, is_rkey_requested;
    hy_sym_offset_t rkey_location; /* What the peer needs an rkey for. */
    void *rkeys;                   /* A set of ranges (ranges.h). */
    unsigned small_misses;

    /* While the two programs take turns, each message carries the ack of the one before (send.c).
     */
    unsigned turns, sent_this_turn;
    bool has_unasked_ack; /* The latest message in `unacked` has not asked for its ack. */

    bool has_unacked_tagged; /* Tagged messages were sent, and no ack was requested for them. */
    bool needs_stall, is_stall_requested;
    hy_stall_t stall; /* The state of its host, from its latest response. */

    unsigned silent_ticks; /* Keepalive ticks since its last sign of life. */
    uint64_t lost_at;      /* When its connection or a request to it failed, or 0. */
    ucs_status_t failure;
    bool has_connection_failed;
    bool lacked_fds; /* This PE had too few file descriptors when it tried to connect. */
    bool was_sent_disconnect, has_disconnected;

    bool is_scheduled, is_coalescing; /* Whether it is in these lists of hy_network. */
    STAILQ_ENTRY(hy_peer) in_scheduled;
    SLIST_ENTRY(hy_peer) in_coalescing;
    TAILQ_ENTRY(hy_peer) in_serving;
    SLIST_ENTRY(hy_peer) in_all;
};

typedef struct {
    hy_boot_t boot;
    uint64_t token;
    hy_peer_t **by_pe; /* NULL where there has been no contact. */
    SLIST_HEAD(, hy_peer) peers;
    SLIST_HEAD(, hy_peer) coalescing; /* The peers that may have an open message. */
    STAILQ_HEAD(, hy_peer) scheduled; /* The peers that may need something sent. */
    TAILQ_HEAD(, hy_peer) serving;    /* The peers that have any `tagged_data`. */

    /* What a drain waits for: completion entries, messages that want an ack, and rkey requests. */
    size_t outstanding_count;
    size_t messages;                             /* The AM buffers in use. */
    uint64_t entries_created, entries_completed; /* Totals of completion entries. */
    hy_completion_t shared;      /* Has an entry wherever a shared completion has one. */
    hy_completion_t tagged_acks; /* For the empty AMs whose acks confirm tagged messages. */
    bool needs_progress;         /* An operation was begun that UCX finishes only if polled. */
    bool is_draining;
    bool is_ending;            /* The job ends early, so no more connections are made. */
    const hy_gpu_guard_t *gpu; /* NULL unless UCX may touch GPU memory. */
} hy_network_t;

extern HY_HIDDEN hy_network_t hy_network;

/* How threads share the network. Unlike hy_network, it is not reset at a start or a stop. */
typedef struct {
    pthread_mutex_t mutex;
    atomic_uint contenders; /* Threads blocked on the mutex. Pollers back off for them. */
    bool is_thread_asleep;  /* The progress thread has armed the worker, and may need waking. */
} hy_network_sync_t;

extern HY_HIDDEN hy_network_sync_t hy_network_sync;

/* What each PE publishes at start-up. */
typedef struct {
    uint64_t token; /* PE 0's token becomes the job's. */
    char host[HY_HOST_NAME_BYTES];
    char address[]; /* Of its UCX worker. */
} hy_net_business_card_t;

void hy_network_init(const char *call, const hy_boot_t *boot);

/* If UCX may touch GPU memory, locking also calls hy_network.gpu->enter. */
void hy_network_lock(const char *call);
bool hy_network_try_lock(const char *call);
void hy_network_unlock(const char *call);

/* Makes the NIC's completed writes to GPU memory visible, where that takes a call. */
void hy_network_flush_gpu_writes(void);

/* Whether the NIC may access GPU memory for transfers with this peer, which is connected. */
bool hy_network_shares_gpu_with(const hy_peer_t *peer);

/* Wakes the progress thread if it sleeps on UCX's events. The caller holds the lock. */
void hy_network_wake_thread(const char *call);

/* Unlocks, and wakes the progress thread if an operation needs polls that nobody else may make. */
void hy_network_unlock_and_wake(const char *call);

/* One step of a wait for something that the lock guards. It releases the lock meanwhile. */
void hy_network_wait_step(const char *call, hy_wait_t *wait);

/* Leaves a record of a wait for a collective's members or, if that is NULL, for the network. */
void hy_network_record_wait(const char *call, const hy_wait_t *wait,
                            const hy_wait_group_t *wait_group);

#endif
