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

static halyard_queue_t queue;
static _Atomic uint64_t reserved;

/* The reader's alone. Tickets count the orders. */
static hy_queue_reader_t reader;
static uint64_t issued, finished, begun_from[WRITERS];
static int pushes;
static struct {
    const halyard_descriptor_t *descriptor;
    char *data;
} under_way[HALYARD_QUEUE_ENTRIES];

static void reset(void)
{
    memset(&queue, 0, sizeof queue);
    memset(&reader, 0, sizeof reader);
    memset(begun_from, 0, sizeof begun_from);
    reader.queue = &queue;
    issued = finished = pushes = 0;
}

static uint64_t cursor(halyard_queue_index_t *which)
{
    return atomic_load_explicit(hy_shared64(&which->position), memory_order_acquire);
}

static void sequence(uint64_t position, uint64_t value)
{
    atomic_store_explicit(hy_shared64(&halyard_descriptor_at(&queue, position)->sequence), value,
                          memory_order_release);
}

/* `pe` names the writer, and `value` counts its orders. */
static void post(uint64_t position, halyard_descriptor_t descriptor)
{
    memcpy(halyard_descriptor_at(&queue, position), &descriptor,
           offsetof(halyard_descriptor_t, sequence));
    sequence(position, position + 1);
}

static uint64_t start(const halyard_descriptor_t *descriptor, char *data)
{
    CHECK(descriptor->pe < WRITERS && descriptor->value == begun_from[descriptor->pe]++);
    under_way[issued % HALYARD_QUEUE_ENTRIES].descriptor = descriptor;
    under_way[issued % HALYARD_QUEUE_ENTRIES].data = data;
    return ++issued;
}

static void push(void)
{
    pushes++;
}

static bool begin(void)
{
    return hy_queue_issue(&reader, start, push);
}

/* ---- One step at a time ---- */

static void test_cursors(void)
{
    reset();
    post(2, (halyard_descriptor_t){.kind = HALYARD_DESCRIPTOR_GET, .units = 3, .value = 1});
    post(5, (halyard_descriptor_t){.kind = HALYARD_DESCRIPTOR_FETCH, .units = 1, .value = 2});
    post(6, (halyard_descriptor_t){
                .kind = HALYARD_DESCRIPTOR_GET, .units = 1, .value = 3, .local = 1});
    CHECK(!begin() && pushes == 0); /* The first order is not written yet. */
    post(0, (halyard_descriptor_t){.kind = HALYARD_DESCRIPTOR_PUT, .units = 2});
    CHECK(begin() && cursor(&queue.issued) == 7 && pushes == 1);

    CHECK(!hy_queue_complete(&reader, 0) && !hy_queue_release(&reader));
    CHECK(hy_queue_complete(&reader, 2) && cursor(&queue.completed) == 5);
    CHECK(hy_queue_complete(&reader, 4) && cursor(&queue.completed) == 7);

    /* An answer stays until it is given up. A get into GPU memory has none. */
    CHECK(hy_queue_release(&reader) && cursor(&queue.tail) == 2);
    sequence(2, 0);
    CHECK(hy_queue_release(&reader) && cursor(&queue.tail) == 5);
    sequence(5, 0);
    CHECK(hy_queue_release(&reader) && cursor(&queue.tail) == 7);
}

/* A full ring is taken in rounds, and its stamps do not pass for the next lap's. */
static void test_full_ring(void)
{
    reset();
    for (uint64_t i = 0; i < HALYARD_QUEUE_ENTRIES; i++)
        post(i, (halyard_descriptor_t){.kind = HALYARD_DESCRIPTOR_PUT, .units = 1, .value = i});
    for (uint64_t taken = 0; taken < HALYARD_QUEUE_ENTRIES; taken += HY_DESCRIPTORS_IN_A_ROUND)
        CHECK(pushes == 0 && begin() && cursor(&queue.issued) == taken + HY_DESCRIPTORS_IN_A_ROUND);
    CHECK(!begin() && pushes == 1);
    CHECK(hy_queue_complete(&reader, issued) && cursor(&queue.completed) == HALYARD_QUEUE_ENTRIES);
    CHECK(hy_queue_release(&reader) && cursor(&queue.tail) == HALYARD_QUEUE_ENTRIES);
}

/* ---- With threads ---- */

static size_t words_in(const halyard_descriptor_t *descriptor)
{
    return (size_t)descriptor->units * HALYARD_UNIT_BYTES / sizeof(uint64_t);
}

static void fill(const halyard_descriptor_t *descriptor, char *data)
{
    const uint64_t first = hy_mix(descriptor->value, (uint64_t)descriptor->pe);

    for (size_t i = 0; i < words_in(descriptor); i++)
        memcpy(data + i * sizeof first, &(uint64_t){first + i}, sizeof first);
}

static void check_data(const halyard_descriptor_t *descriptor, const char *data)
{
    const uint64_t first = hy_mix(descriptor->value, (uint64_t)descriptor->pe);

    for (size_t i = 0; i < words_in(descriptor); i++)
        CHECK(halyard_word_from(data + i * sizeof first, sizeof first) == first + i);
}

static void await(halyard_queue_index_t *which, uint64_t least)
{
    for (unsigned spins = 0; cursor(which) < least;)
        hy_spin(&spins);
}

static void give_order(halyard_descriptor_t descriptor)
{
    const uint64_t position =
        atomic_fetch_add_explicit(&reserved, descriptor.units, memory_order_relaxed);
    char *data = halyard_data_at(&queue, position);

    await(&queue.tail, hy_saturating_subtract(position + descriptor.units, HALYARD_QUEUE_ENTRIES));
    if (descriptor.kind == HALYARD_DESCRIPTOR_PUT)
        fill(&descriptor, data);
    post(position, descriptor);
    if (descriptor.kind == HALYARD_DESCRIPTOR_GET) {
        await(&queue.completed, position + 1);
        check_data(&descriptor, data);
        sequence(position, 0);
    }
}

/* The first writer only puts, so it runs ahead until the ring is full. */
static void *write_orders(void *number)
{
    const int writer = (int)(intptr_t)number;
    uint64_t seed = (uint64_t)writer;

    for (uint64_t i = 0; i < ORDERS_EACH; i++) {
        const bool gets = writer > 0 && next_random(&seed) % ORDERS_FOR_A_GET == 0;

        give_order(
            (halyard_descriptor_t){.kind = gets ? HALYARD_DESCRIPTOR_GET : HALYARD_DESCRIPTOR_PUT,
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
        const size_t index = finished++ % HALYARD_QUEUE_ENTRIES;

        if (under_way[index].descriptor->kind == HALYARD_DESCRIPTOR_PUT)
            check_data(under_way[index].descriptor, under_way[index].data);
        else
            fill(under_way[index].descriptor, under_way[index].data);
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
        hy_queue_complete(&reader, finished);
        hy_queue_release(&reader);
    }
    for (int i = 0; i < WRITERS; i++)
        CHECK(pthread_join(writers[i], NULL) == 0 && begun_from[i] == ORDERS_EACH);
    hy_queue_release(&reader);
    CHECK(!begin() && cursor(&queue.tail) == atomic_load_explicit(&reserved, memory_order_relaxed));
    CHECK(cursor(&queue.tail) > (uint64_t)10 * HALYARD_QUEUE_ENTRIES);
}

int main(void)
{
    test_cursors();
    test_full_ring();
    test_threads();
    return 0;
}
