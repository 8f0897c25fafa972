/*
 * A sender takes the target's RPC slot, posts one request, waits for the response and frees the
 * slot. Each release store to `state` passes the slot's contents to the side that acquires it next.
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

enum { FREE, TAKEN, POSTED, RESPONDED, CLOSED };

typedef struct {
    _Atomic uint32_t state;
    hy_request_t request;
    char data[64 * HY_KIB];
} rpc_slot_t;

static hy_sym_offset_t slot_location;
static bool serving;
static pthread_t server;

static rpc_slot_t *slot_of(int pe)
{
    return (rpc_slot_t *)hy_peer_address(slot_location, pe);
}

static rpc_slot_t *own_slot(void)
{
    return (rpc_slot_t *)hy_local_address(slot_location);
}

size_t hy_rpc_bytes(void)
{
    return sizeof(rpc_slot_t);
}

static void post(const char *call, rpc_slot_t *slot, uint32_t state)
{
    atomic_store_explicit(&slot->state, state, memory_order_release);
    hy_check_system(call, "wake a PE's server thread",
                    syscall(SYS_futex, &slot->state, FUTEX_WAKE, 1, NULL, NULL, 0));
}

static void *serve(void *unused)
{
    rpc_slot_t *slot = own_slot();
    uint32_t state;

    while ((state = atomic_load_explicit(&slot->state, memory_order_acquire)) != CLOSED) {
        if (state == POSTED) {
            hy_request_t request = slot->request;

            request.local = request.local ? slot->data : NULL;
            hy_serve(SERVER, &request);
            hy_serve_finish(SERVER);
            atomic_store_explicit(&slot->state, RESPONDED, memory_order_release);
        } else if (syscall(SYS_futex, &slot->state, FUTEX_WAIT, state, NULL, NULL, 0) < 0 &&
                   errno != EAGAIN && errno != EINTR) {
            hy_check_system(SERVER, "wait for requests", -1);
        }
    }
    return unused;
}

static bool try_take(rpc_slot_t *slot)
{
    uint32_t expected = FREE;

    return atomic_compare_exchange_weak_explicit(&slot->state, &expected, TAKEN,
                                                 memory_order_acquire, memory_order_relaxed);
}

static void exchange(const char *call, const hy_request_t *request)
{
    rpc_slot_t *slot = slot_of(request->pe);

    for (hy_wait_t wait = {0}; !try_take(slot);)
        if (hy_wait_step(&wait))
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "PE %d to take a request", request->pe);
    slot->request = *request;
    if (request->operation == HY_PUT && request->local)
        memcpy(slot->data, request->local, request->bytes);
    post(call, slot, POSTED);

    /* The server thread may need this very core, so the sender yields without spinning first. */
    for (hy_wait_t wait = {.is_progress_thread = true};
         atomic_load_explicit(&slot->state, memory_order_acquire) != RESPONDED;)
        if (hy_wait_back_off(&wait))
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "PE %d to answer a request", request->pe);
    if (request->operation != HY_PUT && request->local)
        memcpy(request->local, slot->data, request->bytes);
    atomic_store_explicit(&slot->state, FREE, memory_order_release);
}

static void submit(const char *call, const hy_request_t *request)
{
    hy_request_t rest = *request;

    if (hy_node_rank(request->pe) == hy_node.rank) {
        hy_shm_serve(request);
        return;
    }
    while (rest.bytes > sizeof((rpc_slot_t *)NULL)->data) {
        hy_request_t piece = rest;

        piece.bytes = sizeof((rpc_slot_t *)NULL)->data;
        piece.has_signal = false;
        exchange(call, &piece);
        rest.local = (char *)rest.local + piece.bytes;
        rest.location.offset += piece.bytes;
        rest.bytes -= piece.bytes;
    }
    exchange(call, &rest);
}

const hy_transport_t hy_rpc_transport = {.submit = submit};

void hy_rpc_open(hy_sym_offset_t location)
{
    slot_location = location;
}

void hy_rpc_start(const char *call)
{
    if (serving)
        return;
    serving = true;
    server = hy_thread_start(call, serve, NULL);
}

void hy_rpc_stop(const char *call)
{
    if (!serving)
        return;
    post(call, own_slot(), CLOSED);
    hy_thread_join(call, server);
    serving = false;
}
