/* The request, which is what every operation becomes when it misses the fast path. */
#ifndef HY_TRANSPORTS_TRANSPORT_H
#define HY_TRANSPORTS_TRANSPORT_H

#include "memory/region.h"

#include <halyard/operations.h>
#include <sys/queue.h>

typedef enum { HY_PUT, HY_GET, HY_ATOMIC } hy_operation_t;

/*
 * What a context has outstanding on the network, where requests outlast their calls. It starts as
 * zeros. The context gives each of its operations the next sequence number. `issued` is the latest,
 * and all those up to `completed` are complete.
 */
typedef struct {
    _Atomic uint64_t issued, completed;
    TAILQ_HEAD(, hy_completion_entry) entries; /* Those of incomplete operations, in order. */

    /*
     * Sequence numbers: `direct` is that of the latest RMA put by UCX. `fenced` and `fenced_direct`
     * are what `issued` and `direct` were at the latest fence.
     */
    uint64_t direct, fenced, fenced_direct;

    bool is_shared; /* hy_net_complete_shared completes its requests too. */
} hy_completion_t;

/* A request has been checked: its PE is in the job, and its offsets are symmetric and aligned. */
typedef struct {
    hy_operation_t operation;
    int pe;
    hy_sym_offset_t location;
    size_t bytes; /* Not 0. */
    void *local;  /* A put's source, a get's dest, or where an AMO's old value goes, or NULL. */

    /* A put may carry a signal, to be applied with `atomic` and `operand` after its data. */
    hy_sym_offset_t signal;
    uint64_t operand, compare;
    halyard_atomic_t atomic;
    bool has_signal;

    bool is_nonblocking;         /* `local` is the transport's until the request is complete. */
    hy_completion_t *completion; /* For a PE on another node. */
} hy_request_t;

typedef struct {
    /* A request for the node's host memory is complete on return. Thread-safe. Failure is fatal. */
    void (*submit)(const char *call, const hy_request_t *request);

    /* Unless NULL, tries a blocking put or get of all the blocks at once. */
    bool (*try_strided)(const char *call, const hy_request_t *first,
                        const halyard_strides_t *strides);
} hy_transport_t;

/* The signal of a put, as a request of its own. */
static inline hy_request_t hy_signal_request(const hy_request_t *put)
{
    return (hy_request_t){.operation = HY_ATOMIC,
                          .pe = put->pe,
                          .location = put->signal,
                          .bytes = sizeof(uint64_t),
                          .atomic = put->atomic,
                          .operand = put->operand,
                          .completion = put->completion};
}

#endif
