/* Flights, and the claims that contexts have on them. Both they and message buffers are reused. */
#include "ucx/network.h"

#include <stdlib.h>

typedef struct spare {
    struct spare *next;
} spare_t;

static spare_t *spare_flights, *spare_buffers;

static void *take(const char *call, spare_t **spares, size_t bytes)
{
    spare_t *spare = *spares;

    if (!spare)
        return hy_allocate(call, 1, bytes);
    *spares = spare->next;
    return spare;
}

static void give_back(spare_t **spares, void *memory)
{
    spare_t *spare = memory;

    spare->next = *spares;
    *spares = spare;
}

void hy_flights_forget(void)
{
    while (spare_flights)
        free(take(HY_NETWORK, &spare_flights, 0));
    while (spare_buffers)
        free(take(HY_NETWORK, &spare_buffers, 0));
}

char *hy_message_buffer_take(const char *call)
{
    hy_network.messages++;
    return take(call, &spare_buffers, HY_MESSAGE_MOST_BYTES);
}

void hy_message_buffer_give_back(char *buffer)
{
    hy_network.messages--;
    give_back(&spare_buffers, buffer);
}

/* Clearing all of it would show in a round trip. */
hy_flight_t *hy_flight_new(const char *call, hy_peer_t *peer, size_t bytes, _Atomic int *waiter)
{
    hy_flight_t *flight = take(call, &spare_flights, sizeof *flight);

    flight->peer = peer;
    flight->holds = 1;
    flight->weight = sizeof *flight + bytes;
    flight->nclaims = 0;
    flight->waiter = waiter;
    flight->parent = NULL;
    flight->then = NULL;
    flight->number = 0;
    flight->wants_receipt = false;
    flight->copy = NULL;
    peer->load += flight->weight;
    if (waiter)
        atomic_fetch_add_explicit(waiter, 1, memory_order_relaxed);
    return flight;
}

/* Returns 0 if the completion has no claim on the flight. */
HY_INLINE uint64_t find_ticket(const hy_flight_t *flight, const hy_completion_t *completion)
{
    for (int i = 0; i < flight->nclaims; i++)
        if (flight->claims[i].completion == completion)
            return flight->claims[i].ticket;
    return 0;
}

static uint64_t add_claim(hy_flight_t *flight, hy_completion_t *completion)
{
    hy_completion_entry_t *claim = &flight->claims[flight->nclaims++];

    claim->completion = completion;
    claim->flight = flight;
    claim->ticket = atomic_load_explicit(&completion->issued, memory_order_relaxed) + 1;
    if (TAILQ_EMPTY(&completion->claims))
        TAILQ_INIT(&completion->claims);
    TAILQ_INSERT_TAIL(&completion->claims, claim, in_completion);
    atomic_store_explicit(&completion->issued, claim->ticket, memory_order_release);
    hy_network.promises++;
    hy_network.claims_made++;
    return claim->ticket;
}

uint64_t hy_flight_join(hy_flight_t *flight, hy_completion_t *completion)
{
    const uint64_t ticket = find_ticket(flight, completion);

    if (ticket != 0 || flight->nclaims >= HY_FLIGHT_CLAIMS)
        return ticket;
    if (completion->is_shared && find_ticket(flight, &hy_network.shared) == 0)
        (void)add_claim(flight, &hy_network.shared);
    return add_claim(flight, completion);
}

/* Its owner may destroy the completion as soon as it has seen the store. */
static void settle(hy_completion_entry_t *claim)
{
    hy_completion_t *completion = claim->completion;

    TAILQ_REMOVE(&completion->claims, claim, in_completion);
    hy_network.promises--;
    hy_network.claims_settled++;

    const hy_completion_entry_t *oldest = TAILQ_FIRST(&completion->claims);
    atomic_store_explicit(&completion->completed,
                          oldest ? oldest->ticket - 1
                                 : atomic_load_explicit(&completion->issued, memory_order_relaxed),
                          memory_order_release);
}

void hy_flight_release(hy_flight_t *flight)
{
    while (flight && --flight->holds == 0) {
        hy_flight_t *parent = flight->parent;

        for (int i = 0; i < flight->nclaims; i++)
            settle(&flight->claims[i]);
        if (flight->waiter)
            atomic_fetch_sub_explicit(flight->waiter, 1, memory_order_release);
        flight->peer->load -= flight->weight;
        free(flight->copy);
        give_back(&spare_flights, flight);
        flight = parent;
    }
}

/* A flight that fails never lands, so its callers wait until the job has been ended. */
static void finish(hy_flight_t *flight, ucs_status_t status)
{
    if (status != UCS_OK)
        hy_peer_lose(flight->peer, status);
    else if (flight->then)
        flight->then(flight);
    else
        hy_flight_release(flight);
}

void hy_flight_on_done(void *request, ucs_status_t status, void *context)
{
    hy_ucx.ucp_request_free(request);
    finish(context, status);
}

ucp_request_param_t hy_flight_parameters(hy_flight_t *flight)
{
    return (ucp_request_param_t){.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                 UCP_OP_ATTR_FIELD_USER_DATA |
                                                 UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                 .cb.send = hy_flight_on_done,
                                 .user_data = flight,
                                 .memory_type = UCS_MEMORY_TYPE_HOST};
}

void hy_flight_follow(hy_flight_t *flight, ucs_status_ptr_t result)
{
    if (UCS_PTR_IS_PTR(result))
        hy_network.has_left_work = true;
    else
        finish(flight, UCS_PTR_STATUS(result));
}
