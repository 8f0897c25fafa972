/*
 * The interface of a transport, and the request, which is what every operation becomes when it
 * misses the fast path.
 */
#ifndef HY_TRANSPORTS_TRANSPORT_H
#define HY_TRANSPORTS_TRANSPORT_H

#include "memory/region.h"

#include <halyard/operations.h>
#include <sys/queue.h>

typedef enum { HY_PUT, HY_GET, HY_ATOMIC } hy_operation_t;

enum { HY_ANY_PE = -1 };

/*
 * What one context has outstanding on one transport. It starts as zeros. The transport gives each
 * operation that outlasts its call the next sequence number. `issued` is the latest, and all those
 * up to `completed` are complete.
 */
typedef struct {
    _Atomic uint64_t issued, completed;
    bool is_shared; /* A wait for no completion in particular covers it. */

    /*
     * The network's. `direct` is the number of the latest RMA put by UCX. `fenced` and
     * `fenced_direct` are what `issued` and `direct` were at the latest fence.
     */
    TAILQ_HEAD(, hy_completion_entry) entries; /* Those of incomplete operations, in order. */
    uint64_t direct, fenced, fenced_direct;
} hy_completion_t;

HY_INLINE uint64_t hy_completion_issued(hy_completion_t *completion)
{
    return atomic_load_explicit(&completion->issued, memory_order_acquire);
}

HY_INLINE bool hy_completion_has_reached(hy_completion_t *completion, uint64_t sequence)
{
    return atomic_load_explicit(&completion->completed, memory_order_acquire) >= sequence;
}

HY_INLINE bool hy_completion_is_idle(hy_completion_t *completion)
{
    return hy_completion_has_reached(completion, hy_completion_issued(completion));
}

/* A request has been checked: its PE is in the job, and its offsets are symmetric and aligned. */
typedef struct {
    hy_operation_t operation;
    int pe;
    hy_sym_offset_t location; /* Its region has the memory type of this side. */
    size_t bytes;             /* Not 0. */
    void *local; /* A put's source, a get's dest, or where an AMO's old value goes, or NULL. */

    /* A put may carry a signal, to be applied with `atomic` and `operand` after its data. */
    hy_sym_offset_t signal;
    uint64_t operand, compare;
    halyard_atomic_t atomic;
    bool has_signal;

    bool is_local_on_gpu;
    bool is_nonblocking; /* `local` is the transport's until the request is complete. */
    bool is_inline;      /* A put of at most a word, whose source the transport copies at once. */
    bool is_resumed;     /* A transport has taken the start of it already. */
    hy_completion_t *completion;
} hy_request_t;

/* All functions are thread-safe, and their failures are fatal. Only `submit` is required. */
typedef struct {
    /*
     * A blocking put returns once its source may be reused, and a blocking get or fetching AMO
     * returns with its result. A non-blocking request never waits for another PE. If it would have
     * to, this returns false, and `request` is the rest that has to be submitted again.
     */
    bool (*submit)(const char *call, hy_request_t *request);

    /*
     * Orders earlier requests before later ones to the same PE, without waiting. A transport that
     * lacks it keeps them in order anyway.
     */
    void (*fence)(const char *call, hy_completion_t *completion);

    /* Starts whatever the requests so far need to complete, without waiting. */
    void (*flush)(const char *call, hy_completion_t *completion);

    /* Advances the completions, without waiting. */
    void (*progress)(const char *call);

    /*
     * Waits at least for the requests so far to `pe`, which may be HY_ANY_PE. With NULL it waits
     * for those of all shared completions, which other threads may destroy meanwhile.
     */
    void (*wait)(const char *call, hy_completion_t *completion, int pe);
} hy_transport_t;

/* What a transport needs in order to use the GPU. */
typedef struct {
    /* These bracket each use. `leave` is called only if `enter` returned true. */
    bool (*enter)(void);
    void (*leave)(const char *call);

    /*
     * A GPU may not yet see what a NIC has finished writing to its memory. Then this makes it so.
     * It is NULL if that is needless, or impossible.
     */
    void (*flush_writes)(const char *call);
    bool are_writes_ordered; /* It is needless. */

    void *sample; /* Any word of the GPU heap. */
} hy_gpu_guard_t;

/* Drops the first `bytes` of a put or a get. */
static inline void hy_request_advance(hy_request_t *request, size_t bytes)
{
    request->location.offset += bytes;
    request->local = (char *)request->local + bytes;
    request->bytes -= bytes;
}

/* The signal of a put, as a request of its own. */
static inline hy_request_t hy_signal_request(const hy_request_t *put)
{
    return (hy_request_t){.operation = HY_ATOMIC,
                          .pe = put->pe,
                          .location = put->signal,
                          .bytes = sizeof(uint64_t),
                          .atomic = put->atomic,
                          .operand = put->operand,
                          .is_nonblocking = put->is_nonblocking,
                          .completion = put->completion};
}

#endif
