#include "boot/ring.h"

#include "boot/placement.h"
#include "util/error.h"
#include "util/wait.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 8, RETRY_NS = 1000000, MOST_RETRIES = 10000 };

typedef struct {
    struct sockaddr_un name;
    socklen_t length;
    pid_t pid;
} address_t;

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} control_t;

typedef struct {
    int to_next, from_previous;
} ring_t;

static ring_t launchers_ring = {-1, -1}, given_ring = {-1, -1}, *ring;

static int rank_behind(int steps)
{
    return (hy_host.rank + hy_host.size - steps) % hy_host.size;
}

static int pe_behind(int steps)
{
    return hy_host.pes[rank_behind(steps)];
}

static int open_socket(const char *call)
{
    return (int)hy_check_system(call, "open a socket",
                                socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
}

static void close_descriptor(const char *call, int fd)
{
    if (fd >= 0)
        hy_check_system(call, "close a descriptor", close(fd));
}

/* The kernel picks a name in the abstract namespace, so there is no file to leave behind. */
static int listen_anywhere(const char *call, address_t *address)
{
    const int listener = open_socket(call);
    struct sockaddr *name = (struct sockaddr *)&address->name;

    memset(address, 0, sizeof *address);
    address->name.sun_family = AF_UNIX;
    address->length = sizeof address->name;
    address->pid = getpid();
    hy_check_system(call, "bind a socket", bind(listener, name, sizeof(sa_family_t)));
    hy_check_system(call, "listen on a socket", listen(listener, BACKLOG));
    hy_check_system(call, "name a socket", getsockname(listener, name, &address->length));
    return listener;
}

/* Anyone can reach an abstract socket. A peer in another PID namespace shows as process 0. */
static bool leads_to(const char *call, int connection, const address_t *expected)
{
    struct ucred peer;
    socklen_t length = sizeof peer;

    hy_check_system(call, "identify a socket's peer",
                    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length));
    return peer.uid == geteuid() && (peer.pid == expected->pid || peer.pid == 0);
}

static address_t address_of(const char *call, const hy_boot_t *boot, int pe)
{
    address_t *found = boot->lookup(call, pe, sizeof *found);
    const address_t address = *found;

    free(found);
    return address;
}

void hy_ring_connect(const char *call, const hy_boot_t *boot)
{
    address_t mine;

    ring = boot->is_given ? &given_ring : &launchers_ring;
    close_descriptor(call, given_ring.to_next);
    close_descriptor(call, given_ring.from_previous);
    given_ring = (ring_t){-1, -1};
    if (boot->npes == 1 || ring->to_next >= 0)
        return;

    const int listener = listen_anywhere(call, &mine);
    boot->publish(call, &mine, sizeof mine);

    address_t next = address_of(call, boot, pe_behind(-1));
    const address_t previous = address_of(call, boot, pe_behind(1));
    ring->to_next = open_socket(call);
    hy_check_system(call, "connect to the next PE (a host's PEs must share a network namespace)",
                    TEMP_FAILURE_RETRY(connect(ring->to_next, (struct sockaddr *)&next.name,
                                               (socklen_t)hy_min(next.length, sizeof next.name))));
    if (!leads_to(call, ring->to_next, &next))
        hy_fatal(call,
                 "the socket of PE %d belongs to another user or process; run all PEs as one user",
                 pe_behind(-1));
    do {
        close_descriptor(call, ring->from_previous);
        ring->from_previous =
            (int)hy_check_system(call, "accept the previous PE",
                                 TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC)));
    } while (!leads_to(call, ring->from_previous, &previous));
    close_descriptor(call, listener);
}

static _Noreturn void neighbour_left(const char *call, int pe)
{
    hy_fatal(call, "PE %d has left the job; look for its own message or exit status", pe);
}

static void send_on(const char *call, const void *data, size_t bytes, int fd)
{
    control_t control = {.header = {.cmsg_len = CMSG_LEN(sizeof fd),
                                    .cmsg_level = SOL_SOCKET,
                                    .cmsg_type = SCM_RIGHTS}};
    struct iovec part = {(void *)data, bytes};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    long sent;

    if (fd >= 0) {
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    /* A user may have only so many descriptors in flight; the ring drains them. */
    for (int retry = 0;
         (sent = TEMP_FAILURE_RETRY(sendmsg(ring->to_next, &message, MSG_NOSIGNAL))) < 0 &&
         errno == ETOOMANYREFS && retry < MOST_RETRIES;
         retry++)
        hy_sleep(RETRY_NS);
    if (sent < 0 && (errno == EPIPE || errno == ECONNRESET))
        neighbour_left(call, pe_behind(-1));
    hy_check_system(call, "send to the next PE", sent);
}

/* Returns the descriptor that came with the data, or -1. */
static int receive_next(const char *call, void *data, size_t bytes)
{
    control_t control;
    struct iovec part = {data, bytes};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const long received =
        TEMP_FAILURE_RETRY(recvmsg(ring->from_previous, &message, MSG_CMSG_CLOEXEC));
    int fd = -1;

    if (received == 0 || (received < 0 && errno == ECONNRESET))
        neighbour_left(call, pe_behind(1));
    hy_check_system(call, "receive from the previous PE", received);
    if (message.msg_flags & MSG_CTRUNC)
        hy_fatal(call, "cannot receive a descriptor; raise the limit on open files (ulimit -n)");
    if ((size_t)received != bytes || (message.msg_flags & MSG_TRUNC))
        hy_fatal(call, "PE %d runs another release of Halyard; use one for the whole job",
                 pe_behind(1));
    if (CMSG_FIRSTHDR(&message))
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

void hy_ring_allgather(const char *call, const void *mine, void *all, size_t bytes)
{
    char *rows = all;

    memcpy(rows + (size_t)hy_host.rank * bytes, mine, bytes);
    for (int step = 1; step < hy_host.size; step++) {
        send_on(call, rows + (size_t)rank_behind(step - 1) * bytes, bytes, -1);
        close_descriptor(call, receive_next(call, rows + (size_t)rank_behind(step) * bytes, bytes));
    }
}

void hy_ring_share(const char *call, int fd, hy_ring_receiver_t *receive, void *context)
{
    char filler = 0; /* An empty message would read as a closed socket. */

    for (int step = 0; step < hy_host.size; step++) {
        if (step > 0)
            fd = receive_next(call, &filler, 1);
        if (step < hy_host.size - 1)
            send_on(call, &filler, 1, fd);
        receive(call, pe_behind(step), fd, context);
        if (step > 0)
            close_descriptor(call, fd);
    }
}
