#include "boot/ring.h"

#include "boot/placement.h"
#include "diag/abort.h"
#include "diag/wait.h"
#include "util/descriptors.h"
#include "util/error.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { RETRY_NS = 1000000, MOST_RETRIES = 10000, LONGEST_MESSAGE = 65536 };

/* A message has the descriptors of one PE for every so many in the ring, up to a limit. */
enum { PES_FOR_EACH_IN_A_MESSAGE = 16, MOST_PES_IN_A_MESSAGE = 16 };
enum { MOST_FDS = MOST_PES_IN_A_MESSAGE * HY_MOST_SHARED_AT_ONCE };

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(MOST_FDS * sizeof(int))];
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

bool hy_ring_has_lost_previous(int *pe)
{
    *pe = pe_behind(hosts_ring, 1);
    return poll(&(struct pollfd){hosts_ring->from_previous, POLLRDHUP, 0}, 1, 0) > 0;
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

    if (count > 0) {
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

/* Fills `fds` with the descriptors that came with the data, and returns their number. */
static int receive_from_previous(const char *call, const hy_ring_t *ring, void *data, size_t bytes,
                                 int fds[MOST_FDS])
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
    if (!CMSG_FIRSTHDR(&message))
        return 0;

    const size_t count = hy_min((control.header.cmsg_len - CMSG_LEN(0)) / sizeof *fds, MOST_FDS);
    memcpy(fds, CMSG_DATA(&control.header), count * sizeof *fds);
    return (int)count;
}

static void close_received(const char *call, const int *fds, int count)
{
    for (int i = 0; i < count; i++)
        close_descriptor(call, fds[i]);
}

/* A socket's buffer bounds the length of a message. */
static void pass_bytes(const char *call, const hy_ring_t *ring, bool sends, char *data,
                       size_t bytes)
{
    for (size_t at = 0; at < bytes; at += LONGEST_MESSAGE) {
        const size_t piece = hy_min(bytes - at, LONGEST_MESSAGE);
        int fds[MOST_FDS];

        if (sends)
            send_to_next(call, ring, data + at, piece, NULL, 0);
        else
            close_received(call, fds, receive_from_previous(call, ring, data + at, piece, fds));
    }
}

/* One lap gathers the blocks and a second spreads them, so each PE is woken only twice. */
void hy_ring_allgather(const char *call, const void *mine, void *all, size_t bytes)
{
    const hy_ring_t *ring = hosts_ring;
    const size_t before = (size_t)ring->rank * bytes, total = (size_t)ring->size * bytes;
    char *blocks = all;

    pass_bytes(call, ring, false, blocks, before);
    memcpy(blocks + before, mine, bytes);
    if (ring->rank < ring->size - 1) {
        pass_bytes(call, ring, true, blocks, before + bytes);
        pass_bytes(call, ring, false, blocks + before + bytes, total - before - bytes);
    }

    /* The next PE lacks the blocks after its own. */
    const size_t known = (size_t)((ring->rank + 1) % ring->size + 1) * bytes;
    pass_bytes(call, ring, true, blocks + known, total - known);
}

/* The descriptors of consecutive ranks. Bit i of `present` is set if the i-th rank has any. */
typedef struct {
    int first_rank, ranks;
    unsigned present;
} batch_t;

/* The next PE's own descriptors have then been round the ring. They can only be the first. */
static void forward(const char *call, const hy_ring_t *ring, batch_t batch, const int *fds,
                    int count)
{
    if (batch.first_rank == rank_behind(ring, -1)) {
        fds += batch.present & 1 ? count : 0;
        batch = (batch_t){batch.first_rank + 1, batch.ranks - 1, batch.present >> 1};
    }
    if (batch.ranks > 0)
        send_to_next(call, ring, &batch, sizeof batch, fds,
                     count * __builtin_popcount(batch.present));
}

/*
 * Each message wakes its receiver, so in a large ring the descriptors travel in batches. The first
 * rank of a batch starts it, and each of the others adds its own as the batch passes.
 */
static void share(const char *call, const hy_ring_t *ring, const int *own, int count,
                  hy_ring_receiver_t *receive, void *const *contexts)
{
    const int batch_size = (int)hy_min(hy_max((size_t)ring->size / PES_FOR_EACH_IN_A_MESSAGE, 1),
                                       MOST_PES_IN_A_MESSAGE);
    const unsigned has_own = own[0] >= 0;

    hy_reserve_standard_descriptors();
    if (ring->rank % batch_size == 0)
        forward(call, ring, (batch_t){ring->rank, 1, has_own}, own, count);
    for (int i = 0; i < count; i++)
        receive(call, ring->pes[ring->rank], own[i], contexts[i]);
    for (int seen = 1; seen < ring->size;) {
        int fds[MOST_FDS + HY_MOST_SHARED_AT_ONCE];
        batch_t batch;
        const int received = receive_from_previous(call, ring, &batch, sizeof batch, fds);
        const bool joins = seen == 1 && ring->rank % batch_size != 0;

        memcpy(fds + received, own, (size_t)count * sizeof *own);
        forward(call, ring,
                joins ? (batch_t){batch.first_rank, batch.ranks + 1,
                                  batch.present | has_own << batch.ranks}
                      : batch,
                fds, count);
        for (int member = 0, next = 0; member < batch.ranks; member++)
            for (int i = 0; i < count; i++)
                receive(call, ring->pes[batch.first_rank + member],
                        batch.present >> member & 1 ? fds[next++] : -1, contexts[i]);
        close_received(call, fds, received);
        seen += batch.ranks;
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
