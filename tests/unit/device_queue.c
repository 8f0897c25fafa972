/*
 * The proxy's end of the device queue. CPU threads write the other end, by the rules of
 * halyard/device/queue.h. The kernels' own code for that is tested in tests/gpu/proxy.cu.
 */
#include "../support/check.h"
#include "diag/wait.h"
#include "gpu/queue_reader.h"

#include <pthread.h>

enum { WRITERS = 3, DESCRIPTORS_EACH = 3000, DESCRIPTORS_FOR_A_GET = 64 };
enum { MOST_UNITS = HALYARD_PIECE_BYTES / HALYARD_UNIT_BYTES + 1 };

static halyard_queue_t queue;
static _Atomic uint64_t reserved;

/* Only the reader uses these. */
static hy_queue_reader_t reader;
static uint64_t issued, finished, issued_from[WRITERS];
static bool refuses;
static struct {
    halyard_descriptor_t *descriptor;
    char *data;
} outstanding[HALYARD_QUEUE_ENTRIES];

static void reset(void)
{
    memset(&queue, 0, sizeof queue);
    memset(issued_from, 0, sizeof issued_from);
    reader = (hy_queue_reader_t){.queue = &queue};
    issued = finished = 0;
}

static uint64_t tail(void)
{
    return atomic_load_explicit(hy_shared64(&queue.tail), memory_order_acquire);
}

static uint64_t taken(void)
{
    return atomic_load_explicit(&reader.taken, memory_order_relaxed);
}

static _Atomic uint32_t *state_at(uint64_t position)
{
    return hy_entry_state(halyard_descriptor_at(&queue, position));
}

static void set_state(uint64_t position, uint32_t state)
{
    atomic_store_explicit(state_at(position), state, memory_order_release);
}

/* `pe` names the writer, and `value` counts its descriptors. */
static void post(uint64_t position, halyard_descriptor_t descriptor)
{
    memcpy(halyard_descriptor_at(&queue, position), &descriptor,
           offsetof(halyard_descriptor_t, state));
    set_state(position, HALYARD_ENTRY_POSTED);
}

static bool start(halyard_descriptor_t *descriptor, char *data)
{
    if (refuses)
        return false;
    CHECK(descriptor->pe < WRITERS && descriptor->value == issued_from[descriptor->pe]++);
    outstanding[issued % HALYARD_QUEUE_ENTRIES].descriptor = descriptor;
    outstanding[issued++ % HALYARD_QUEUE_ENTRIES].data = data;
    return true;
}

static bool take(void)
{
    return hy_queue_take(&reader, start);
}

/* ---- One step at a time ---- */

static void test_indices(void)
{
    reset();
    post(2, (halyard_descriptor_t){.units = 3, .value = 1, .waits = true});
    post(5, (halyard_descriptor_t){.units = 1, .value = 2});
    CHECK(!take()); /* The first descriptor is not written yet. */
    post(0, (halyard_descriptor_t){.units = 2});
    refuses = true;
    CHECK(!take() && taken() == 0);
    refuses = false;
    CHECK(take() && taken() == 6 && !hy_queue_release(&reader));

    /* Descriptors are done in any order, and one that is awaited stays until its writer frees it.
     */
    set_state(5, HALYARD_ENTRY_DONE);
    set_state(2, HALYARD_ENTRY_DONE);
    CHECK(!hy_queue_release(&reader));
    set_state(0, HALYARD_ENTRY_DONE);
    CHECK(hy_queue_release(&reader) && tail() == 2);
    set_state(2, HALYARD_ENTRY_FREE);
    CHECK(hy_queue_release(&reader) && tail() == 6);
}

/* A full queue is taken in rounds, and its descriptors are not mistaken for the next lap's. */
static void test_full_queue(void)
{
    reset();
    for (uint64_t i = 0; i < HALYARD_QUEUE_ENTRIES; i++)
        post(i, (halyard_descriptor_t){.units = 1, .value = i});
    for (uint64_t count = 0; count < HALYARD_QUEUE_ENTRIES; count += HY_DESCRIPTORS_IN_A_ROUND)
        CHECK(take() && taken() == count + HY_DESCRIPTORS_IN_A_ROUND);
    CHECK(!take());
    for (uint64_t i = 0; i < HALYARD_QUEUE_ENTRIES; i++)
        set_state(i, HALYARD_ENTRY_DONE);
    CHECK(hy_queue_release(&reader) && tail() == HALYARD_QUEUE_ENTRIES && !take());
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

static void submit(halyard_descriptor_t descriptor)
{
    const uint64_t position =
        atomic_fetch_add_explicit(&reserved, descriptor.units, memory_order_relaxed);
    char *data = halyard_data_at(&queue, position);

    for (unsigned spins = 0; tail() + HALYARD_QUEUE_ENTRIES < position + descriptor.units;)
        hy_spin(&spins);
    if (descriptor.kind == HALYARD_DESCRIPTOR_PUT)
        fill(&descriptor, data);
    post(position, descriptor);
    if (descriptor.kind == HALYARD_DESCRIPTOR_GET) {
        for (unsigned spins = 0;
             atomic_load_explicit(state_at(position), memory_order_acquire) != HALYARD_ENTRY_DONE;)
            hy_spin(&spins);
        check_data(&descriptor, data);
        set_state(position, HALYARD_ENTRY_FREE);
    }
}

/* The first writer only puts, so it runs ahead until the queue is full. */
static void *write_descriptors(void *number)
{
    const int writer = (int)(intptr_t)number;
    uint64_t seed = (uint64_t)writer;

    for (uint64_t i = 0; i < DESCRIPTORS_EACH; i++) {
        const bool gets = writer > 0 && next_random(&seed) % DESCRIPTORS_FOR_A_GET == 0;

        submit(
            (halyard_descriptor_t){.kind = gets ? HALYARD_DESCRIPTOR_GET : HALYARD_DESCRIPTOR_PUT,
                                   .units = (uint8_t)(1 + next_random(&seed) % MOST_UNITS),
                                   .pe = writer,
                                   .value = i,
                                   .waits = gets});
    }
    return NULL;
}

/* As a network may, this touches a descriptor's data only just before it is complete. */
static void finish_some(uint64_t *seed)
{
    for (uint64_t more = next_random(seed) % 4; more > 0 && finished < issued; more--) {
        const size_t index = finished++ % HALYARD_QUEUE_ENTRIES;

        if (outstanding[index].descriptor->kind == HALYARD_DESCRIPTOR_PUT)
            check_data(outstanding[index].descriptor, outstanding[index].data);
        else
            fill(outstanding[index].descriptor, outstanding[index].data);
        atomic_store_explicit(hy_entry_state(outstanding[index].descriptor), HALYARD_ENTRY_DONE,
                              memory_order_release);
    }
}

static void test_threads(void)
{
    pthread_t writers[WRITERS];
    uint64_t seed = 7;

    reset();
    for (intptr_t i = 0; i < WRITERS; i++)
        CHECK(pthread_create(&writers[i], NULL, write_descriptors, (void *)i) == 0);
    for (unsigned spins = 0; finished < (uint64_t)WRITERS * DESCRIPTORS_EACH; hy_spin(&spins)) {
        take();
        finish_some(&seed);
        hy_queue_release(&reader);
    }
    for (int i = 0; i < WRITERS; i++)
        CHECK(pthread_join(writers[i], NULL) == 0 && issued_from[i] == DESCRIPTORS_EACH);
    hy_queue_release(&reader);
    CHECK(!take() && tail() == atomic_load_explicit(&reserved, memory_order_relaxed));
    CHECK(tail() > (uint64_t)10 * HALYARD_QUEUE_ENTRIES);
}

int main(void)
{
    test_indices();
    test_full_queue();
    test_threads();
    return 0;
}
