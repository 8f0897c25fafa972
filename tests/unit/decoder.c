/*
 * Fuzzes the handler of active messages, with memory that has a guard page at each end. By itself
 * it mutates valid messages from a seed. With -DFOR_LIBFUZZER it is a target for libFuzzer.
 */
#include "../support/check.h"

#include "serve.h"
#include "shm/copy.h"
#include "ucx/lifecycle.h"
#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/receive.h"

#include <string.h>
#include <sys/mman.h>

enum { PAGE = 65536, NPES = 4, CAPACITY = 600, ROUNDS = 300000 };
#define TOKEN UINT64_C(0x1122334455667788)

typedef struct {
    char bytes[CAPACITY];
    size_t size;
} message_t;

static char *heap, *inputs;
static uint64_t fetched[2]; /* The second is a guard. */

/* A page between two that cannot be touched. */
static char *guarded_page(void)
{
    char *pages = mmap(NULL, 3 * (size_t)PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(pages != MAP_FAILED && mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    return pages + PAGE;
}

static void set_up(void)
{
    CHECK(hy_copy_select(HY_SIMD_AUTO, SIZE_MAX));
    heap = hy_regions[SHMEMX_SPACE_HOST].base = guarded_page();
    hy_region_set_size(&hy_regions[SHMEMX_SPACE_HOST], PAGE);
    inputs = guarded_page();
    hy_regions[HY_REGION_CONSTANT].base = inputs - PAGE;
    hy_region_set_size(&hy_regions[HY_REGION_CONSTANT], PAGE);
}

/* The job begins with a response of 8 bytes expected from PE 1. */
static void begin_job(void)
{
    hy_network_init("test", &(hy_boot_t){.npes = NPES});
    hy_network.token = TOKEN;

    hy_outstanding_t *response = hy_outstanding_new("test", hy_peer_of("test", 1), 0, NULL);
    response->body.data = (char *)fetched;
    response->body.bytes = sizeof *fetched;
    STAILQ_INSERT_TAIL(&response->peer->awaited_responses, response, in_queue);
}

static void end_job(void)
{
    hy_outstanding_release(STAILQ_FIRST(&hy_peer_of("test", 1)->awaited_responses));
    hy_lifecycle_free_state();
    CHECK(fetched[1] == 0);
}

/* The message ends where the guard page begins. */
static const char *deliver(const void *message, size_t size)
{
    return hy_receive_message(memcpy(inputs + PAGE - size, message, size), size);
}

#ifdef FOR_LIBFUZZER

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!heap)
        set_up();
    begin_job();
    deliver(data, hy_min(size / 2, PAGE));
    deliver(data + size / 2, hy_min(size - size / 2, PAGE));
    end_job();
    return 0;
}

#else

static message_t with_header(uint64_t token, uint64_t number)
{
    const hy_am_header_t header = {.token = token, .sender = 1, .number = number};
    message_t message = {.size = sizeof header};

    memcpy(message.bytes, &header, sizeof header);
    return message;
}

static void add(message_t *message, hy_am_entry_t entry, uint64_t payload)
{
    memcpy(message->bytes + message->size, &entry, sizeof entry);
    memcpy(message->bytes + message->size + sizeof entry, &payload, sizeof payload);
    message->size += hy_am_entry_size(&entry);
}

static hy_am_entry_t entry_at(hy_am_entry_kind_t kind, size_t offset, uint32_t bytes)
{
    return (hy_am_entry_t){kind, HALYARD_ATOMIC_ADD, bytes, {SHMEMX_SPACE_HOST, offset}};
}

static uint64_t last_word(void)
{
    return halyard_word_from(heap + PAGE - 8, 8);
}

/* A valid entry precedes the bad one, and must have no effect either. */
static bool is_refused(hy_am_entry_t bad, const char *fault)
{
    message_t message = with_header(TOKEN, 1);

    add(&message, entry_at(HY_AM_PUT, PAGE - 8, 8), 7);
    memcpy(message.bytes + message.size, &bad, sizeof bad);

    const char *reported = deliver(message.bytes, message.size + sizeof bad + 16);
    return reported && strstr(reported, fault) && last_word() == 0;
}

static void test_refusals(void)
{
    message_t foreign = with_header(TOKEN ^ 1, 1);

    begin_job();
    add(&foreign, entry_at(HY_AM_PUT, PAGE - 8, 8), 7);
    CHECK(!deliver(foreign.bytes, foreign.size) && last_word() == 0);
    CHECK(is_refused(entry_at(HY_AM_PUT, PAGE - 15, 16), "beyond"));
    CHECK(is_refused(entry_at(HY_AM_GET, ((size_t)1 << 56) - 1, 2), "beyond"));
    CHECK(is_refused(entry_at(HY_AM_PUT, 0, 17), "cut short"));
    CHECK(is_refused(entry_at(HY_AM_GET, 0, HY_AM_ENTRY_MOST_BYTES + 1), "length"));
    CHECK(is_refused(entry_at(HY_AM_FETCHING_AMO, 4, 8), "aligned"));
    CHECK(is_refused(entry_at(HY_AM_FETCHING_AMO, 0, 16), "aligned"));
    CHECK(is_refused(entry_at(HY_AM_TAGGED_PUT, 0, 16), "other entries"));
    CHECK(is_refused(entry_at(HY_AM_TAGGED_GET, 8, PAGE), "beyond"));
    CHECK(is_refused(entry_at(HY_AM_TAGGED_PUT, 0, HY_SERVER_BUFFER_BYTES + 1), "length"));
    CHECK(is_refused(entry_at(HY_AM_ENTRY_KINDS, 0, 16), "unknown kind"));
    CHECK(is_refused((hy_am_entry_t){HY_AM_FETCHING_AMO, 99, 8, {0, 0}}, "unknown atomic"));
    CHECK(is_refused((hy_am_entry_t){HY_AM_PUT, 0, 16, {SHMEMX_SPACE_DEVICE, 0}}, "beyond"));
    CHECK(is_refused((hy_am_entry_t){HY_AM_PUT, 0, 16, {HY_REGION_CONSTANT, 0}}, "no kind"));
    CHECK(is_refused((hy_am_entry_t){HY_AM_PUT, 0, 16, {255, 0}}, "no kind"));
    end_job();
}

static void test_order(void)
{
    message_t first = with_header(TOKEN, 1), second = with_header(TOKEN, 2);

    begin_job();
    add(&first, entry_at(HY_AM_PUT, PAGE - 8, 8), 40);
    add(&second, entry_at(HY_AM_AMO, PAGE - 8, 8), 2);
    add(&second, entry_at(HY_AM_RESPONSE, 0, 8), 5);
    CHECK(!deliver(second.bytes, second.size) && last_word() == 0);
    CHECK(!deliver(first.bytes, first.size) && last_word() == 42 && fetched[0] == 5);
    CHECK(deliver(first.bytes, first.size) && last_word() == 42);
    end_job();
}

/* A signal must not overtake the tagged data before it, which never comes here. */
static void test_order_after_tagged_data(void)
{
    message_t data = with_header(TOKEN, 1), signal = with_header(TOKEN, 2);
    const uint64_t before = last_word();

    begin_job();
    add(&data, entry_at(HY_AM_TAGGED_PUT, 0, 4096), 0);
    add(&signal, entry_at(HY_AM_AMO, PAGE - 8, 8), 1);
    CHECK(!deliver(data.bytes, data.size) && !deliver(signal.bytes, signal.size));
    CHECK(last_word() == before && !hy_peer_of("test", 1)->needs_ack);
    end_job();
}

static message_t random_message(uint64_t *seed)
{
    message_t message = with_header(TOKEN, next_random(seed) % 3 + 1);

    for (uint64_t count = next_random(seed) % 6; count > 0; count--) {
        const hy_am_entry_kind_t kind = (hy_am_entry_kind_t)(next_random(seed) % HY_AM_ENTRY_KINDS);
        const bool is_word = kind == HY_AM_AMO || kind == HY_AM_FETCHING_AMO || count % 2;
        const uint32_t bytes = is_word ? 8 : (uint32_t)(next_random(seed) % 64 + 1);

        add(&message, entry_at(kind, next_random(seed) % 2 ? 0 : PAGE - bytes, bytes), *seed);
    }
    return message;
}

static void mutate(message_t *message, uint64_t *seed)
{
    static const char edges[] = {0, 1, 7, 8, 0x7f, (char)0x80, (char)0xff};

    for (uint64_t count = next_random(seed) % 4; count > 0 && message->size > 0; count--) {
        char *byte = &message->bytes[next_random(seed) % message->size];
        const uint64_t way = next_random(seed) % 8;

        if (way == 0)
            message->size = next_random(seed) % (message->size + 24);
        else if (way < 4)
            *byte = edges[next_random(seed) % sizeof edges];
        else
            *byte = (char)(*byte ^ 1 << next_random(seed) % 8);
    }
}

int main(void)
{
    uint64_t seed = 1;
    int refused = 0;

    set_up();
    test_refusals();
    test_order();
    test_order_after_tagged_data();
    for (int round = 0; round < ROUNDS; round += 4) {
        begin_job();
        for (int i = 0; i < 4; i++) {
            message_t message = random_message(&seed);

            mutate(&message, &seed);
            refused += deliver(message.bytes, message.size) != NULL;
        }
        end_job();
    }
    printf("%d of %d messages were refused\n", refused, ROUNDS);
    CHECK(refused > ROUNDS / 10 && refused < ROUNDS - ROUNDS / 10);
    return 0;
}

#endif
