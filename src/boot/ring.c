#include "boot/ring.h"

#include "boot/placement.h"
#include "diag/abort.h"
#include "diag/wait.h"
#include "util/descriptors.h"
#include "util/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { RETRY_NS = 1000000, MOST_RETRIES = 10000 };

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(HY_MOST_SHARED_AT_ONCE * sizeof(int))];
} control_t;

static hy_ring_t launchers_ring = {.to_next = -1, .from_previous = -1},
                 attr_ring = {.to_next = -1, .from_previous = -1}, *hosts_ring;

static int rank_behind(const hy_ring_t *ring, int steps)
{
    return (ring->rank + ring->size - steps) % ring->size;
}

static int pe_behind(const hy_ring_t *ring, int steps)
{
    return ring->pes[rank_behind(ring, steps)];
}

static int open_socket(const char *call)
{
    hy_reserve_standard_descriptors();
    return (int)hy_check_system(call, "open a socket",
                                socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
}

static void close_descriptor(const char *call, int fd)
{
    if (fd >= 0)
        hy_check_system(call, "close a descriptor", close(fd));
}

/* The kernel picks a name in the abstract namespace, so there is no file to leave behind. */
int hy_ring_listen(const char *call, hy_ring_address_t *address)
{
    const int listener = open_socket(call);
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t length = sizeof name;

    hy_check_system(call, "bind a socket",
                    bind(listener, (struct sockaddr *)&name, sizeof name.sun_family));
    hy_check_system(call, "listen on a socket", listen(listener, SOMAXCONN));
    hy_check_system(call, "name a socket",
                    getsockname(listener, (struct sockaddr *)&name, &length));
    *address =
        (hy_ring_address_t){.length = (uint8_t)(length - sizeof name.sun_family), .pid = getpid()};
    memcpy(address->name, name.sun_path, sizeof address->name);
    return listener;
}

static int connect_to(int connection, const hy_ring_address_t *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const size_t length = sizeof name.sun_family + hy_min(address->length, sizeof address->name);

    memcpy(name.sun_path, address->name, sizeof address->name);
    return (int)TEMP_FAILURE_RETRY(
        connect(connection, (struct sockaddr *)&name, (socklen_t)length));
}

/* Anyone can reach an abstract socket. A peer in another PID namespace shows as process 0. */
static bool is_expected_peer(const char *call, int connection, const hy_ring_address_t *expected)
{
    struct ucred peer;
    socklen_t length = sizeof peer;

    hy_check_system(call, "identify a socket's peer",
                    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length));
    return peer.uid == geteuid() && (peer.pid == expected->pid || peer.pid == 0);
}

void hy_ring_join(const char *call, hy_ring_t *ring, int listener, const hy_ring_address_t *next,
                  const hy_ring_address_t *previous)
{
    ring->to_next = open_socket(call);
    if (connect_to(ring->to_next, next) < 0) {
        const int error = errno;

        hy_abort_await_cause();
        hy_fatal(call,
                 "cannot connect to PE %d: %s; look for its own message, and keep a host's PEs in "
                 "one network namespace",
                 pe_behind(ring, -1), strerror(error));
    }
    if (!is_expected_peer(call, ring->to_next, next))
        hy_fatal(call,
                 "the socket of PE %d belongs to another user or process; run all PEs as one user",
                 pe_behind(ring, -1));
    ring->from_previous = -1;
    do {
        close_descriptor(call, ring->from_previous);
        ring->from_previous =
            (int)hy_check_system(call, "accept the previous PE",
                                 TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC)));
    } while (!is_expected_peer(call, ring->from_previous, previous));
    close_descriptor(call, listener);
}

void hy_ring_leave(const char *call, hy_ring_t *ring)
{
    close_descriptor(call, ring->to_next);
    close_descriptor(call, ring->from_previous);
    ring->to_next = ring->from_previous = -1;
}

void hy_ring_connect(const char *call, const hy_boot_t *boot)
{
    hy_ring_t *ring = hosts_ring = boot->is_from_attr ? &attr_ring : &launchers_ring;
    hy_ring_address_t mine;

    hy_ring_leave(call, &attr_ring);
    ring->pes = hy_host.pes;
    ring->size = hy_host.size;
    ring->rank = hy_host.rank;
    if (boot->npes == 1 || ring->to_next >= 0)
        return;

    const int listener = hy_ring_listen(call, &mine);
    boot->publish(call, &mine, sizeof mine);

    hy_ring_address_t *next = boot->lookup(call, pe_behind(ring, -1), sizeof mine);
    hy_ring_address_t *previous = boot->lookup(call, pe_behind(ring, 1), sizeof mine);
    hy_ring_join(call, ring, listener, next, previous);
    free(next);
    free(previous);
}

static _Noreturn void neighbour_left(const char *call, int pe)
{
    hy_abort_await_cause();
    hy_fatal(call, "PE %d has left the job; look for its own message or exit status", pe);
}

static void send_to_next(const char *call, const hy_ring_t *ring, const void *data, size_t bytes,
                         const int *fds, int count)
{
    const size_t fd_bytes = (size_t)count * sizeof *fds;
    control_t control = {.header = {.cmsg_len = CMSG_LEN(fd_bytes),
                                    .cmsg_level = SOL_SOCKET,
                                    .cmsg_type = SCM_RIGHTS}};
    struct iovec vector = {(void *)data, bytes};
    struct msghdr message = {.msg_iov = &vector, .msg_iovlen = 1};
    long sent;

    if (count > 0 && fds[0] >= 0) {
        memcpy(CMSG_DATA(&control.header), fds, fd_bytes);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(fd_bytes);
    }
    /* A user may have only so many descriptors in flight; the ring drains them. */
    for (int retry = 0;
         (sent = TEMP_FAILURE_RETRY(sendmsg(ring->to_next, &message, MSG_NOSIGNAL))) < 0 &&
         errno == ETOOMANYREFS && retry < MOST_RETRIES;
         retry++)
        hy_sleep(RETRY_NS);
    if (sent < 0 && (errno == EPIPE || errno == ECONNRESET))
        neighbour_left(call, pe_behind(ring, -1));
    hy_check_system(call, "send to the next PE", sent);
}

/* Fills `fds` with the descriptors that came with the data, and the rest of it with -1. */
static void receive_from_previous(const char *call, const hy_ring_t *ring, void *data, size_t bytes,
                                  int fds[HY_MOST_SHARED_AT_ONCE])
{
    control_t control;
    struct iovec vector = {data, bytes};
    struct msghdr message = {.msg_iov = &vector,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const long received =
        TEMP_FAILURE_RETRY(recvmsg(ring->from_previous, &message, MSG_CMSG_CLOEXEC));

    if (received == 0 || (received < 0 && errno == ECONNRESET))
        neighbour_left(call, pe_behind(ring, 1));
    hy_check_system(call, "receive from the previous PE", received);
    if (message.msg_flags & MSG_CTRUNC)
        hy_fatal(call, "cannot receive a descriptor; raise the limit on open files (ulimit -n)");
    if ((size_t)received != bytes || (message.msg_flags & MSG_TRUNC))
        hy_fatal(call, "PE %d runs another release of Halyard; use one for the whole job",
                 pe_behind(ring, 1));
    for (int i = 0; i < HY_MOST_SHARED_AT_ONCE; i++)
        fds[i] = -1;
    if (CMSG_FIRSTHDR(&message))
        memcpy(fds, CMSG_DATA(&control.header),
               hy_min(control.header.cmsg_len - CMSG_LEN(0), HY_MOST_SHARED_AT_ONCE * sizeof *fds));
}

static void close_received(const char *call, const int fds[HY_MOST_SHARED_AT_ONCE])
{
    for (int i = 0; i < HY_MOST_SHARED_AT_ONCE; i++)
        close_descriptor(call, fds[i]);
}

void hy_ring_allgather(const char *call, const void *mine, void *all, size_t bytes)
{
    const hy_ring_t *ring = hosts_ring;
    char *blocks = all;

    memcpy(blocks + (size_t)ring->rank * bytes, mine, bytes);
    for (int step = 1; step < ring->size; step++) {
        int fds[HY_MOST_SHARED_AT_ONCE];

        send_to_next(call, ring, blocks + (size_t)rank_behind(ring, step - 1) * bytes, bytes, NULL,
                     0);
        receive_from_previous(call, ring, blocks + (size_t)rank_behind(ring, step) * bytes, bytes,
                              fds);
        close_received(call, fds);
    }
}

static void share(const char *call, const hy_ring_t *ring, const int *own, int count,
                  hy_ring_receiver_t *receive, void *const *contexts)
{
    char filler = 0; /* An empty message would read as a closed socket. */
    int received[HY_MOST_SHARED_AT_ONCE];

    hy_reserve_standard_descriptors();
    for (int step = 0; step < ring->size; step++) {
        const int *fds = step > 0 ? received : own;

        if (step > 0)
            receive_from_previous(call, ring, &filler, 1, received);
        if (step < ring->size - 1)
            send_to_next(call, ring, &filler, 1, fds, count);
        for (int i = 0; i < count; i++)
            receive(call, pe_behind(ring, step), fds[i], contexts[i]);
        if (step > 0)
            close_received(call, received);
    }
}

void hy_ring_share_in(const char *call, const hy_ring_t *ring, int fd, hy_ring_receiver_t *receive,
                      void *context)
{
    share(call, ring, &fd, 1, receive, &context);
}

void hy_ring_share(const char *call, int fd, hy_ring_receiver_t *receive, void *context)
{
    hy_ring_share_in(call, hosts_ring, fd, receive, context);
}

void hy_ring_share_several(const char *call, const int *fds, int count, hy_ring_receiver_t *receive,
                           void *const *contexts)
{
    share(call, hosts_ring, fds, count, receive, contexts);
}
