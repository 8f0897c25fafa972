/*
 * Senders reserve positions in the target's queue, and its server thread takes them in order. A
 * request carries no data: it says where its local operand is in the sender's shared memory.
 */
#include "shm/rpc.h"

#include "diag/wait_record.h"
#include "serve.h"
#include "shm/mapped.h"
#include "util/error.h"
#include "util/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SERVER "serving the node's other PEs"
#define BOUNCE_BYTES (128 * HY_KIB)

/* The server completes requests together, until they have this much data. */
#define BATCH_BYTES (256 * HY_KIB)

enum { ENTRIES = 256, MOST_OUTSTANDING = 512 };

/* Kernels send in bursts, so for their sake the server polls this long before it sleeps. */
enum { SPIN_NS = 200000 };

typedef struct {
    /* The position plus 1. The sender releases it last, and the server acquires it. */
    _Alignas(HY_CACHE_PAIR) _Atomic uint64_t sequence;
    hy_request_t request;
    hy_sym_offset_t local;
    int sender;
} entry_t;

typedef struct {
    _Alignas(HY_CACHE_PAIR) _Atomic uint64_t reserved;

    /* Requests before it are complete. Its release passes their results and entries back. */
    _Alignas(HY_CACHE_PAIR) _Atomic uint64_t served;
    _Atomic uint32_t is_asleep;
    entry_t entries[ENTRIES];
    char bounce[BOUNCE_BYTES]; /* For this PE's own requests. */
} queue_t;

/* A non-blocking request that this PE has posted. */
typedef struct {
    int pe;
    uint64_t position;
    hy_completion_t *completion;
    uint64_t sequence, number; /* Among those of its completion, and among all. */
} outstanding_t;

static hy_sym_offset_t queue_location;
static atomic_bool is_serving;
static pthread_t server;
static atomic_bool is_bounce_taken;

/* The lock guards the outstanding requests, of which the oldest comes first. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static outstanding_t outstanding[MOST_OUTSTANDING];
static size_t noutstanding;
static uint64_t latest_number;

static queue_t *queue_of(int pe)
{
    return (queue_t *)hy_peer_address(queue_location, pe);
}

static queue_t *own_queue(void)
{
    return (queue_t *)hy_local_address(queue_location);
}

size_t hy_rpc_bytes(void)
{
    return sizeof(queue_t);
}

/* ---- The server ---- */

static bool is_posted(queue_t *queue, uint64_t position)
{
    return atomic_load_explicit(&queue->entries[position % ENTRIES].sequence,
                                memory_order_acquire) == position + 1;
}

static uint64_t serve_batch(queue_t *queue, uint64_t position)
{
    for (size_t bytes = 0; bytes < BATCH_BYTES && is_posted(queue, position); position++) {
        const entry_t *entry = &queue->entries[position % ENTRIES];
        hy_request_t request = entry->request;

        if (request.local)
            request.local = hy_peer_address(entry->local, entry->sender);
        hy_serve(SERVER, &request);
        bytes += request.bytes;
    }
    hy_serve_finish(SERVER);
    atomic_store_explicit(&queue->served, position, memory_order_release);
    return position;
}

/* Through the two fences, either the server sees the request or the sender sees the flag. */
static void sleep_unless_posted(queue_t *queue, uint64_t position)
{
    atomic_store_explicit(&queue->is_asleep, 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    if (!is_posted(queue, position) && atomic_load_explicit(&is_serving, memory_order_relaxed) &&
        syscall(SYS_futex, &queue->is_asleep, FUTEX_WAIT, 1, NULL, NULL, 0) < 0 &&
        errno != EAGAIN && errno != EINTR)
        hy_check_system(SERVER, "wait for requests", -1);
    atomic_store_explicit(&queue->is_asleep, 0, memory_order_relaxed);
}

static void wake_server(const char *call, queue_t *queue)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&queue->is_asleep, memory_order_relaxed) &&
        atomic_exchange_explicit(&queue->is_asleep, 0, memory_order_relaxed))
        hy_check_system(call, "wake a PE's server thread",
                        syscall(SYS_futex, &queue->is_asleep, FUTEX_WAKE, 1, NULL, NULL, 0));
}

static void *serve(void *unused)
{
    queue_t *queue = own_queue();
    uint64_t position = 0, spins_until = 0;

    while (atomic_load_explicit(&is_serving, memory_order_relaxed)) {
        if (is_posted(queue, position)) {
            const entry_t *first = &queue->entries[position % ENTRIES];
            const bool is_on_gpu = hy_sym_offset_is_on_gpu(first->request.location);

            position = serve_batch(queue, position);
            if (is_on_gpu && !hy_wait_is_oversubscribed())
                spins_until = hy_nanoseconds() + SPIN_NS;
        } else if (hy_nanoseconds() < spins_until) {
            hy_spin_back_off();
        } else {
            sleep_unless_posted(queue, position);
        }
    }
    return unused;
}

/* ---- Senders ---- */

static bool find_shared(const void *local, hy_sym_offset_t *location)
{
    const shmemx_space_t space =
        hy_is_in_reservation(SHMEMX_SPACE_PINNED, local) ? SHMEMX_SPACE_PINNED : SHMEMX_SPACE_HOST;

    *location = (hy_sym_offset_t){space, hy_region_offset(&hy_regions[space], local)};
    return !local || hy_is_in_reservation(space, local);
}

bool hy_rpc_is_shared(const void *local)
{
    hy_sym_offset_t location;

    return find_shared(local, &location);
}

static bool is_served(queue_t *queue, uint64_t position)
{
    return atomic_load_explicit(&queue->served, memory_order_acquire) > position;
}

/* Returns false if the queue is full. The local operand must be shared. */
static bool try_post(const char *call, const hy_request_t *request, uint64_t *position)
{
    queue_t *queue = queue_of(request->pe);

    *position = atomic_load_explicit(&queue->reserved, memory_order_relaxed);
    do {
        if (*position >= ENTRIES && !is_served(queue, *position - ENTRIES))
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&queue->reserved, position, *position + 1,
                                                    memory_order_relaxed, memory_order_relaxed));

    entry_t *entry = &queue->entries[*position % ENTRIES];
    entry->request = *request;
    entry->sender = hy_node_pe(hy_node.rank);
    (void)find_shared(request->local, &entry->local);
    atomic_store_explicit(&entry->sequence, *position + 1, memory_order_release);
    wake_server(call, queue);
    return true;
}

/* The server thread may need this very core, so a sender yields without spinning first. */
static void wait_step(const char *call, hy_wait_t *wait, int pe)
{
    if (hy_wait_back_off(wait))
        hy_record_wait(wait, HY_WAIT_TRAFFIC, call, "PE %d to answer a request", pe);
}

/* The holder of the bounce buffer must run no other work meanwhile, which could need it too. */
static void post_and_wait(const char *call, const hy_request_t *request, bool holds_bounce)
{
    hy_wait_t wait = {.is_progress_thread = holds_bounce};
    uint64_t position;

    while (!try_post(call, request, &position))
        wait_step(call, &wait, request->pe);
    while (!is_served(queue_of(request->pe), position))
        wait_step(call, &wait, request->pe);
}

static void bounce(const char *call, hy_request_t *rest)
{
    char *buffer = own_queue()->bounce;

    for (hy_wait_t wait = {.is_progress_thread = true};
         atomic_exchange_explicit(&is_bounce_taken, true, memory_order_acquire);)
        wait_step(call, &wait, rest->pe);
    while (rest->bytes > 0) {
        hy_request_t piece = *rest;

        piece.local = buffer;
        piece.bytes = hy_min(rest->bytes, BOUNCE_BYTES);
        piece.has_signal &= piece.bytes == rest->bytes;
        if (rest->operation == HY_PUT)
            memcpy(buffer, rest->local, piece.bytes);
        post_and_wait(call, &piece, true);
        if (rest->operation != HY_PUT)
            memcpy(rest->local, buffer, piece.bytes);
        hy_request_advance(rest, piece.bytes);
    }
    atomic_store_explicit(&is_bounce_taken, false, memory_order_release);
}

/* The caller holds the lock. The release comes last, since a completion may then be destroyed. */
static void retire_served(void)
{
    size_t kept = 0;

    for (const outstanding_t *one = outstanding; one < outstanding + noutstanding; one++) {
        if (hy_completion_has_reached(one->completion, one->sequence - 1) &&
            is_served(queue_of(one->pe), one->position))
            atomic_store_explicit(&one->completion->completed, one->sequence, memory_order_release);
        else
            outstanding[kept++] = *one;
    }
    noutstanding = kept;
}

static void progress(const char *call)
{
    hy_lock(call, &lock);
    retire_served();
    hy_unlock(call, &lock);
}

static bool post_nonblocking(const char *call, const hy_request_t *request)
{
    hy_completion_t *completion = request->completion;
    uint64_t position;

    hy_lock(call, &lock);
    if (noutstanding == MOST_OUTSTANDING)
        retire_served();

    const bool is_taken = noutstanding < MOST_OUTSTANDING && try_post(call, request, &position);
    if (is_taken)
        outstanding[noutstanding++] = (outstanding_t){
            request->pe, position, completion,
            atomic_fetch_add_explicit(&completion->issued, 1, memory_order_release) + 1,
            ++latest_number};
    hy_unlock(call, &lock);
    return is_taken;
}

/* Without a GPU every request completes at once, so that one node's quiets have nothing to do. */
static bool submit(const char *call, hy_request_t *request)
{
    if (hy_node_rank(request->pe) == hy_node.rank)
        hy_shm_serve(request);
    else if (!hy_rpc_is_shared(request->local))
        bounce(call, request);
    else if (request->is_nonblocking && hy_gpu_server())
        return post_nonblocking(call, request);
    else
        post_and_wait(call, request, false);
    return true;
}

/* Returns the target of a request up to `number` that the wait covers, or -1 if there is none. */
static int find_awaited(const hy_completion_t *completion, uint64_t number)
{
    for (const outstanding_t *one = outstanding; one < outstanding + noutstanding; one++)
        if (one->number <= number &&
            (completion ? one->completion == completion : one->completion->is_shared))
            return one->pe;
    return -1;
}

static void wait_for(const char *call, hy_completion_t *completion, int pe)
{
    hy_wait_t wait = {0};

    hy_lock(call, &lock);
    for (const uint64_t number = latest_number;
         retire_served(), (pe = find_awaited(completion, number)) >= 0;) {
        hy_unlock(call, &lock);
        wait_step(call, &wait, pe);
        hy_lock(call, &lock);
    }
    hy_unlock(call, &lock);
}

void hy_rpc_drain(const char *call)
{
    hy_lock(call, &lock);
    while (noutstanding > 0) {
        hy_completion_t *completion = outstanding[0].completion;

        hy_unlock(call, &lock);
        wait_for(call, completion, HY_ANY_PE);
        hy_lock(call, &lock);
    }
    hy_unlock(call, &lock);
}

const hy_transport_t hy_rpc_transport = {.submit = submit, .progress = progress, .wait = wait_for};

void hy_rpc_open(hy_sym_offset_t location)
{
    queue_location = location;
}

void hy_rpc_start(const char *call)
{
    if (!atomic_exchange_explicit(&is_serving, true, memory_order_relaxed))
        server = hy_thread_start(call, serve, NULL);
}

void hy_rpc_stop(const char *call)
{
    if (!atomic_exchange_explicit(&is_serving, false, memory_order_relaxed))
        return;
    wake_server(call, own_queue());
    hy_thread_join(call, server);
}
