/*
 * The staging pipeline over the real transports. It knows no CUDA, so here its backend copies host
 * memory, as late as it may. tests/gpu/nonblocking.cu has the same paths with a GPU.
 */
#include "rma/staging.h"
#include "diag/wait.h"
#include "rma/check.h"
#include "serve.h"

#include "../support/job.h"

enum { BYTES = ARENA_BYTES / 2, MOST_COPIES = 256, RUN = 200, RUN_BYTES = 1000 };

static const char *const call = "the test";
static hy_endpoint_t endpoints[2] = {{.exec_context = HY_EXEC_PROXY},
                                     {.exec_context = HY_EXEC_PROXY}};
static char *local;
static uint64_t *signal_word;

/* ---- The backend ---- */

static struct {
    void *dest, *source;
    size_t bytes;
} copies[MOST_COPIES];
static uint64_t started, finished;
static bool enqueues = true;

static bool can_enqueue(const char *caller, const void *operand, bool is_background)
{
    (void)caller, (void)operand, (void)is_background;
    return enqueues;
}

static uint64_t enqueue(const char *caller, bool is_upload, void *buffer, void *operand,
                        size_t bytes)
{
    (void)caller;
    CHECK(enqueues && started - finished < MOST_COPIES);
    copies[started % MOST_COPIES].dest = is_upload ? operand : buffer;
    copies[started % MOST_COPIES].source = is_upload ? buffer : operand;
    copies[started % MOST_COPIES].bytes = bytes;
    return ++started;
}

static void copy_now(const char *caller, void *dest, const void *source, size_t bytes)
{
    (void)caller;
    memcpy(dest, source, bytes);
}

static uint64_t poll_copies(const char *caller)
{
    const size_t oldest = finished % MOST_COPIES;

    CHECK(finished < started);
    copy_now(caller, copies[oldest].dest, copies[oldest].source, copies[oldest].bytes);
    return ++finished;
}

/* ---- Requests ---- */

static char pattern(int pe, size_t i, size_t round)
{
    return (char)(i * 7 + i / 251 + (size_t)pe * 31 + round);
}

static void fill(char *array, size_t round)
{
    for (size_t i = 0; i < BYTES; i++)
        array[i] = pattern(me, i, round);
}

static bool has_pattern(const char *array, size_t first, size_t bytes, int pe, size_t round)
{
    for (size_t i = first; i < first + bytes; i++)
        if (array[i] != pattern(pe, i, round))
            return false;
    return true;
}

static hy_request_t transfer(hy_operation_t operation, size_t offset, size_t bytes)
{
    return (hy_request_t){.operation = operation,
                          .pe = next,
                          .location = hy_check_symmetric(call, "dest", arena + offset, bytes),
                          .bytes = bytes,
                          .local = local + offset,
                          .is_local_on_gpu = true,
                          .is_nonblocking = true};
}

static hy_request_t put_and_add(size_t offset, size_t bytes)
{
    hy_request_t request = transfer(HY_PUT, offset, bytes);

    request.has_signal = true;
    request.signal = hy_check_word(call, "sig_addr", signal_word, sizeof *signal_word);
    request.atomic = HALYARD_ATOMIC_ADD;
    request.operand = 1;
    return request;
}

static void step(hy_wait_t *wait)
{
    if (!hy_staging_progress(call))
        hy_wait_step(wait);
}

static void post(hy_endpoint_t *endpoint, hy_request_t request, _Atomic uint32_t *done)
{
    for (hy_wait_t wait = {0}; !hy_staging_try_request(call, endpoint, &request, done);)
        step(&wait);
}

static void await(_Atomic uint32_t *done)
{
    for (hy_wait_t wait = {0}; atomic_load_explicit(done, memory_order_acquire) == 0;)
        step(&wait);
}

static void begin_round(size_t round)
{
    shmem_barrier_all();
    fill(local, round);
    memset(arena, 0, BYTES);
    *signal_word = 0;
    shmem_barrier_all();
}

/* Returns once the signal has counted `count`. The caller's own requests advance meanwhile. */
static void await_signal(uint64_t count)
{
    for (hy_wait_t wait = {0}; shmem_signal_fetch(signal_word) != count;)
        step(&wait);
}

/* ---- Tests ---- */

static void test_sizes(void)
{
    static const size_t sizes[] = {1, 8, 32768, 32769, HY_LARGE_BUFFER_BYTES + 1, BYTES - 3};

    for (size_t round = 0; round < 2 * HY_COUNT(sizes); round++) {
        const size_t bytes = sizes[round / 2];
        hy_request_t put = put_and_add(3, bytes), get = transfer(HY_GET, 3, bytes);

        /* A blocking put's source is free on return, whoever makes the copies. */
        begin_round(round);
        enqueues = round % 2;
        put.is_nonblocking = get.is_nonblocking = false;
        hy_staging_submit(call, endpoints, &put);
        memset(local, 0, BYTES);
        await_signal(1);
        CHECK(has_pattern(arena, 3, bytes, previous, round) && arena[2] == 0);
        hy_staging_wait(call, endpoints);
        hy_staging_submit(call, endpoints, &get);
        CHECK(has_pattern(local, 3, bytes, me, round) && local[2] == 0);
        hy_staging_wait(call, endpoints);
    }
    enqueues = true;
}

/* Adjacent puts share copies. With or without gaps, the signal comes after all the data. */
static void test_merging(size_t step_bytes)
{
    const uint64_t before = started;

    begin_round(step_bytes);
    for (size_t i = 0; i < RUN; i++)
        post(endpoints, put_and_add(i * step_bytes, RUN_BYTES), NULL);
    await_signal(RUN);
    for (size_t i = 0; i < RUN; i++)
        CHECK(has_pattern(arena, i * step_bytes, RUN_BYTES, previous, step_bytes) &&
              (step_bytes == RUN_BYTES || arena[i * step_bytes + RUN_BYTES] == 0));
    hy_staging_wait(call, endpoints);
    CHECK(started - before == (step_bytes == RUN_BYTES ? 1 : RUN));
}

/* The large put takes a slower way than the words that overwrite it after the fence. */
static void test_fence(void)
{
    static const char word[8] = "fenced";
    hy_request_t small = transfer(HY_PUT, BYTES - sizeof word, sizeof word);

    begin_round(1);
    small.local = (char *)word;
    small.is_local_on_gpu = false;
    post(endpoints, transfer(HY_PUT, 0, BYTES), NULL);
    CHECK(hy_staging_try_fence(call, endpoints));
    post(endpoints, small, NULL);
    hy_staging_wait(call, endpoints);
    shmem_barrier_all();
    CHECK(has_pattern(arena, 0, BYTES - sizeof word, previous, 1) &&
          memcmp(arena + BYTES - sizeof word, word, sizeof word) == 0);
}

/* Words skip the steps. Their source is free when they are done, and a flush still covers them. */
static void test_words(void)
{
    enum { COUNT = 3000 };
    const uint64_t *words = (uint64_t *)arena;
    _Atomic uint32_t done;

    begin_round(4);
    for (uint64_t i = 0; i < 2 * COUNT; i++) {
        hy_request_t put = transfer(HY_PUT, i % COUNT * sizeof i, sizeof i);

        CHECK(i != COUNT || hy_staging_try_fence(call, endpoints));
        put.local = &i;
        put.is_local_on_gpu = false;
        atomic_store_explicit(&done, 0, memory_order_relaxed);
        post(endpoints, put, &done);
        await(&done);
    }
    atomic_store_explicit(&done, 0, memory_order_relaxed);
    CHECK(hy_staging_try_flush(call, endpoints, false, &done));
    await(&done);
    shmem_sync_all();
    for (uint64_t i = 0; i < COUNT; i++)
        CHECK(words[i] == COUNT + i);
    hy_staging_wait(call, endpoints);
}

/* There are more requests than the pipeline holds, and a flush of all covers another endpoint's. */
static void test_many_atomics(void)
{
    enum { COUNT = 6000 };
    _Atomic uint32_t done = 0;
    uint64_t *olds = (uint64_t *)local;

    begin_round(2);
    for (size_t i = 0; i < COUNT; i++) {
        const hy_request_t put = put_and_add(0, 1);
        hy_request_t add = hy_signal_request(&put);

        add.local = &olds[i];
        add.is_local_on_gpu = true;
        post(endpoints, add, NULL);
    }
    CHECK(hy_staging_try_flush(call, &endpoints[1], true, &done));
    await(&done);
    for (size_t i = 0; i < COUNT; i++)
        CHECK(olds[i] == i);
    hy_staging_wait_for_all(call, true);
}

/* One endpoint's word completes while most of another's transfers are still to come. */
static void test_independence(void)
{
    _Atomic uint32_t done = 0;

    begin_round(3);
    for (int i = 0; i < 4 * HY_LARGE_BUFFERS; i++)
        post(endpoints, transfer(HY_PUT, 8, HY_LARGE_BUFFER_BYTES), NULL);
    post(&endpoints[1],
         (hy_request_t){.operation = HY_GET,
                        .pe = me,
                        .location = transfer(HY_GET, 0, 8).location,
                        .bytes = 8,
                        .local = local,
                        .is_local_on_gpu = true},
         &done);
    await(&done);
    CHECK(!hy_completion_is_idle(&endpoints[0].staged) && halyard_word_from(local, 8) == 0);
    hy_staging_wait(call, endpoints);
}

/* Each caller takes these steps in turn, on a part of the arrays of its own. */
enum { PUT, FLUSH_PUT, GET, FLUSH_GET, FETCH_ADD, STEPS };
enum { CALLERS = 3000, CALLER_BYTES = 64 };

typedef struct {
    char data[CALLER_BYTES];
    _Atomic uint32_t done;
    uint32_t posted;
} caller_t;

static bool try_step(caller_t *caller, size_t index)
{
    hy_endpoint_t *endpoint = &endpoints[index % 3 == 0];
    hy_request_t request =
        transfer(caller->posted == GET ? HY_GET : HY_PUT, index * CALLER_BYTES, CALLER_BYTES);

    if (caller->posted == FLUSH_PUT || caller->posted == FLUSH_GET)
        return hy_staging_try_flush(call, endpoint, false, &caller->done);
    if (caller->posted == GET) {
        memset(request.local, 0, CALLER_BYTES);
        if (!hy_staging_try_request(call, endpoint, &request, NULL))
            return false;
        hy_staged_announce(&caller->done);
        return true;
    }
    memcpy(caller->data, request.local, CALLER_BYTES);
    if (caller->posted == FETCH_ADD) {
        request = put_and_add(0, 1);
        request = hy_signal_request(&request);
    }
    request.local = caller->data;
    request.is_local_on_gpu = false;
    return hy_staging_try_request(call, endpoint, &request, &caller->done);
}

/* As a grid's threads do, thousands of callers mix all kinds of request on two endpoints. */
static void test_many_callers(void)
{
    caller_t *callers = shmem_calloc(CALLERS, sizeof *callers);
    uint64_t seed = 1;
    hy_wait_t wait = {0};

    CHECK(callers);
    begin_round(5);
    for (size_t left = (size_t)CALLERS * STEPS; left > 0;) {
        const size_t index = next_random(&seed) % CALLERS;
        caller_t *caller = &callers[index];

        if (caller->posted < STEPS &&
            atomic_load_explicit(&caller->done, memory_order_acquire) == caller->posted &&
            try_step(caller, index)) {
            caller->posted++;
            left--;
        } else if (index % 64 == 0) {
            step(&wait);
        }
    }
    hy_staging_wait_for_all(call, true);
    CHECK(has_pattern(local, 0, (size_t)CALLERS * CALLER_BYTES, me, 5));
    shmem_barrier_all();
    CHECK(*signal_word == CALLERS);
    shmem_free(callers);
}

int main(int argc, char **argv)
{
    static const hy_staging_backend_t backend = {can_enqueue, enqueue, poll_copies, copy_now, NULL};
    static const hy_server_t no_gpu_memory;

    start_job(argc, argv);

    hy_staging_buffers_t *buffers = shmem_align(_Alignof(hy_staging_buffers_t), sizeof *buffers);
    signal_word = (uint64_t *)(arena + BYTES);
    local = malloc(BYTES);
    CHECK(buffers && local);

    /* Only with a server for GPU memory do RPC requests outlast their calls. */
    hy_serve_gpu_with(&no_gpu_memory);
    hy_staging_start(call, &backend, buffers);
    test_sizes();
    test_merging(RUN_BYTES);
    test_merging(RUN_BYTES + 24);
    test_fence();
    test_words();
    test_many_atomics();
    test_independence();
    test_many_callers();
    shmem_barrier_all();
    hy_staging_stop(call);
    hy_serve_gpu_with(NULL);
    free(local);
    shmem_free(buffers);
    return finish_job();
}
