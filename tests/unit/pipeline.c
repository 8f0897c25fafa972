/* The copy pipeline, with a backend that at random is late, partial and out of order. */
#include "cuda/pipeline.h"
#include "../support/check.h"
#include "cuda/thread_pool.h"
#include "shm/copy.h"

enum { GUARD = 256, LARGEST = 5 << 19, RING_MEMORY_BYTES = 1 << 17, UNTOUCHED = 0xee };

typedef struct {
    hy_copy_backend_t backend;
    size_t fails_at; /* It sends no slice from this one on. */
    size_t sent;
    bool has_arrived[LARGEST / HY_BUFFER_ALIGNMENT];
} test_backend_t;

static _Alignas(HY_BUFFER_ALIGNMENT) char source[LARGEST + GUARD], dest[LARGEST + 3 * GUARD],
    pinned[RING_MEMORY_BYTES + GUARD];
static uint64_t seed = 6;

static size_t below(size_t limit)
{
    return next_random(&seed) % limit;
}

static void deliver(test_backend_t *self, const hy_transfer_t *transfer, size_t slice)
{
    const hy_slice_span_t span = hy_transfer_span(transfer, slice, 1);

    if (self->has_arrived[slice])
        return;
    CHECK(((uintptr_t)span.staged - (uintptr_t)span.on_gpu) % HY_BUFFER_ALIGNMENT == 0);
    if (transfer->direction == HY_TO_GPU)
        memcpy(span.on_gpu, span.staged, span.bytes);
    else
        memcpy(span.staged, span.on_gpu, span.bytes);
    self->has_arrived[slice] = true;
}

/* A slice arrives as early as it can, or as late. */
static bool send_some(hy_copy_backend_t *backend, const hy_transfer_t *transfer,
                      hy_progress_t *progress, size_t end)
{
    test_backend_t *self = (test_backend_t *)backend;

    CHECK(progress->sent < end && end <= transfer->slices);
    CHECK(end - progress->completed <= transfer->count);
    for (size_t more = below(end - progress->sent + 1); more > 0; more--) {
        if (progress->sent == self->fails_at)
            return false;
        self->has_arrived[progress->sent] = false;
        if (below(2))
            deliver(self, transfer, progress->sent);
        self->sent = ++progress->sent;
    }
    return true;
}

static bool poll_some(hy_copy_backend_t *backend, const hy_transfer_t *transfer,
                      hy_progress_t *progress)
{
    CHECK(progress->completed < progress->sent && hy_transfer_needs_completions(transfer));
    for (size_t more = below(progress->sent - progress->completed + 1); more > 0; more--)
        deliver((test_backend_t *)backend, transfer, progress->completed++);
    return true;
}

static bool is_untouched(const char *start, size_t bytes)
{
    return bytes == 0 || (start[0] == (char)UNTOUCHED && memcmp(start, start + 1, bytes - 1) == 0);
}

static void check_transfer(hy_direction_t direction, size_t bytes, hy_copy_row_t row, bool fails)
{
    static test_backend_t backend = {.backend = {send_some, poll_some}};
    char *to = dest + GUARD + below(GUARD), *from = source + below(GUARD);
    hy_ring_memory_t memory = {pinned,
                               below(2) ? RING_MEMORY_BYTES : HY_LEAST_RING_MEMORY << below(8), 0};
    hy_transfer_t transfer = {.direction = direction,
                              .on_host = direction == HY_TO_GPU ? from : to,
                              .on_gpu = direction == HY_TO_GPU ? to : from,
                              .bytes = bytes,
                              .workers = hy_thread_pool_wake("test", row.workers)};

    memset(to - GUARD, UNTOUCHED, bytes + 2 * GUARD);
    hy_pipeline_plan(&transfer, row, &memory);
    CHECK(hy_pipeline_allocate_ring(&transfer, &memory) && memory.used <= memory.bytes);
    memset(pinned + memory.used, UNTOUCHED, GUARD);
    backend.fails_at = fails ? below(transfer.slices) : SIZE_MAX;
    backend.sent = 0;

    const size_t done = hy_pipeline_run(&transfer, &backend.backend);
    for (size_t slice = 0; slice < backend.sent; slice++)
        deliver(&backend, &transfer, slice);
    CHECK(fails ? done < bytes : done == bytes);
    CHECK(memcmp(to, from, done) == 0);
    CHECK(is_untouched(to - GUARD, GUARD) && is_untouched(to + bytes, GUARD));
    for (size_t i = done; i < bytes; i++)
        CHECK(to[i] == from[i] || to[i] == (char)UNTOUCHED);
    CHECK(is_untouched(pinned + memory.used, GUARD));
}

static void test_transfers(void)
{
    for (int round = 0; round < 1500; round++) {
        const hy_copy_row_t row = {0, HY_BUFFER_ALIGNMENT * (1 + below(1 << below(7))),
                                   1 + below(HY_MOST_BUFFERS >> below(7)), below(2) * below(4)};
        const size_t edge = row.buffer * (round % 2 ? row.count : 1 + below(3 * row.count));
        const size_t bytes = round % 100 == 0 ? LARGEST : hy_min(edge - 1 + below(3), LARGEST / 16);

        for (hy_direction_t direction = HY_TO_GPU; direction <= HY_FROM_GPU; direction++)
            check_transfer(direction, round % 7 == 1 ? 1 + below(bytes) : bytes, row,
                           round % 5 == 4);
    }
}

/* The rings of small puts lie side by side until the ring memory is full. */
static void test_ring_memory(void)
{
    hy_ring_memory_t memory = {pinned, 1024, 0};
    hy_transfer_t transfer = {.on_gpu = dest + 120, .bytes = 16};

    hy_pipeline_plan(&transfer, (hy_copy_row_t){0, 4096, 8, 0}, &memory);
    for (size_t i = 0; i < 4; i++)
        CHECK(hy_pipeline_allocate_ring(&transfer, &memory) &&
              transfer.ring == pinned + 256 * i + 120);
    CHECK(!hy_pipeline_allocate_ring(&transfer, &memory) && memory.used == 1024);

    /* Idle ring memory is reused from its start only once enough of it has been used. */
    memory.bytes = RING_MEMORY_BYTES;
    hy_pipeline_recycle(&memory);
    CHECK(memory.used == 1024);
    memory.used = RING_MEMORY_BYTES / 2;
    hy_pipeline_recycle(&memory);
    CHECK(memory.used == 0);
}

int main(void)
{
    cpu_set_t processors;

    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (char)below(UNTOUCHED);
    CHECK(hy_copy_select(HY_SIMD_AUTO, HY_MIB));
    CHECK(sched_getaffinity(0, sizeof processors, &processors) == 0);
    hy_thread_pool_start(&processors, 3);
    test_ring_memory();
    test_transfers();
    hy_thread_pool_stop("test");
    return 0;
}
