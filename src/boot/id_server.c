#include "boot/id_server.h"

#include "boot/id_addresses.h"
#include "util/clock.h"
#include "util/descriptors.h"
#include "util/pe_list.h"
#include "util/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define CALL "the server of a unique ID"

/*
 * A caller that has not said hello is dropped after this time, or when it is the oldest of too
 * many. A PE that is dropped calls again, so neither junk nor slow callers can stop a start.
 */
#define HELLO_NS (5 * HY_SECOND)
enum { MOST_CALLERS = 64 };

typedef struct {
    int connection;
    uint64_t deadline;
    size_t received;
    hy_id_hello_t hello;
} caller_t;

typedef struct {
    hy_id_t id;
    int listener;
    caller_t callers[MOST_CALLERS]; /* The oldest is first. */
    int ncallers;

    caller_t *members; /* By PE, once the first has joined. One that has not has no `received`. */
    uint32_t npes, joined, first;
    uint64_t deadline; /* For all to join. */
    hy_reason_t why;   /* It is empty while the start can succeed. */
} server_t;

static bool has_failed(const server_t *server)
{
    return server->why.text[0] != '\0';
}

/* A PE that does not take the error has ended, or will say itself that there was no answer. */
static void send_error(const server_t *server, int connection)
{
    const uint64_t length = strlen(server->why.text);

    (void)(hy_id_send(connection, &length, sizeof length, 0) &&
           hy_id_send(connection, server->why.text, length, 0));
}

static void remove_caller(server_t *server, int index, bool closes)
{
    if (closes)
        hy_id_close(server->callers[index].connection);
    memmove(&server->callers[index], &server->callers[index + 1],
            (size_t)(--server->ncallers - index) * sizeof(caller_t));
}

/* Returns whether the caller, who has the token, is now a member. If not, the start has failed. */
static bool admit(server_t *server, const caller_t *caller)
{
    const hy_id_hello_t *hello = &caller->hello;

    if (!server->members) {
        server->members = hy_allocate(CALL, hello->npes, sizeof(caller_t));
        server->npes = hello->npes;
        server->first = hello->pe;
        server->deadline = hy_id_deadline(&server->id, 0);
    }
    if (hello->npes != server->npes)
        return hy_fail(&server->why,
                       "PE %" PRIu32 " on %s has npes %" PRIu32 ", but PE %" PRIu32
                       " on %s has %" PRIu32 "; pass the same number on all PEs",
                       server->first, server->members[server->first].hello.host, server->npes,
                       hello->pe, hello->host, hello->npes);
    if (server->members[hello->pe].received > 0)
        return hy_fail(&server->why,
                       "two processes, on %s and on %s, are PE %" PRIu32
                       "; give each a number of its own",
                       server->members[hello->pe].hello.host, hello->host, hello->pe);
    server->members[hello->pe] = *caller;
    server->joined++;
    return true;
}

static void read_hello(server_t *server, int index)
{
    caller_t *caller = &server->callers[index];
    const ssize_t bytes = recv(caller->connection, (char *)&caller->hello + caller->received,
                               sizeof caller->hello - caller->received, 0);

    if (bytes < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (bytes > 0 && (caller->received += (size_t)bytes) < sizeof caller->hello)
        return;

    const bool is_pe = bytes > 0 && hy_id_accept_hello(&server->id, &caller->hello);
    const bool is_member = is_pe && admit(server, caller);
    if (is_pe && !is_member)
        send_error(server, caller->connection);
    remove_caller(server, index, !is_member);
}

/* Most errors of accept are those of one connection, which has gone. */
static void accept_caller(server_t *server)
{
    hy_reserve_standard_descriptors();

    const int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    const bool lacks_descriptors = connection < 0 && (errno == EMFILE || errno == ENFILE);

    if (lacks_descriptors && server->ncallers == 0)
        hy_fail(&server->why,
                "the process that made the ID has run out of descriptors after %" PRIu32
                " PEs; raise its limit on open files (ulimit -n)",
                server->joined);
    else if (lacks_descriptors || (connection >= 0 && server->ncallers == MOST_CALLERS))
        remove_caller(server, 0, true);
    if (connection < 0)
        return;
    if (hy_id_send(connection, &server->id.name, sizeof server->id.name, 0))
        server->callers[server->ncallers++] =
            (caller_t){.connection = connection, .deadline = hy_nanoseconds() + HELLO_NS};
    else
        hy_id_close(connection);
}

static void name_missing(server_t *server)
{
    int *missing = hy_allocate(CALL, server->npes, sizeof *missing), count = 0;
    char list[200];

    for (uint32_t pe = 0; pe < server->npes; pe++)
        if (server->members[pe].received == 0)
            missing[count++] = (int)pe;
    hy_format_pes(list, sizeof list, missing, count);
    hy_fail(&server->why,
            "%s of %" PRIu32 " did not join; check that all have started and can reach the host "
            "that made the ID, or raise HALYARD_NETWORK_TIMEOUT there from %" PRIu64 " seconds",
            list, server->npes, server->id.timeout);
    free(missing);
}

static void serve_callers(server_t *server)
{
    struct pollfd events[MOST_CALLERS + 1];
    const int count = server->ncallers;
    const uint64_t wake =
        hy_min(server->deadline, count > 0 ? server->callers[0].deadline : UINT64_MAX);

    for (int i = 0; i <= count; i++)
        events[i] = (struct pollfd){i < count ? server->callers[i].connection : server->listener,
                                    POLLIN, 0};
    if (poll(events, (nfds_t)count + 1, hy_id_milliseconds_until(wake)) < 0 && errno != EINTR)
        hy_fail(&server->why,
                "the process that made the ID cannot wait for PEs: %s; check its ulimit -n",
                strerror(errno));

    /* Removing a caller moves the later ones. */
    for (int i = count - 1; i >= 0; i--)
        if (events[i].revents)
            read_hello(server, i);
    while (server->ncallers > 0 && hy_nanoseconds() >= server->callers[0].deadline)
        remove_caller(server, 0, true);
    if (server->members && server->joined == server->npes)
        return;
    if (events[count].revents)
        accept_caller(server);
    if (!has_failed(server) && server->members && hy_nanoseconds() >= server->deadline)
        name_missing(server);
}

static bool lose(server_t *server, uint32_t pe)
{
    return hy_fail(
        &server->why,
        "PE %" PRIu32 " on %s %s during the start; look for its own message or exit status", pe,
        server->members[pe].hello.host, errno == ETIMEDOUT ? "stopped answering" : "left");
}

static bool reply_to_all(server_t *server, const void *data, size_t bytes)
{
    const uint64_t no_error = 0;

    for (uint32_t pe = 0; pe < server->npes; pe++) {
        const int connection = server->members[pe].connection;
        const uint64_t deadline = hy_id_deadline(&server->id, 0);

        if (!hy_id_send(connection, &no_error, sizeof no_error, deadline) ||
            !hy_id_send(connection, data, bytes, deadline))
            return lose(server, pe);
    }
    return true;
}

/* PEs that have started close their connections, so the error of that end reaches nobody. */
static bool serve_allgather(server_t *server)
{
    const uint64_t deadline = hy_id_deadline(&server->id, 0);
    uint64_t first_bytes = 0;
    char *all = NULL;

    for (uint32_t pe = 0; pe < server->npes && !has_failed(server); pe++) {
        const int connection = server->members[pe].connection;
        uint64_t bytes = 0;

        if (!hy_id_receive(connection, &bytes, sizeof bytes, deadline)) {
            lose(server, pe);
        } else if (bytes > HY_ID_LARGEST_BLOCK || (pe > 0 && bytes != first_bytes)) {
            hy_fail(&server->why,
                    "PE %" PRIu32 " starts in another way than PE 0; use one release of "
                    "Halyard, with the same settings, on all PEs",
                    pe);
        } else {
            all = all ? all : hy_allocate(CALL, server->npes, hy_max(bytes, 1));
            first_bytes = bytes;
            if (!hy_id_receive(connection, all + pe * bytes, bytes, deadline))
                lose(server, pe);
        }
    }

    const bool goes_on =
        !has_failed(server) && reply_to_all(server, all, server->npes * first_bytes);
    free(all);
    return goes_on;
}

static void *serve(void *argument)
{
    server_t *server = argument;

    while (!has_failed(server) && (!server->members || server->joined < server->npes))
        serve_callers(server);
    hy_id_close(server->listener);
    while (server->ncallers > 0)
        remove_caller(server, 0, true);
    if (!has_failed(server) && reply_to_all(server, NULL, 0))
        while (serve_allgather(server))
            continue;
    for (uint32_t pe = 0; pe < server->npes; pe++) {
        if (server->members[pe].received == 0)
            continue;
        send_error(server, server->members[pe].connection);
        hy_id_close(server->members[pe].connection);
    }
    free(server->members);
    free(server);
    return NULL;
}

static bool listen_for_pes(server_t *server, bool is_on_one_address, hy_reason_t *why)
{
    hy_id_t *id = &server->id;
    hy_id_address_t address;
    socklen_t length =
        hy_id_address(is_on_one_address ? id : &(hy_id_t){.is_ipv6 = id->is_ipv6}, 0, &address);

    server->listener = hy_id_socket(id);
    if (server->listener < 0 || bind(server->listener, &address.any, length) != 0 ||
        listen(server->listener, SOMAXCONN) != 0 ||
        getsockname(server->listener, &address.any, &length) != 0)
        return hy_fail(why,
                       "cannot listen for the PEs: %s; check ulimit -n and HALYARD_ID_INTERFACE",
                       strerror(errno));
    id->port = id->is_ipv6 ? address.ipv6.sin6_port : address.ipv4.sin_port;
    return true;
}

/* Nobody joins this thread, so it does not count among the library's. It frees the server. */
static bool start_thread(const char *call, server_t *server, hy_reason_t *why)
{
    const sigset_t signals = hy_signals_block(call);
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, serve, server);

    hy_signals_restore(call, &signals);
    if (error != 0)
        return hy_fail(why, "cannot start a thread: %s; check ulimit -u", strerror(error));
    (void)pthread_detach(thread); /* Cannot fail for a new thread. */
    return true;
}

bool hy_id_server_start(const char *call, shmemx_unique_id_t *bytes, const char *interface,
                        uint64_t timeout, hy_reason_t *why)
{
    server_t *server = hy_allocate(call, 1, sizeof *server);
    hy_id_t *id = &server->id;

    server->listener = -1;
    server->deadline = UINT64_MAX;
    id->timeout = timeout;
    hy_check_system(call, "get random numbers", getrandom(&id->name, sizeof id->name, 0));
    hy_check_system(call, "get random numbers", getrandom(id->token, sizeof id->token, 0));
    if (hy_id_find_addresses(id, interface, why) &&
        listen_for_pes(server, interface != NULL, why)) {
        hy_id_encode(id, bytes);
        if (start_thread(call, server, why))
            return true;
    }
    hy_id_close(server->listener);
    free(server);
    return false;
}
