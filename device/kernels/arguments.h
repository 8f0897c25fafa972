/* The library's own kernels, and the one argument that each takes. */
#ifndef HY_DEVICE_KERNELS_ARGUMENTS_H
#define HY_DEVICE_KERNELS_ARGUMENTS_H

#include "cuda/service_queue.h"
#include "kernels/forest_tables.h"
#include "kernels/staging.h"

#include <halyard/device/queue.h>
#include <halyard/device/signature.h>

/* clang-format off */

/* The sums that programs use most have kernels of their own. */
#define HY_COMMON_SUMS(X, context)                                                                 \
    X(context, BFLOAT, bfloat, 2 | HALYARD_BFLOAT) X(context, HALF, half, 2 | HALYARD_FLOATING)    \
    X(context, FLOAT, float, 4 | HALYARD_FLOATING) X(context, DOUBLE, double, 8 | HALYARD_FLOATING)
#define HY_LL_SUM(X, ID, name, element) X(LL_SUM_##ID, ll_sum_##name)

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
    /* Of hy_ll_task_t. */                                                                         \
    X(LL_EXCHANGE, ll_exchange) X(LL_REDUCE, ll_reduce) HY_COMMON_SUMS(HY_LL_SUM, X)               \
    /* Of hy_collective_task_t. */                                                                 \
    X(COLLECTIVE, collective)                                                                      \
    X(PACKED_COLLECTIVE, packed_collective) /* A collect or an alltoallv. */                       \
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
enum { HY_COLLECTIVE_THREADS = 512, HY_MOST_COLLECTIVE_BLOCKS = 256, HY_MOST_GPU_MEMBERS = 128 };

/* The two LL buffers of a team's streams, one after the other. */
typedef struct {
    uint64_t first;
    uint32_t bytes;
} hy_ll_buffers_t;

typedef struct {
    const char *source; /* The share for member i is at i times `source_step`. */
    char *dest;         /* The share from member i is at i times `dest_step`. */
    halyard_channel_t *channel;
    hy_ll_buffers_t buffers;
    uint32_t bytes, source_bytes; /* Of a share, and of all. */
    uint32_t source_step, dest_step;
    uint32_t half_slot_bytes;
    uint32_t second_shot; /* The offset of its slots in a buffer, or 0. */
    uint32_t hash;        /* Of the signature. */
    int32_t root;         /* It is -1 if all members send. */
    halyard_reduction_t reduction;
    halyard_element_t element;
    uint16_t terms;    /* The results are those of so many members. */
    uint8_t row_shift; /* A row has 2 to this power threads. */
    bool keeps_floats;
    uint64_t signature;
    const char *call;
    halyard_team_t team;
} hy_ll_task_t;

/* All of a PE's teams share these. A thread block locks one while it stages. */
typedef struct {
    uint64_t first, locks;
    uint32_t count, bytes;
} hy_bounce_buffers_t;

enum { HY_BOUNCE_POOL_BYTES = 32 << 20, HY_MOST_BOUNCE_BUFFERS = 2 * HY_MOST_COLLECTIVE_BLOCKS };

/* The share for member i is at i times `source_step` in a source of `source_bytes`, and so on. */
typedef struct {
    size_t bytes, source_bytes;
    size_t source_step, dest_step;
} hy_shares_t;

/* How a collective is staged, if some member's arrays are not symmetric. */
typedef struct {
    hy_bounce_buffers_t buffers;
    hy_shares_t shares;
    uint32_t slot_bytes, slot_step; /* The step is 0 if all members read the same piece. */
    uint32_t most_blocks;
    bool gathers; /* An all-reduce's members fetch each other's results. */
} hy_bounce_plan_t;

/* Where memory operations do the waiting, a direct collective's kernel has only some parts. */
enum { HY_PUBLISHES = 1, HY_WAITS = 2, HY_WORKS = 4 };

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
    hy_shares_t shares;
    uint32_t hash; /* Of the signature. */
    unsigned parts;
    bool keeps_floats; /* A reduce-scatter of halves leaves what hy_round_task_t takes. */
    bool has_gaps;
    halyard_channel_t *channel;
    uint64_t barrier_words; /* The channel's pSync array. */
    hy_ll_buffers_t buffers;
    hy_bounce_plan_t bounce;
} hy_collective_task_t;

/* `floats` has the first four floats of each vector of `dest`, and then the other four of each. */
typedef struct {
    char *dest;
    const void *floats;
    size_t vectors;
    halyard_element_t element;
} hy_round_task_t;

/* If the chunk `is_divided`, each member of an all-reduce combines one block of it. */
HALYARD_SHARED hy_shares_t hy_shares_of(const halyard_collective_t *collective, int members,
                                        bool is_divided)
{
    const size_t chunk = halyard_chunk_bytes(collective);
    const size_t block = halyard_reduce_block_bytes(chunk, members);
    const size_t source_step = halyard_source_offset(collective, 1);
    const hy_shares_t whole = {chunk, source_step * (size_t)(members - 1) + chunk, source_step,
                               halyard_dest_offset(collective, 1)};
    const hy_shares_t blocks = {block < chunk ? block : chunk, chunk, block, block};

    return is_divided ? blocks : whole;
}

#endif
