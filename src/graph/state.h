/*
 * The types that all files of this folder share. The program's thread builds a graph, and the first
 * launch freezes it. From then on, the scheduler's lock guards all that a launch changes.
 */
#ifndef HY_GRAPH_STATE_H
#define HY_GRAPH_STATE_H

#include "gpu/gpu.h"
#include "graph/kinds.h"
#include "memory/allocator.h"

#include <shmemx.h>

#define HY_NO_INDEX UINT32_MAX

/* The call that error messages name for work that belongs to no single vertex. */
#define HY_SCHEDULER "shmemx_graph_launch"

typedef struct hy_graph hy_graph_t;

typedef int hy_callback_t(const uint64_t *args, uint64_t *result);

/*
 * A vertex's epoch combines one of these with the number of the launch that last touched it. So a
 * new launch need not reset the vertices.
 */
typedef enum { HY_NOT_STARTED, HY_RUNNING, HY_DONE, HY_FAILED, HY_STATES } hy_state_t;

/* The resources that quota.h limits, and its decision on a vertex that had to wait. */
typedef enum { HY_DESCRIPTORS, HY_MEMORY, HY_RESOURCES } hy_resource_t;
typedef enum { HY_NOT_ADMITTED, HY_ADMITTED, HY_ADMITTED_FOR_LAST_TRY } hy_admission_t;

typedef struct hy_vertex {
    hy_graph_t *graph;
    STAILQ_ENTRY(hy_vertex) in_queue; /* Links the ready queue or a wait queue. */
    _Atomic uint64_t epoch;
    uint64_t value;

    uint32_t first_argument;
    uint32_t first_edge, nedges; /* The outgoing edges. */
    uint32_t ninputs, missing;   /* The incoming edges, and how many are still pending. */
    int option;

    uint8_t kind;
    uint8_t step; /* The vertex's progress. It is 0 until the vertex starts. */
    uint8_t admission;
    bool is_held : 1;  /* Its symmetric block is allocated, or its file is open. */
    bool has_free : 1; /* The allocation has a free vertex. */

    union {
        uint32_t partner; /* A symmetric allocation's predecessor, or a free's allocation. */
        uint32_t order;   /* A backlog serves the lowest first. */
    };
    union {
        struct {
            uint64_t transferred, mark; /* Bytes issued, and hy_endpoint_mark of the latest. */
        };
        struct {
            struct hy_vertex *left, *right; /* The children in a backlog's heap. */
        };
    };
    union {
        hy_callback_t *callback;
        struct {
            uint32_t index; /* Among the graph's collectives. */
            shmemx_type_t type;
        } collective;
        struct hy_private_block *block;
        struct hy_vertex *next_open;
        struct hy_vertex *opener; /* For a close, the vertex that opened the file, or NULL. */
        uint64_t expected;        /* What a compare-and-swap compares with. */
    };
    char *label;
} hy_vertex_t;

typedef STAILQ_HEAD(, hy_vertex) hy_queue_t;

typedef enum {
    HY_BACKLOG_BLOCKING_TASKS,
    HY_BACKLOG_DESCRIPTORS,
    HY_BACKLOG_MEMORY,
    HY_BACKLOGS
} hy_backlog_id_t;

/* One graph's part of a backlog. */
typedef struct hy_backlog_entry {
    TAILQ_ENTRY(hy_backlog_entry) in_backlog;
    hy_vertex_t *heap;
    uint64_t served_launch;
} hy_backlog_entry_t;

/*
 * The source's value is copied to `argument_index` in the graph's arguments. An edge with
 * HY_NO_INDEX there only orders its vertices.
 */
typedef struct {
    uint32_t source, target, argument_index;
} hy_edge_t;

typedef struct hy_graph_launch {
    hy_graph_t *graph;
    STAILQ_ENTRY(hy_graph_launch) in_queue;
    uint64_t stream_wait; /* The number of its stream's wait at the semaphore, or 0. */
    bool is_captured;     /* A captured launch is reused for each replay. */
    bool lacks_params;
    uint64_t params[];
} hy_graph_launch_t;

typedef STAILQ_HEAD(, hy_graph_launch) hy_launches_t;

typedef struct {
    int code; /* 0 if there is none. */
    char text[640];
} hy_failure_t;

/* See negotiation.h. */
typedef struct {
    struct hy_task *task; /* NULL between rounds. */
    enum { HY_NO_OFFER, HY_OFFERED, HY_AGREED } state;
    uint64_t round; /* The latest that this PE has entered. */
    uint32_t from;  /* Offers start at the first posted collective from this index on. */
    unsigned limit; /* Unless it is 0, an offer has at most this many. */
    size_t members_to_ask;
    uint64_t idle_since, paused_until;
    bool is_closing, is_closed;
} hy_negotiation_t;

#define HY_ARRAY(type)            \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): threads keep to their own lines. */
struct hy_graph {
    shmemx_graph_t handle;
    shmem_team_t parent; /* The program's team. */
    hy_team_t *team;     /* The graph's own duplicate of it. */
    shmemx_space_t space;
    char *arena;
    struct hy_control *control;

    /* What the program has built. Freezing sorts the edges by their source, and finds the roots. */
    HY_ARRAY(hy_vertex_t) vertices;
    HY_ARRAY(uint64_t) arguments;
    HY_ARRAY(hy_edge_t) edges;
    HY_ARRAY(uint32_t) roots;
    HY_ARRAY(uint32_t) collectives;
    uint32_t nparams;
    uint32_t last_after_all; /* All earlier vertices lead to this one. */
    uint32_t last_in_arena, last_symmetric_alloc;
    bool is_frozen;
    hy_failure_t build_error; /* The first one. Every launch fails with it. */

    /* The program's thread alone uses these. */
    hy_failure_t change_error; /* A change to the frozen graph, until that is reported. */
    hy_failure_t reported;     /* The latest error that a call returned. */

    hy_stream_semaphore_t *semaphore;

    /* Counts of launches, which waiters poll. `last_code` is the result of the latest to end. */
    _Alignas(HY_CACHE_PAIR) _Atomic uint64_t launched, ended;
    atomic_int last_code;
    hy_launches_t spare_launches; /* The submission queue's lock guards these. */

    /* The state of the running launch. */
    _Alignas(HY_CACHE_PAIR) TAILQ_ENTRY(hy_graph) in_run_queue;
    bool is_in_run_queue;
    hy_launches_t launches;
    hy_launches_t captured; /* Only the program's thread adds to it. */
    hy_graph_launch_t *current;
    uint64_t number; /* The number of the latest launch to start. The first is 1. */
    hy_queue_t ready, word_waits;
    uint32_t unfinished, roots_left;

    /* Counts of the vertices that wait for peers, for a transfer and for a worker. */
    uint32_t waiting, transferring, offloaded;

    uint64_t *posted; /* A bit for each collective that waits to be run. */
    uint32_t nposted;
    hy_negotiation_t negotiation;

    size_t steps_in_turn; /* The work done so far in this turn. */
    hy_allocator_t blocks;
    size_t cached_bytes;     /* The total of the freed private blocks that are cached. */
    hy_vertex_t *opens;      /* This launch's opens, including those whose files are closed. */
    hy_vertex_t final_close; /* Closes the files that the launch has left open. */
    uint32_t open_files;
    hy_backlog_entry_t backlogs[HY_BACKLOGS];
    size_t held[HY_RESOURCES];
    bool is_busy; /* See hy_quotas_set_busy. */
    hy_failure_t failure;
    bool is_failure_reported; /* The program has seen it, so the next launch may run. */
};

/*
 * A step takes a vertex as far as it can go without blocking. It returns 0 when the vertex has its
 * value, or an error code with the reason in `why`. It returns SHMEMX_PENDING once it has arranged
 * for the vertex to be made ready again.
 */
typedef int hy_step_t(hy_vertex_t *vertex, hy_reason_t *why);

HY_INLINE const char *hy_vertex_call(const hy_vertex_t *vertex)
{
    return hy_kinds[vertex->kind].call;
}

HY_INLINE uint64_t hy_vertex_epoch(uint64_t launch, hy_state_t state)
{
    return launch * HY_STATES + state;
}

HY_INLINE hy_state_t hy_vertex_state(const hy_vertex_t *vertex, uint64_t launch)
{
    const uint64_t epoch = atomic_load_explicit(&vertex->epoch, memory_order_acquire);

    return epoch / HY_STATES == launch ? (hy_state_t)(epoch % HY_STATES) : HY_NOT_STARTED;
}

HY_INLINE void hy_vertex_set_state(hy_vertex_t *vertex, hy_state_t state)
{
    atomic_store_explicit(&vertex->epoch, hy_vertex_epoch(vertex->graph->number, state),
                          memory_order_release);
}

HY_INLINE uint32_t hy_vertex_index(const hy_vertex_t *vertex)
{
    return (uint32_t)(vertex - vertex->graph->vertices.items);
}

HY_INLINE const uint64_t *hy_vertex_arguments(const hy_vertex_t *vertex)
{
    return vertex->graph->arguments.items + vertex->first_argument;
}

HY_INLINE bool hy_graph_awaits_replays(const hy_graph_t *graph)
{
    return !STAILQ_EMPTY(&graph->captured);
}

HY_INLINE hy_vertex_t *hy_queue_take(hy_queue_t *queue)
{
    hy_vertex_t *first = STAILQ_FIRST(queue);

    if (first)
        STAILQ_REMOVE_HEAD(queue, in_queue);
    return first;
}

HY_INLINE void hy_vertex_make_ready(hy_vertex_t *vertex)
{
    STAILQ_INSERT_TAIL(&vertex->graph->ready, vertex, in_queue);
}

/*
 * A graph's turn ends after about this many steps, so that other graphs, workers and the caller get
 * the lock. Moving HY_BYTES_PER_STEP bytes counts as one step.
 */
enum { HY_STEPS_PER_TURN = 2048, HY_BYTES_PER_STEP = 4096 };

#endif
