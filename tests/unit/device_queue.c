/*
 * The proxy's end of the ring of orders. CPU threads write the other end, by the rules of orders.h.
 * Kernels' own code for that is tested in tests/gpu/proxy.cu.
 */
#include "../support/check.h"
#include "diag/wait.h"
#include "gpu/queue_reader.h"

#include <pthread.h>

enum { WRITERS = 3, ORDERS_EACH = 3000, ORDERS_FOR_A_GET = 64 };
enum { MOST_UNITS = HALYARD_PIECE_BYTES / HALYARD_UNIT_BYTES + 1 };

static halyard_ring_t ring;
static _Atomic uint64_t reserved;

/* The reader's alone. Tickets count the orders. */
static hy_order_reader_t reader;
static uint64_t issued, finished, begun_from[WRITERS];
static int pushes;
static struct {
    const halyard_order_t *order;
    char *data;
} under_way[HALYARD_RING_POSITIONS];

static void reset(void)
{
    memset(&ring, 0, sizeof ring);
    memset(&reader, 0, sizeof reader);
    memset(begun_from, 0, sizeof begun_from);
    reader.ring = &ring;
    issued = finished = pushes = 0;
}

static uint64_t cursor(halyard_cursor_t *which)
{
    return atomic_load_explicit(hy_shared64(&which->position), memory_order_acquire);
}

static void stamp(uint64_t position, uint64_t value)
{
    atomic_store_explicit(hy_shared64(&halyard_order_at(&ring, position)->stamp), value,
                          memory_order_release);
}

/* `pe` names the writer, and `value` counts its orders. */
static void post(uint64_t position, halyard_order_t order)
{
    memcpy(halyard_order_at(&ring, position), &order, offsetof(halyard_order_t, stamp));
    stamp(position, position + 1);
}

static uint64_t start(const halyard_order_t *order, char *data)
{
    CHECK(order->pe < WRITERS && order->value == begun_from[order->pe]++);
    under_way[issued % HALYARD_RING_POSITIONS].order = order;
    under_way[issued % HALYARD_RING_POSITIONS].data = data;
    return ++issued;
}

static void push(void)
{
    pushes++;
}

static bool begin(void)
{
    return hy_orders_begin(&reader, start, push);
}

/* ---- One step at a time ---- */

static void test_cursors(void)
{
    reset();
    post(2, (halyard_order_t){.kind = HALYARD_ORDER_GET, .units = 3, .value = 1});
    post(5, (halyard_order_t){.kind = HALYARD_ORDER_FETCH, .units = 1, .value = 2});
    post(6, (halyard_order_t){.kind = HALYARD_ORDER_GET, .units = 1, .value = 3, .local = 1});
    CHECK(!begin() && pushes == 0); /* The first order is not written yet. */
    post(0, (halyard_order_t){.kind = HALYARD_ORDER_PUT, .units = 2});
    CHECK(begin() && cursor(&ring.begun) == 7 && pushes == 1);

    CHECK(!hy_orders_complete(&reader, 0) && !hy_orders_free(&reader));
    CHECK(hy_orders_complete(&reader, 2) && cursor(&ring.completed) == 5);
    CHECK(hy_orders_complete(&reader, 4) && cursor(&ring.completed) == 7);

    /* An answer stays until it is given up. A get into GPU memory has none. */
    CHECK(hy_orders_free(&reader) && cursor(&ring.freed) == 2);
    stamp(2, 0);
    CHECK(hy_orders_free(&reader) && cursor(&ring.freed) == 5);
    stamp(5, 0);
    CHECK(hy_orders_free(&reader) && cursor(&ring.freed) == 7);
}

/* A full ring is taken in rounds, and its stamps do not pass for the next lap's. */
static void test_full_ring(void)
{
    reset();
    for (uint64_t i = 0; i < HALYARD_RING_POSITIONS; i++)
        post(i, (halyard_order_t){.kind = HALYARD_ORDER_PUT, .units = 1, .value = i});
    for (uint64_t taken = 0; taken < HALYARD_RING_POSITIONS; taken += HY_ORDERS_IN_A_ROUND)
        CHECK(pushes == 0 && begin() && cursor(&ring.begun) == taken + HY_ORDERS_IN_A_ROUND);
    CHECK(!begin() && pushes == 1);
    CHECK(hy_orders_complete(&reader, issued) && cursor(&ring.completed) == HALYARD_RING_POSITIONS);
    CHECK(hy_orders_free(&reader) && cursor(&ring.freed) == HALYARD_RING_POSITIONS);
}

/* ---- With threads ---- */

static size_t words_in(const halyard_order_t *order)
{
    return (size_t)order->units * HALYARD_UNIT_BYTES / sizeof(uint64_t);
}

static void fill(const halyard_order_t *order, char *data)
{
    const uint64_t first = hy_mix(order->value, (uint64_t)order->pe);

    for (size_t i = 0; i < words_in(order); i++)
        memcpy(data + i * sizeof first, &(uint64_t){first + i}, sizeof first);
}

static void check_data(const halyard_order_t *order, const char *data)
{
    const uint64_t first = hy_mix(order->value, (uint64_t)order->pe);

    for (size_t i = 0; i < words_in(order); i++)
        CHECK(halyard_word_from(data + i * sizeof first, sizeof first) == first + i);
}

static void await(halyard_cursor_t *which, uint64_t least)
{
    for (unsigned spins = 0; cursor(which) < least;)
        hy_spin(&spins);
}

static void give_order(halyard_order_t order)
{
    const uint64_t position =
        atomic_fetch_add_explicit(&reserved, order.units, memory_order_relaxed);
    char *data = halyard_data_at(&ring, position);

    await(&ring.freed, hy_saturating_subtract(position + order.units, HALYARD_RING_POSITIONS));
    if (order.kind == HALYARD_ORDER_PUT)
        fill(&order, data);
    post(position, order);
    if (order.kind == HALYARD_ORDER_GET) {
        await(&ring.completed, position + 1);
        check_data(&order, data);
        stamp(position, 0);
    }
}

/* The first writer only puts, so it runs ahead until the ring is full. */
static void *write_orders(void *number)
{
    const int writer = (int)(intptr_t)number;
    uint64_t seed = (uint64_t)writer;

    for (uint64_t i = 0; i < ORDERS_EACH; i++) {
        const bool gets = writer > 0 && next_random(&seed) % ORDERS_FOR_A_GET == 0;

        give_order((halyard_order_t){.kind = gets ? HALYARD_ORDER_GET : HALYARD_ORDER_PUT,
                                     .units = (uint8_t)(1 + next_random(&seed) % MOST_UNITS),
                                     .pe = writer,
                                     .value = i});
    }
    return NULL;
}

/* As a network may, this touches an order's data only just before it is complete. */
static void finish_some(uint64_t *seed)
{
    for (uint64_t more = next_random(seed) % 4; more > 0 && finished < issued; more--) {
        const size_t index = finished++ % HALYARD_RING_POSITIONS;

        if (under_way[index].order->kind == HALYARD_ORDER_PUT)
            check_data(under_way[index].order, under_way[index].data);
        else
            fill(under_way[index].order, under_way[index].data);
    }
}

static void test_threads(void)
{
    pthread_t writers[WRITERS];
    uint64_t seed = 7;

    reset();
    for (intptr_t i = 0; i < WRITERS; i++)
        CHECK(pthread_create(&writers[i], NULL, write_orders, (void *)i) == 0);
    for (unsigned spins = 0; finished < (uint64_t)WRITERS * ORDERS_EACH; hy_spin(&spins)) {
        begin();
        finish_some(&seed);
        hy_orders_complete(&reader, finished);
        hy_orders_free(&reader);
    }
    for (int i = 0; i < WRITERS; i++)
        CHECK(pthread_join(writers[i], NULL) == 0 && begun_from[i] == ORDERS_EACH);
    hy_orders_free(&reader);
    CHECK(!begin() && cursor(&ring.freed) == atomic_load_explicit(&reserved, memory_order_relaxed));
    CHECK(cursor(&ring.freed) > (uint64_t)10 * HALYARD_RING_POSITIONS);
}

int main(void)
{
    test_cursors();
    test_full_ring();
    test_threads();
    return 0;
}
