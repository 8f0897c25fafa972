/*
 * A start from a unique ID: what the ID holds, and what passes between its server and the PEs.
 *
 * The server greets each caller with the ID's name. A PE that gets the right name answers with a
 * hello, which has the token, so no other service on that port ever sees it. Once all have joined,
 * each gets a reply. An allgather is then a size and a block from each PE, and a reply with all
 * blocks. A reply starts with the length of an error's text, which is 0 if there is none.
 */
#ifndef HY_BOOT_ID_WIRE_H
#define HY_BOOT_ID_WIRE_H

#include "util/error.h"

#include <netinet/in.h>
#include <shmemx.h>

enum { HY_ID_MOST_IPV4 = 20, HY_ID_MOST_IPV6 = 5 };
enum { HY_ID_MOST_PES = 1 << 20, HY_ID_LARGEST_BLOCK = 1 << 20 };

typedef struct {
    uint32_t version; /* A constant, which NVSHMEM's programs keep there and may not pass on. */
    uint32_t check;   /* A hash of the rest, and of the protocol's version. */
    uint64_t name, token[2];
    uint64_t timeout; /* The server's, in seconds. With 0 it waits for ever. */
    uint32_t is_ipv6;
    uint16_t count, port; /* The port is in network order. */
    union {
        struct in_addr ipv4[HY_ID_MOST_IPV4];
        struct in6_addr ipv6[HY_ID_MOST_IPV6];
    };
} hy_id_t;

_Static_assert(sizeof(hy_id_t) == sizeof(shmemx_unique_id_t), "an ID must have no padding");

void hy_id_encode(hy_id_t *id, shmemx_unique_id_t *bytes);
bool hy_id_decode(const shmemx_unique_id_t *bytes, hy_id_t *id, hy_reason_t *why);

typedef union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} hy_id_address_t;

/* Returns the length of the ID's address of this index. */
socklen_t hy_id_address(const hy_id_t *id, int index, hy_id_address_t *address);

typedef struct {
    uint64_t token[2];
    uint32_t pe, npes;
    char host[64];
} hy_id_hello_t;

/* Returns whether a hello has the ID's token, and numbers in range. It makes `host` printable. */
bool hy_id_accept_hello(const hy_id_t *id, hy_id_hello_t *hello);

/* When a wait of the ID's time-out and so many seconds more would end, if it began now. */
uint64_t hy_id_deadline(const hy_id_t *id, unsigned extra_seconds);

/* Returns poll's time-out for a deadline. */
int hy_id_milliseconds_until(uint64_t deadline);

/* These move all the bytes, or else fail and set errno. The socket must not block. */
bool hy_id_send(int connection, const void *data, size_t bytes, uint64_t deadline);
bool hy_id_receive(int connection, void *data, size_t bytes, uint64_t deadline);

/* Returns a TCP socket of the ID's family that does not block, or -1. */
int hy_id_socket(const hy_id_t *id);

/* Ends a connection or a listener, even one that a forked child has too. -1 is ignored. */
void hy_id_close(int connection);

#endif
