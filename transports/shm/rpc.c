/* A sender takes the owner's mailbox, posts one request, waits for the answer and frees it. */
#include "shm/shm.h"

#include "diag/wait_record.h"
#include "serve.h"
#include "util/error.h"
#include "util/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SERVER "serving the node's other PEs"

enum { FREE, TAKEN, POSTED, ANSWERED, CLOSED };

typedef struct {
    _Atomic uint32_t state;
    hy_request_t request;
    char data[64 * HY_KIB];
} mailbox_t;

static hy_sym_offset_t mailboxes;
static bool serving;
static pthread_t server;

static mailbox_t *mailbox_of(int pe)
{
    return (mailbox_t *)hy_peer_address(mailboxes, pe);
}

static mailbox_t *own_mailbox(void)
{
    return (mailbox_t *)hy_local_address(mailboxes);
}

size_t hy_rpc_bytes(void)
{
    return sizeof(mailbox_t);
}

static void post(const char *call, mailbox_t *mailbox, uint32_t state)
{
    atomic_store_explicit(&mailbox->state, state, memory_order_release);
    hy_check_system(call, "wake a PE's server thread",
                    syscall(SYS_futex, &mailbox->state, FUTEX_WAKE, 1, NULL, NULL, 0));
}

static void *serve(void *unused)
{
    mailbox_t *mailbox = own_mailbox();
    uint32_t state;

    while ((state = atomic_load_explicit(&mailbox->state, memory_order_acquire)) != CLOSED) {
        if (state == POSTED) {
            hy_request_t request = mailbox->request;

            request.local = request.local ? mailbox->data : NULL;
            hy_serve(SERVER, &request);
            hy_serve_finish(SERVER);
            atomic_store_explicit(&mailbox->state, ANSWERED, memory_order_release);
        } else if (syscall(SYS_futex, &mailbox->state, FUTEX_WAIT, state, NULL, NULL, 0) < 0 &&
                   errno != EAGAIN && errno != EINTR) {
            hy_check_system(SERVER, "wait for requests", -1);
        }
    }
    return unused;
}

static bool try_take(mailbox_t *mailbox)
{
    uint32_t expected = FREE;

    return atomic_compare_exchange_weak_explicit(&mailbox->state, &expected, TAKEN,
                                                 memory_order_acquire, memory_order_relaxed);
}

static void exchange(const char *call, const hy_request_t *request)
{
    mailbox_t *mailbox = mailbox_of(request->pe);

    for (hy_wait_t wait = {0}; !try_take(mailbox);)
        if (hy_wait_step(&wait))
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "PE %d to take a request", request->pe);
    mailbox->request = *request;
    if (request->operation == HY_PUT && request->local)
        memcpy(mailbox->data, request->local, request->bytes);
    post(call, mailbox, POSTED);

    /* The server may need this very core. */
    for (hy_wait_t wait = {.is_progress_thread = true};
         atomic_load_explicit(&mailbox->state, memory_order_acquire) != ANSWERED;)
        if (hy_wait_give_way(&wait))
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "PE %d to answer a request", request->pe);
    if (request->operation != HY_PUT && request->local)
        memcpy(request->local, mailbox->data, request->bytes);
    atomic_store_explicit(&mailbox->state, FREE, memory_order_release);
}

static void submit(const char *call, const hy_request_t *request)
{
    hy_request_t rest = *request;

    if (hy_node_rank(request->pe) == hy_node.rank) {
        hy_shm_serve(request);
        return;
    }
    while (rest.bytes > sizeof((mailbox_t *)NULL)->data) {
        hy_request_t piece = rest;

        piece.bytes = sizeof((mailbox_t *)NULL)->data;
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
    mailboxes = location;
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
    post(call, own_mailbox(), CLOSED);
    hy_thread_join(call, server);
    serving = false;
}
