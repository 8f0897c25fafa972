#include "graph/kinds.h"

#define COLLECTIVE .is_collective = true, .waits_for_peers = true
#define KIND(kind, name, ...) \
    [HY_VERTEX_##kind] = {.call = "shmemx_graph_" name, .arguments = __VA_ARGS__}

const hy_kind_t hy_kinds[HY_VERTEX_KINDS] = {
    KIND(PARAM, "param", {NULL}),
    KIND(OFFSET, "offset", {"base", "index", "stride"}),
    KIND(JOIN, "join", {NULL}),
    KIND(PUT, "put", {"dest", "source", "bytes", "pe"}),
    KIND(PUT_SIGNAL, "put_signal", {"dest", "source", "bytes", "pe", "sig_addr", "signal"}),
    KIND(GET, "get", {"dest", "source", "bytes", "pe"}),
    KIND(ATOMIC, "atomic", {"addr", "operand", "pe"}),
    KIND(WAIT_UNTIL, "wait_until", {"sig_addr", "value"}, .waits_for_peers = true),
    KIND(BROADCAST, "broadcast", {"dest", "source", "bytes", "root"}, COLLECTIVE),
    KIND(REDUCE, "reduce", {"dest", "source", "nelems"}, COLLECTIVE),
    KIND(SYNC, "sync", {NULL}, COLLECTIVE),
    KIND(ALLOC_PRIVATE, "alloc", {"bytes"}),
    KIND(ALLOC_SYMMETRIC, "alloc", {"bytes"}, COLLECTIVE),
    KIND(FREE, "free", {"addr"}),
    KIND(OPEN, "open", {"path"}, .is_blocking = true),
    KIND(SIZE, "size", {"file"}, .is_blocking = true),
    KIND(READ, "read", {"file", "buf", "bytes", "offset"}, .is_blocking = true),
    KIND(WRITE, "write", {"file", "buf", "bytes", "offset"}, .is_blocking = true),
    KIND(CLOSE, "close", {"file"}, .is_blocking = true),
    KIND(RENAME, "rename", {"old_path", "new_path"}, .is_blocking = true),
    KIND(CALL, "call", {NULL}, .is_blocking = true),
    KIND(CLOSE_REMAINING, "close", {NULL}, .is_blocking = true),
};
