#include "boot/id_client.h"

#include "util/clock.h"
#include "util/system.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

/* The server's message, which can name the cause, comes before the client's own time-out. */
enum { GRACE_SECONDS = 5 };

/* An address may lead nowhere from this host, so the next is tried after this time. */
#define NEXT_ADDRESS_NS (100 * HY_MILLISECOND)
#define CALL_AGAIN_NS (20 * HY_MILLISECOND)

/* The connections to the ID's addresses that have been begun. One that has failed is -1. */
typedef struct {
    struct pollfd events[HY_ID_MOST_IPV4];
    int begun, open;
    int error;
} attempts_t;

static void end_attempt(attempts_t *attempts, int index, int error)
{
    /* A refusal is the best clue, since it comes from a host that was reached. */
    if (attempts->error != ECONNREFUSED)
        attempts->error = error;
    hy_id_close(attempts->events[index].fd);
    attempts->events[index].fd = -1;
    attempts->open--;
}

static void begin_attempt(const hy_id_t *id, attempts_t *attempts)
{
    const int index = attempts->begun++, connection = hy_id_socket(id);
    hy_id_address_t address;
    const socklen_t length = hy_id_address(id, index, &address);

    attempts->events[index] = (struct pollfd){connection, POLLIN, 0};
    attempts->open++;
    if (connection < 0 || (connect(connection, &address.any, length) != 0 && errno != EINPROGRESS))
        end_attempt(attempts, index, errno);
}

/* Returns the first connection that greets with the ID's name, or -1. */
static int take_greeted(const hy_id_t *id, attempts_t *attempts)
{
    for (int i = 0; i < attempts->begun; i++) {
        const int connection = attempts->events[i].fd;
        uint64_t name = 0;

        if (connection < 0 || !attempts->events[i].revents)
            continue;
        if (!hy_id_receive(connection, &name, sizeof name, hy_nanoseconds() + HY_SECOND)) {
            end_attempt(attempts, i, errno);
        } else if (name != id->name) {
            end_attempt(attempts, i, EPROTO);
        } else {
            attempts->events[i].fd = -1;
            return connection;
        }
    }
    return -1;
}

static bool explain(const hy_id_t *id, int error, hy_reason_t *why)
{
    char host[INET6_ADDRSTRLEN] = "";

    /* The buffer holds any address. */
    (void)inet_ntop(id->is_ipv6 ? AF_INET6 : AF_INET, id->ipv6, host, sizeof host);
    return hy_fail(
        why, "cannot reach the process that made the ID, at %s%s, port %d: %s; %s", host,
        id->count > 1 ? " or its other addresses" : "", ntohs(id->port), strerror(error),
        error == ECONNREFUSED || error == ECONNRESET || error == EPROTO
            ? "an ID serves one start, so make a new one, and keep that process alive until "
              "all PEs have started"
            : "check the network, ulimit -n, and that process's HALYARD_ID_INTERFACE");
}

static bool connect_to_server(hy_id_client_t *client, uint64_t deadline, hy_reason_t *why)
{
    const hy_id_t *id = &client->id;
    attempts_t attempts = {.error = ETIMEDOUT};

    client->connection = -1;
    while (client->connection < 0 && (attempts.open > 0 || attempts.begun < id->count)) {
        if (hy_nanoseconds() >= deadline) {
            attempts.error = ETIMEDOUT;
            break;
        }
        if (attempts.begun < id->count)
            begin_attempt(id, &attempts);

        const uint64_t wake =
            attempts.begun < id->count ? hy_nanoseconds() + NEXT_ADDRESS_NS : deadline;
        if (attempts.open > 0 &&
            poll(attempts.events, (nfds_t)attempts.begun, hy_id_milliseconds_until(wake)) > 0)
            client->connection = take_greeted(id, &attempts);
    }
    for (int i = 0; i < attempts.begun; i++)
        hy_id_close(attempts.events[i].fd);
    return client->connection >= 0 || explain(id, attempts.error, why);
}

/* On failure errno is 0 if the server has said why. */
static bool receive_reply(const hy_id_client_t *client, void *data, size_t bytes, hy_reason_t *why)
{
    const uint64_t deadline = hy_id_deadline(&client->id, GRACE_SECONDS);
    uint64_t length = 0;

    if (!hy_id_receive(client->connection, &length, sizeof length, deadline))
        return false;
    if (length == 0)
        return hy_id_receive(client->connection, data, bytes, deadline);
    length = hy_min(length, sizeof why->text - 1);
    if (!hy_id_receive(client->connection, why->text, length, deadline))
        return false;
    why->text[length] = '\0';
    errno = 0;
    return false;
}

/* A server with too many callers drops some. If a send fails, the receive finds out why. */
bool hy_id_client_join(hy_id_client_t *client, hy_reason_t *why)
{
    const uint64_t deadline = hy_id_deadline(&client->id, 0);
    hy_id_hello_t hello = {.token = {client->id.token[0], client->id.token[1]},
                           .pe = (uint32_t)client->pe,
                           .npes = (uint32_t)client->npes};

    snprintf(hello.host, sizeof hello.host, "%.63s", hy_host_name().text);
    while (connect_to_server(client, deadline, why)) {
        (void)hy_id_send(client->connection, &hello, sizeof hello, deadline);
        if (receive_reply(client, NULL, 0, why))
            return true;
        if (errno == 0)
            return false;
        if (errno == ETIMEDOUT)
            return explain(&client->id, errno, why);
        hy_id_close(client->connection);
        hy_sleep(CALL_AGAIN_NS);
    }
    return false;
}

int hy_id_client_allgather(const void *mine, void *all, size_t bytes, void *context)
{
    const hy_id_client_t *client = context;
    const uint64_t deadline = hy_id_deadline(&client->id, GRACE_SECONDS), size = bytes;
    hy_reason_t why;

    (void)(hy_id_send(client->connection, &size, sizeof size, deadline) &&
           hy_id_send(client->connection, mine, bytes, deadline));
    if (receive_reply(client, all, (size_t)client->npes * bytes, &why))
        return 0;
    if (errno != 0)
        explain(&client->id, errno, &why);
    hy_fatal(client->call, "%s", why.text);
}
