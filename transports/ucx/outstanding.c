#include "ucx/outstanding.h"

#include "ucx/peers.h"
#include "ucx/registration.h"

#include <stdlib.h>

typedef struct pool_item {
    struct pool_item *next;
} pool_item_t;

static pool_item_t *op_pool, *buffer_pool;

static void *pool_get(const char *call, pool_item_t **pool, size_t bytes)
{
    pool_item_t *item = *pool;

    if (!item)
        return hy_allocate(call, 1, bytes);
    *pool = item->next;
    return item;
}

static void pool_put(pool_item_t **pool, void *memory)
{
    pool_item_t *item = memory;

    item->next = *pool;
    *pool = item;
}

void hy_outstanding_free_pools(void)
{
    while (op_pool)
        free(pool_get(HY_NETWORK, &op_pool, 0));
    while (buffer_pool)
        free(pool_get(HY_NETWORK, &buffer_pool, 0));
}

char *hy_message_buffer_get(const char *call)
{
    hy_network.messages++;
    return pool_get(call, &buffer_pool, HY_AM_MOST_BYTES);
}

void hy_message_buffer_put(char *buffer)
{
    hy_network.messages--;
    pool_put(&buffer_pool, buffer);
}

/* Only some fields are set, because clearing all would measurably lengthen a round trip. */
hy_outstanding_t *hy_outstanding_new(const char *call, hy_peer_t *peer, size_t bytes,
                                     _Atomic int *waiter)
{
    hy_outstanding_t *op = pool_get(call, &op_pool, sizeof *op);

    op->peer = peer;
    op->refcount = 1;
    op->footprint = sizeof *op + bytes;
    op->ncompletions = 0;
    op->waiter = waiter;
    op->parent = NULL;
    op->continuation = NULL;
    op->number = 0;
    op->wants_ack = false;
    op->copy = NULL;
    op->memory = NULL;
    peer->footprint += op->footprint;
    if (waiter)
        atomic_fetch_add_explicit(waiter, 1, memory_order_relaxed);
    return op;
}

/* Returns 0 if the completion has no entry for the operation. */
HY_INLINE uint64_t find_sequence(const hy_outstanding_t *op, const hy_completion_t *completion)
{
    for (int i = 0; i < op->ncompletions; i++)
        if (op->completion_entries[i].completion == completion)
            return op->completion_entries[i].sequence;
    return 0;
}

static uint64_t add_completion_entry(hy_outstanding_t *op, hy_completion_t *completion)
{
    hy_completion_entry_t *completion_entry = &op->completion_entries[op->ncompletions++];

    completion_entry->completion = completion;
    completion_entry->op = op;
    completion_entry->sequence =
        atomic_load_explicit(&completion->issued, memory_order_relaxed) + 1;
    if (TAILQ_EMPTY(&completion->entries))
        TAILQ_INIT(&completion->entries);
    TAILQ_INSERT_TAIL(&completion->entries, completion_entry, in_completion);
    atomic_store_explicit(&completion->issued, completion_entry->sequence, memory_order_release);
    hy_network.outstanding_count++;
    hy_network.entries_created++;
    return completion_entry->sequence;
}

uint64_t hy_outstanding_join(hy_outstanding_t *op, hy_completion_t *completion)
{
    const uint64_t sequence = find_sequence(op, completion);

    if (sequence != 0 || op->ncompletions >= HY_MOST_COMPLETIONS)
        return sequence;
    if (completion->is_shared && find_sequence(op, &hy_network.shared) == 0)
        (void)add_completion_entry(op, &hy_network.shared);
    return add_completion_entry(op, completion);
}

/*
 * The release store to `completed` pairs with the acquire load of a thread in a quiet. It comes
 * last, because that thread may destroy the completion as soon as it has seen the store.
 */
static void complete_entry(hy_completion_entry_t *completion_entry)
{
    hy_completion_t *completion = completion_entry->completion;

    TAILQ_REMOVE(&completion->entries, completion_entry, in_completion);
    hy_network.outstanding_count--;
    hy_network.entries_completed++;

    const hy_completion_entry_t *oldest = TAILQ_FIRST(&completion->entries);
    atomic_store_explicit(&completion->completed,
                          oldest ? oldest->sequence - 1
                                 : atomic_load_explicit(&completion->issued, memory_order_relaxed),
                          memory_order_release);
}

void hy_outstanding_release(hy_outstanding_t *op)
{
    while (op && --op->refcount == 0) {
        hy_outstanding_t *parent = op->parent;

        for (int i = 0; i < op->ncompletions; i++)
            complete_entry(&op->completion_entries[i]);
        if (op->waiter)
            atomic_fetch_sub_explicit(op->waiter, 1, memory_order_release);
        op->peer->footprint -= op->footprint;
        free(op->copy);
        if (op->memory)
            hy_registration_release(HY_NETWORK, op->memory);
        pool_put(&op_pool, op);
        op = parent;
    }
}

/* An operation that fails never completes, so its callers wait until the job has been ended. */
static void finish(hy_outstanding_t *op, ucs_status_t status)
{
    if (status != UCS_OK)
        hy_peer_mark_lost(op->peer, status);
    else if (op->continuation)
        op->continuation(op);
    else
        hy_outstanding_release(op);
}

void hy_outstanding_on_done(void *request, ucs_status_t status, void *context)
{
    hy_ucx.ucp_request_free(request);
    finish(context, status);
}

ucp_request_param_t hy_outstanding_parameters(hy_outstanding_t *op)
{
    return (ucp_request_param_t){.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                 UCP_OP_ATTR_FIELD_USER_DATA |
                                                 UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                 .cb.send = hy_outstanding_on_done,
                                 .user_data = op,
                                 .memory_type = UCS_MEMORY_TYPE_HOST};
}

void hy_outstanding_track(hy_outstanding_t *op, ucs_status_ptr_t result)
{
    if (UCS_PTR_IS_PTR(result))
        hy_network.needs_progress = true;
    else
        finish(op, UCS_PTR_STATUS(result));
}
