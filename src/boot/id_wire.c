#include "boot/id_wire.h"

#include "util/clock.h"
#include "util/descriptors.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { PROTOCOL_VERSION = 1, ID_VERSION = (1 << 16) + sizeof(hy_id_t) };

static uint32_t check_of(const hy_id_t *id)
{
    uint64_t words[sizeof *id / sizeof(uint64_t)], check = PROTOCOL_VERSION;

    memcpy(words, id, sizeof words);
    for (size_t i = 1; i < HY_COUNT(words); i++)
        check = hy_mix(check, words[i]);
    return (uint32_t)(check >> 32);
}

void hy_id_encode(hy_id_t *id, shmemx_unique_id_t *bytes)
{
    id->version = ID_VERSION;
    id->check = check_of(id);
    memcpy(bytes, id, sizeof *id);
}

bool hy_id_decode(const shmemx_unique_id_t *bytes, hy_id_t *id, hy_reason_t *why)
{
    memcpy(id, bytes, sizeof *id);
    return (id->version == ID_VERSION && id->check == check_of(id) && id->count > 0 &&
            id->count <= (id->is_ipv6 ? HY_ID_MOST_IPV6 : HY_ID_MOST_IPV4)) ||
           hy_fail(why,
                   "id is not one that this Halyard's shmemx_get_unique_id has made; copy all %zu "
                   "bytes of it, which are no string",
                   sizeof *bytes);
}

socklen_t hy_id_address(const hy_id_t *id, int index, hy_id_address_t *address)
{
    if (id->is_ipv6) {
        address->ipv6 = (struct sockaddr_in6){
            .sin6_family = AF_INET6, .sin6_port = id->port, .sin6_addr = id->ipv6[index]};
        return sizeof address->ipv6;
    }
    address->ipv4 = (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = id->port, .sin_addr = id->ipv4[index]};
    return sizeof address->ipv4;
}

/* The comparison takes the same time wherever the tokens differ. */
bool hy_id_accept_hello(const hy_id_t *id, hy_id_hello_t *hello)
{
    const uint64_t difference = (hello->token[0] ^ id->token[0]) | (hello->token[1] ^ id->token[1]);

    hello->host[sizeof hello->host - 1] = '\0';
    for (char *letter = hello->host; *letter; letter++)
        *letter = isprint((unsigned char)*letter) ? *letter : '?';
    return difference == 0 && hello->pe < hello->npes && hello->npes <= HY_ID_MOST_PES;
}

uint64_t hy_id_deadline(const hy_id_t *id, unsigned extra_seconds)
{
    const size_t seconds = hy_saturating_add(id->timeout, extra_seconds);

    return id->timeout == 0
               ? UINT64_MAX
               : hy_saturating_add(hy_nanoseconds(), hy_saturating_multiply(seconds, HY_SECOND));
}

int hy_id_milliseconds_until(uint64_t deadline)
{
    return (int)hy_min(hy_saturating_subtract(deadline, hy_nanoseconds()) / HY_MILLISECOND + 1,
                       INT_MAX);
}

static bool transfer(int connection, char *data, size_t bytes, short event, uint64_t deadline)
{
    while (bytes > 0) {
        const ssize_t moved = event == POLLOUT ? send(connection, data, bytes, MSG_NOSIGNAL)
                                               : recv(connection, data, bytes, 0);

        if (moved > 0) {
            data += moved;
            bytes -= (size_t)moved;
            continue;
        }
        if (moved == 0)
            errno = ECONNRESET;
        else if (errno == EAGAIN && hy_nanoseconds() >= deadline)
            errno = ETIMEDOUT;
        if (errno != EAGAIN && errno != EINTR)
            return false;
        if (poll(&(struct pollfd){connection, event, 0}, 1, hy_id_milliseconds_until(deadline)) <
                0 &&
            errno != EINTR)
            return false;
    }
    return true;
}

bool hy_id_send(int connection, const void *data, size_t bytes, uint64_t deadline)
{
    return transfer(connection, (char *)data, bytes, POLLOUT, deadline);
}

bool hy_id_receive(int connection, void *data, size_t bytes, uint64_t deadline)
{
    return transfer(connection, data, bytes, POLLIN, deadline);
}

/* A listener's connections inherit the option, without which a block would wait for its size's ack.
 */
int hy_id_socket(const hy_id_t *id)
{
    hy_reserve_standard_descriptors();

    const int connection =
        socket(id->is_ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0 ||
        setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0)
        return connection;
    hy_id_close(connection);
    return -1;
}

void hy_id_close(int connection)
{
    const int error = errno;

    if (connection < 0)
        return;
    (void)shutdown(connection, SHUT_RDWR); /* It fails only if the connection has ended. */
    (void)close(connection);               /* Linux frees the descriptor in any case. */
    errno = error;
}
