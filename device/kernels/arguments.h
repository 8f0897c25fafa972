/* The library's own kernels, and the one argument that each takes. */
#ifndef HY_DEVICE_KERNELS_ARGUMENTS_H
#define HY_DEVICE_KERNELS_ARGUMENTS_H

#include "cuda/service_queue.h"
#include "kernels/forest_tables.h"
#include "kernels/staging.h"

#include <halyard/device/queue.h>
#include <halyard/device/signature.h>

/* clang-format off */
#define HY_KERNELS(X)                                                                              \
    /* Of hy_copy_task_t. */                                                                       \
    X(COPY, copy)                 /* One block copies one run, and then signals. */                \
    X(COPY_STRIDED, copy_strided) /* A grid. */                                                    \
    /* Of hy_word_task_t. */                                                                       \
    X(STORE, store) X(ATOMIC, atomic) X(WAIT, wait) X(CONSUME, consume) X(FENCE, fence)            \
    X(FETCH_TO_HOST, fetch_to_host) /* An atomic whose old value goes to pageable memory. */       \
    /* Of hy_served_task_t. */                                                                     \
    X(SERVED_ATOMIC, served_atomic)                                                                \
    /* Of hy_service_task_t. */                                                                    \
    X(SERVICE, service)                                                                            \
    /* Of halyard_transfer_t. */                                                                   \
    X(PROXY_TRANSFER, proxy_transfer)                                                              \
    /* Of hy_proxy_word_task_t. */                                                                 \
    X(PROXY_WORD, proxy_word)                                                                      \
    /* Of hy_fallback_task_t. */                                                                   \
    X(HOST_FALLBACK, host_fallback) X(AWAIT_FALLBACK, await_fallback)                              \
    X(FALLBACK_AND_COPY, fallback_and_copy) X(COPY_BY_PROXY, copy_by_proxy)                        \
    /* Of hy_shared_step_t. */                                                                     \
    X(SHARED_STEP, shared_step)                                                                    \
    /* Of hy_array_wait_task_t. */                                                                 \
    X(WAIT_ALL, wait_all)                                                                          \
    /* Of hy_pair_task_t. */                                                                       \
    X(PAIR_BARRIER, pair_barrier)                                                                  \
    /* Of hy_forest_task_t. */                                                                     \
    X(FOREST_SEND, forest_send) X(FOREST_RECEIVE, forest_receive) X(FOREST_GATHER, forest_gather)  \
    /* Of hy_team_task_t. */                                                                       \
    X(BARRIER, barrier)                                                                            \
    /* Of hy_round_task_t. */                                                                      \
    X(ROUND, round)                                                                                \
    /* Of hy_collective_task_t. */                                                                 \
    X(COLLECTIVE, collective)                                                                      \
    X(REDUCE_BLOCK, reduce_block) /* This PE's block of a reduction that CPUs synchronize. */
/* clang-format on */

enum { HY_KERNEL_MAX_THREADS = 1024, HY_GRID_BLOCK_THREADS = 512 };

/* In every task, `call` is the host's string, for reports. The host has checked the addresses. */

/* The symmetric addresses are those of the target PE. */
typedef struct {
    void *dest;
    const void *source;
    halyard_strides_t strides;
    uint64_t sig_addr, signal; /* No signal if the address is 0. */
    int sig_op;
    bool is_pinned; /* Some symmetric operand is in pinned memory. */
} hy_copy_task_t;

typedef struct {
    const char *call;
    uint64_t word, value, compare;
    void *fetched;
    int op; /* An atomic, or a comparison. */
    halyard_element_t element;
    bool is_pinned;
    bool by_proxy; /* Of a wait. */
    bool is_fetched_pageable;
} hy_word_task_t;

/*
 * An atomic that may be launched more than once. Of the launches with one sequence number, the
 * first raises `*latest`, does the atomic, and writes the number to `*ack`. With a number of 0 the
 * kernel does nothing.
 */
typedef struct {
    hy_word_task_t atomic;
    uint64_t *latest, sequence, *ack;
} hy_served_task_t;

/* For the proxy, so the word's address is the symmetric one. */
typedef struct {
    hy_word_task_t word;
    halyard_descriptor_kind_t kind;
    int pe;
} hy_proxy_word_task_t;

typedef struct {
    const char *call;
    halyard_fallback_t what;
    bool waits; /* Otherwise later work on the stream does. */
} hy_fallback_task_t;

typedef struct {
    const char *call;
    halyard_array_wait_t array_wait;
} hy_array_wait_task_t;

/*
 * The members of a team of two write to each other how many barriers they have entered. That is the
 * sum of those done by kernels and those done by stream memory operations.
 */
typedef struct {
    const char *call;
    uint64_t to_other, from_other;
    uint64_t *by_kernels, by_memops;
} hy_pair_task_t;

typedef struct {
    const char *call;
    halyard_team_t team;
} hy_team_task_t;

/* A collective's thread block keeps a table with a row for each member. */
enum { HY_COLLECTIVE_THREADS = 256, HY_MOST_GPU_MEMBERS = 128 };

typedef enum {
    HY_ONE_SHOT, /* By LL: each member sends the others all that they need. */
    HY_TWO_SHOT, /* By LL: a reduce-scatter, and then an allgather of its results. */
    HY_DIRECT    /* Between two barriers, each member works on the others' arrays. */
} hy_algorithm_t;

/* Where memory operations do the waiting, a direct collective's kernel has only some parts. */
enum { HY_PUBLISHES = 1, HY_WAITS = 2, HY_WORKS = 4 };

/* Each thread block has an epoch and two buffers, which have a slot for each other member. */
typedef struct {
    uint64_t epochs, buffers;
    uint32_t blocks, buffer_bytes, slot_packets;
} hy_ll_pool_t;

/* The values of halyard_operands_t's `source` and `dest` are an offset above one of these. */
enum { HY_IN_GPU_HEAP = 1, HY_IN_PINNED_HEAP = 2, HY_HEAP_BITS = 2 };

typedef struct {
    const char *call;
    halyard_team_t team;
    halyard_collective_t collective;
    halyard_counts_t counts;
    halyard_reduction_t reduction;
    halyard_element_t element;
    halyard_operands_t operands;
    size_t block_bytes; /* Of the part of an all-reduce that each member combines. */
    uint32_t hash;      /* Of the signature. */
    hy_algorithm_t algorithm;
    hy_algorithm_t staged; /* Replaces HY_DIRECT if some member's arrays are not symmetric. */
    unsigned parts;
    bool keeps_floats; /* A reduce-scatter of halves leaves what hy_round_task_t takes. */
    hy_ll_pool_t pool;
} hy_collective_task_t;

/* `floats` has the first four floats of each vector of `dest`, and then the other four of each. */
typedef struct {
    char *dest;
    const void *floats;
    size_t vectors;
    halyard_element_t element;
} hy_round_task_t;

#endif
