/*
 * Asynchronous graphs. Include shmemx.h, not this.
 *
 * Every argument of a node is a value: a constant, a parameter of the launch, or what an earlier
 * node gives. A node starts once its arguments and `after` are there. Nodes that do not depend on
 * each other run in any order, or side by side.
 *
 * One thread at a time may call on a graph. PEs are in the numbering of the graph's team. A local
 * buffer may be any host or GPU memory.
 */
#ifndef HALYARD_GRAPHS_H
#define HALYARD_GRAPHS_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct halyard_graph_handle *shmemx_graph_t;
#define SHMEMX_GRAPH_INVALID ((shmemx_graph_t)0)

/** It stands for 64 bits. The fields are private. */
typedef struct {
    uint64_t owner, bits;
} shmemx_val_t;

enum { HALYARD_OWNER_OF_CONSTANTS, HALYARD_OWNER_OF_ALL };

__attribute__((unused)) static __inline__ shmemx_val_t halyard_val(uint64_t owner, uint64_t bits)
{
    shmemx_val_t value;

    value.owner = owner;
    value.bits = bits;
    return value;
}

/** A constant, from an integer or a pointer. */
#define SHMEMX_VAL(x) halyard_val(HALYARD_OWNER_OF_CONSTANTS, (uint64_t)(x))

/** As `after`: nothing. */
#define SHMEMX_NOW SHMEMX_VAL(0)

/** To test and wait, the whole launch. As `after` or in a join, all the nodes made so far. */
#define SHMEMX_ALL halyard_val(HALYARD_OWNER_OF_ALL, 0)

enum { SHMEMX_PENDING = 1 };
enum { SHMEMX_GRAPH_PRIVATE = 1, SHMEMX_GRAPH_SYMMETRIC = 2 };

/**
 * Make an empty graph, with an arena for its symmetric blocks. `arena_bytes` may be 0.
 *
 * Collective over `team`, which must outlive the graph. All pass the same space and size; a
 * difference ends the job. If a PE lacks the memory or a GPU, all get the same error and
 * SHMEMX_GRAPH_INVALID, and one prints why.
 */
HALYARD_CPU int shmemx_graph_create(shmem_team_t team, shmemx_space_t arena_space,
                                    size_t arena_bytes, shmemx_graph_t *graph);

/**
 * Collective. It waits for the launches, and frees all blocks. SHMEMX_GRAPH_INVALID is ignored, and
 * shmem_finalize does this for what is left.
 */
HALYARD_CPU void shmemx_graph_destroy(shmemx_graph_t graph);

/* ---- Nodes ----
 * Making one is local, and each PE may make others. A mistake is printed at once, and comes back
 * from test and wait. */

/** Gives `params[index]` of the launch. The index is below 65536. */
HALYARD_CPU shmemx_val_t shmemx_graph_param(shmemx_graph_t graph, unsigned index);

/** Gives `base + index * stride`, which wraps. */
HALYARD_CPU shmemx_val_t shmemx_graph_offset(shmemx_graph_t graph, shmemx_val_t base,
                                             shmemx_val_t index, shmemx_val_t stride);

/** Gives 0, once all `vals` are there. */
HALYARD_CPU shmemx_val_t shmemx_graph_join(shmemx_graph_t graph, size_t n,
                                           const shmemx_val_t *vals);

/** These give `bytes`, once the data and the signal have arrived. */
HALYARD_CPU shmemx_val_t shmemx_graph_put(shmemx_graph_t graph, shmemx_val_t after,
                                          shmemx_val_t dest, shmemx_val_t source,
                                          shmemx_val_t bytes, shmemx_val_t pe);
HALYARD_CPU shmemx_val_t shmemx_graph_put_signal(shmemx_graph_t graph, shmemx_val_t after,
                                                 shmemx_val_t dest, shmemx_val_t source,
                                                 shmemx_val_t bytes, shmemx_val_t sig_addr,
                                                 shmemx_val_t signal, int sig_op, shmemx_val_t pe);

/** Gives the first 8 bytes of `dest`, or with fewer the unsigned number that they make. */
HALYARD_CPU shmemx_val_t shmemx_graph_get(shmemx_graph_t graph, shmemx_val_t after,
                                          shmemx_val_t dest, shmemx_val_t source,
                                          shmemx_val_t bytes, shmemx_val_t pe);

/** Applies any operator to a uint64_t, and gives its old value. */
HALYARD_CPU shmemx_val_t shmemx_graph_atomic(shmemx_graph_t graph, shmemx_val_t after,
                                             shmemx_op_t op, shmemx_val_t addr,
                                             shmemx_val_t operand, shmemx_val_t pe);

/** Waits for a symmetric uint64_t of this PE, and gives the value that it saw. */
HALYARD_CPU shmemx_val_t shmemx_graph_wait_until(shmemx_graph_t graph, shmemx_val_t after,
                                                 shmemx_val_t sig_addr, int cmp,
                                                 shmemx_val_t value);

/**
 * Collective nodes. All members make the same ones in the same order, symmetric allocations
 * included. Any of them may wait until all members have started it.
 *
 * `dest` is symmetric and `source` is local; they are one array, or apart. Only the root's `source`
 * of a broadcast is read, and its `dest` is written too. The first two give what a get does.
 */
HALYARD_CPU shmemx_val_t shmemx_graph_broadcast(shmemx_graph_t graph, shmemx_val_t after,
                                                shmemx_val_t dest, shmemx_val_t source,
                                                shmemx_val_t bytes, shmemx_val_t root);
HALYARD_CPU shmemx_val_t shmemx_graph_reduce(shmemx_graph_t graph, shmemx_val_t after,
                                             shmemx_val_t dest, shmemx_val_t source,
                                             shmemx_val_t nelems, shmemx_type_t type,
                                             shmemx_op_t op);
HALYARD_CPU shmemx_val_t shmemx_graph_sync(shmemx_graph_t graph, shmemx_val_t after);

/**
 * Gives the address of a block, which lasts until it is freed, the next launch starts, or the graph
 * is destroyed. SHMEMX_GRAPH_PRIVATE is host memory. SHMEMX_GRAPH_SYMMETRIC is from the arena and
 * collective; those allocations and their frees run in the order that they were made.
 */
HALYARD_CPU shmemx_val_t shmemx_graph_alloc(shmemx_graph_t graph, shmemx_val_t after,
                                            shmemx_val_t bytes, int kind);

/** `addr` is an allocation's value. Put it after all this PE's nodes that use the block. */
HALYARD_CPU shmemx_val_t shmemx_graph_free(shmemx_graph_t graph, shmemx_val_t after,
                                           shmemx_val_t addr);

/**
 * Gives a descriptor, as open(2) with mode 0666 does. The end of the launch closes it, unless a
 * node has. The nodes below also take descriptors of the program's.
 */
HALYARD_CPU shmemx_val_t shmemx_graph_open(shmemx_graph_t graph, shmemx_val_t after,
                                           shmemx_val_t path, int flags);
HALYARD_CPU shmemx_val_t shmemx_graph_size(shmemx_graph_t graph, shmemx_val_t after,
                                           shmemx_val_t file);

/** These give the bytes moved: all, unless a read hits the end. A pipe ignores `offset`. */
HALYARD_CPU shmemx_val_t shmemx_graph_read(shmemx_graph_t graph, shmemx_val_t after,
                                           shmemx_val_t file, shmemx_val_t buf, shmemx_val_t bytes,
                                           shmemx_val_t offset);
HALYARD_CPU shmemx_val_t shmemx_graph_write(shmemx_graph_t graph, shmemx_val_t after,
                                            shmemx_val_t file, shmemx_val_t buf, shmemx_val_t bytes,
                                            shmemx_val_t offset);

/** What was written is then on disk. */
HALYARD_CPU shmemx_val_t shmemx_graph_close(shmemx_graph_t graph, shmemx_val_t after,
                                            shmemx_val_t file);

/**
 * Gives 0, once the file has been renamed as rename(2) does, and the new name is on disk. After a
 * crash, `new_path` is either the file that it was or the new one. Put it after the file's close.
 */
HALYARD_CPU shmemx_val_t shmemx_graph_rename(shmemx_graph_t graph, shmemx_val_t after,
                                             shmemx_val_t old_path, shmemx_val_t new_path);

/**
 * Calls `fn` on a thread of the library's, and gives its `*result`, which starts as 0. If it does
 * not return 0, the node fails. It may take long, but must not call on its own graph.
 */
HALYARD_CPU shmemx_val_t shmemx_graph_call(shmemx_graph_t graph, shmemx_val_t after,
                                           int (*fn)(const uint64_t *args, uint64_t *result),
                                           size_t n, const shmemx_val_t *args);

/** Names a node in messages and pictures, and returns `node`. The text is copied. */
HALYARD_CPU shmemx_val_t shmemx_graph_label(shmemx_graph_t graph, shmemx_val_t node,
                                            const char *text);

/* ---- Running ---- */

/**
 * Copy `params`, and run the graph after its earlier launches. It does not wait. From then on the
 * graph cannot be changed. The members' nth launches belong together.
 */
HALYARD_CPU int shmemx_graph_launch(shmemx_graph_t graph, const uint64_t *params);

/**
 * The same as one operation of `stream`, which can be captured in a CUDA graph. It needs the
 * background thread. The stream goes on even if a node fails.
 */
HALYARD_CPU int shmemx_graph_launch_on_stream(shmemx_graph_t graph, const uint64_t *params,
                                              struct CUstream_st *stream);

/**
 * Ask for a value of the latest launch. They return 0 and set `*result`, unless that is NULL. Test
 * returns SHMEMX_PENDING where wait would wait.
 *
 * If the value will never come, they return the error of the first node that failed, once nothing
 * of the launch runs any more. Until one of them has, later launches fail without running.
 */
HALYARD_CPU int shmemx_graph_test(shmemx_graph_t graph, shmemx_val_t value, uint64_t *result);
HALYARD_CPU int shmemx_graph_wait(shmemx_graph_t graph, shmemx_val_t value, uint64_t *result);

/** The message for the latest error that a call on the graph returned, or "". It is the graph's. */
HALYARD_CPU const char *shmemx_graph_error(shmemx_graph_t graph);

/** Write this PE's nodes for Graphviz, each with its state in the launch that started last. */
HALYARD_CPU int shmemx_graph_dot(shmemx_graph_t graph, FILE *file);

#ifdef __cplusplus
}
#endif

#endif
