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

/* Only the reader uses these. Its sequence numbers count the descriptors. */
static hy_queue_reader_t reader;
static uint64_t issued, finished, issued_from[WRITERS];
static int pushes;
static struct {
    const halyard_descriptor_t *descriptor;
    char *data;
} outstanding[HALYARD_QUEUE_ENTRIES];

static void reset(void)
{
    memset(&queue, 0, sizeof queue);
    memset(&reader, 0, sizeof reader);
    memset(issued_from, 0, sizeof issued_from);
    reader.queue = &queue;
    issued = finished = pushes = 0;
}

static uint64_t load_index(halyard_queue_index_t *which)
{
    return atomic_load_explicit(hy_shared64(&which->position), memory_order_acquire);
}

static void sequence(uint64_t position, uint64_t value)
{
    atomic_store_explicit(hy_shared64(&halyard_descriptor_at(&queue, position)->sequence), value,
                          memory_order_release);
}

/* `pe` names the writer, and `value` counts its descriptors. */
static void post(uint64_t position, halyard_descriptor_t descriptor)
{
    memcpy(halyard_descriptor_at(&queue, position), &descriptor,
           offsetof(halyard_descriptor_t, sequence));
    sequence(position, position + 1);
}

static uint64_t start(const halyard_descriptor_t *descriptor, char *data)
{
    CHECK(descriptor->pe < WRITERS && descriptor->value == issued_from[descriptor->pe]++);
    outstanding[issued % HALYARD_QUEUE_ENTRIES].descriptor = descriptor;
    outstanding[issued % HALYARD_QUEUE_ENTRIES].data = data;
    return ++issued;
}

static void push(void)
{
    pushes++;
}

static bool issue(void)
{
    return hy_queue_issue(&reader, start, push);
}

/* ---- One step at a time ---- */

static void test_indices(void)
{
    reset();
    post(2, (halyard_descriptor_t){.kind = HALYARD_DESCRIPTOR_GET, .units = 3, .value = 1});
    post(5, (halyard_descriptor_t){.kind = HALYARD_DESCRIPTOR_FETCH, .units = 1, .value = 2});
    post(6, (halyard_descriptor_t){
                .kind = HALYARD_DESCRIPTOR_GET, .units = 1, .value = 3, .local = 1});
    CHECK(!issue() && pushes == 0); /* The first descriptor is not written yet. */
    post(0, (halyard_descriptor_t){.kind = HALYARD_DESCRIPTOR_PUT, .units = 2});
    CHECK(issue() && load_index(&queue.issued) == 7 && pushes == 1);

    CHECK(!hy_queue_complete(&reader, 0) && !hy_queue_release(&reader));
    CHECK(hy_queue_complete(&reader, 2) && load_index(&queue.completed) == 5);
    CHECK(hy_queue_complete(&reader, 4) && load_index(&queue.completed) == 7);

    /* A response stays until the writer releases it. A get into GPU memory has none. */
    CHECK(hy_queue_release(&reader) && load_index(&queue.tail) == 2);
    sequence(2, 0);
    CHECK(hy_queue_release(&reader) && load_index(&queue.tail) == 5);
    sequence(5, 0);
    CHECK(hy_queue_release(&reader) && load_index(&queue.tail) == 7);
}

/*
 * A full queue is issued in rounds, and its sequence numbers are not mistaken for the next lap's.
 */
static void test_full_queue(void)
{
    reset();
    for (uint64_t i = 0; i < HALYARD_QUEUE_ENTRIES; i++)
        post(i, (halyard_descriptor_t){.kind = HALYARD_DESCRIPTOR_PUT, .units = 1, .value = i});
    for (uint64_t taken = 0; taken < HALYARD_QUEUE_ENTRIES; taken += HY_DESCRIPTORS_IN_A_ROUND)
        CHECK(pushes == 0 && issue() &&
              load_index(&queue.issued) == taken + HY_DESCRIPTORS_IN_A_ROUND);
    CHECK(!issue() && pushes == 1);
    CHECK(hy_queue_complete(&reader, issued) &&
          load_index(&queue.completed) == HALYARD_QUEUE_ENTRIES);
    CHECK(hy_queue_release(&reader) && load_index(&queue.tail) == HALYARD_QUEUE_ENTRIES);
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
    for (unsigned spins = 0; load_index(which) < least;)
        hy_spin(&spins);
}

static void submit(halyard_descriptor_t descriptor)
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
                                   .value = i});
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
        issue();
        finish_some(&seed);
        hy_queue_complete(&reader, finished);
        hy_queue_release(&reader);
    }
    for (int i = 0; i < WRITERS; i++)
        CHECK(pthread_join(writers[i], NULL) == 0 && issued_from[i] == DESCRIPTORS_EACH);
    hy_queue_release(&reader);
    CHECK(!issue() &&
          load_index(&queue.tail) == atomic_load_explicit(&reserved, memory_order_relaxed));
    CHECK(load_index(&queue.tail) > (uint64_t)10 * HALYARD_QUEUE_ENTRIES);
}

int main(void)
{
    test_indices();
    test_full_queue();
    test_threads();
    return 0;
}
