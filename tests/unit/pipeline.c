/* The ring of the copy engine, with a mover that is late, partial and out of order as it pleases.
 */
#include "cuda/pipeline.h"
#include "../support/check.h"
#include "cuda/thread_pool.h"
#include "shm/copy.h"

enum { GUARD = 256, LARGEST = 5 << 19, ROOM = 1 << 17, UNTOUCHED = 0xee };

typedef struct {
    hy_copy_backend_t mover;
    size_t gives_up_at; /* It sends no slice from this one on. */
    size_t sent;
    bool has_arrived[LARGEST / HY_BUFFER_GRAIN];
} test_mover_t;

static _Alignas(HY_BUFFER_GRAIN) char source[LARGEST + GUARD], dest[LARGEST + 3 * GUARD],
    pinned[ROOM + GUARD];
static uint64_t seed = 6;

static size_t below(size_t limit)
{
    return next_random(&seed) % limit;
}

static void deliver(test_mover_t *self, const hy_transfer_t *transfer, size_t slice)
{
    const hy_run_t run = hy_transfer_run(transfer, slice, 1);

    if (self->has_arrived[slice])
        return;
    CHECK(((uintptr_t)run.staged - (uintptr_t)run.on_gpu) % HY_BUFFER_GRAIN == 0);
    if (transfer->direction == HY_TO_GPU)
        memcpy(run.on_gpu, run.staged, run.bytes);
    else
        memcpy(run.staged, run.on_gpu, run.bytes);
    self->has_arrived[slice] = true;
}

/* A slice arrives as early as it can, or as late. */
static bool send_some(hy_copy_backend_t *mover, const hy_transfer_t *transfer,
                      hy_progress_t *progress, size_t end)
{
    test_mover_t *self = (test_mover_t *)mover;

    CHECK(progress->sent < end && end <= transfer->slices);
    CHECK(end - progress->moved <= transfer->count);
    for (size_t more = below(end - progress->sent + 1); more > 0; more--) {
        if (progress->sent == self->gives_up_at)
            return false;
        self->has_arrived[progress->sent] = false;
        if (below(2))
            deliver(self, transfer, progress->sent);
        self->sent = ++progress->sent;
    }
    return true;
}

static bool poll_some(hy_copy_backend_t *mover, const hy_transfer_t *transfer,
                      hy_progress_t *progress)
{
    CHECK(progress->moved < progress->sent && hy_transfer_awaits_arrivals(transfer));
    for (size_t more = below(progress->sent - progress->moved + 1); more > 0; more--)
        deliver((test_mover_t *)mover, transfer, progress->moved++);
    return true;
}

static bool is_untouched(const char *start, size_t bytes)
{
    return bytes == 0 || (start[0] == (char)UNTOUCHED && memcmp(start, start + 1, bytes - 1) == 0);
}

static void check_transfer(hy_direction_t direction, size_t bytes, hy_copy_row_t row, bool gives_up)
{
    static test_mover_t mover = {.mover = {send_some, poll_some}};
    char *to = dest + GUARD + below(GUARD), *from = source + below(GUARD);
    hy_ring_memory_t room = {pinned, below(2) ? ROOM : HY_LEAST_RING_ROOM << below(8), 0};
    hy_transfer_t transfer = {.direction = direction,
                              .on_host = direction == HY_TO_GPU ? from : to,
                              .on_gpu = direction == HY_TO_GPU ? to : from,
                              .bytes = bytes,
                              .helpers = hy_thread_pool_wake("test", row.helpers)};

    memset(to - GUARD, UNTOUCHED, bytes + 2 * GUARD);
    hy_pipeline_plan(&transfer, row, &room);
    CHECK(hy_pipeline_take_room(&transfer, &room) && room.used <= room.bytes);
    memset(pinned + room.used, UNTOUCHED, GUARD);
    mover.gives_up_at = gives_up ? below(transfer.slices) : SIZE_MAX;
    mover.sent = 0;

    const size_t done = hy_pipeline_run(&transfer, &mover.mover);
    for (size_t slice = 0; slice < mover.sent; slice++)
        deliver(&mover, &transfer, slice);
    CHECK(gives_up ? done < bytes : done == bytes);
    CHECK(memcmp(to, from, done) == 0);
    CHECK(is_untouched(to - GUARD, GUARD) && is_untouched(to + bytes, GUARD));
    for (size_t i = done; i < bytes; i++)
        CHECK(to[i] == from[i] || to[i] == (char)UNTOUCHED);
    CHECK(is_untouched(pinned + room.used, GUARD));
}

static void test_transfers(void)
{
    for (int round = 0; round < 1500; round++) {
        const hy_copy_row_t row = {0, HY_BUFFER_GRAIN * (1 + below(1 << below(7))),
                                   1 + below(HY_MOST_BUFFERS >> below(7)), below(2) * below(4)};
        const size_t edge = row.buffer * (round % 2 ? row.count : 1 + below(3 * row.count));
        const size_t bytes = round % 100 == 0 ? LARGEST : hy_min(edge - 1 + below(3), LARGEST / 16);

        for (hy_direction_t direction = HY_TO_GPU; direction <= HY_FROM_GPU; direction++)
            check_transfer(direction, round % 7 == 1 ? 1 + below(bytes) : bytes, row,
                           round % 5 == 4);
    }
}

/* Small puts lie side by side until the room is full. */
static void test_room(void)
{
    hy_ring_memory_t room = {pinned, 1024, 0};
    hy_transfer_t transfer = {.on_gpu = dest + 120, .bytes = 16};

    hy_pipeline_plan(&transfer, (hy_copy_row_t){0, 4096, 8, 0}, &room);
    for (size_t i = 0; i < 4; i++)
        CHECK(hy_pipeline_take_room(&transfer, &room) && transfer.ring == pinned + 256 * i + 120);
    CHECK(!hy_pipeline_take_room(&transfer, &room) && room.used == 1024);

    /* An idle room starts over only when its rings have moved far enough on. */
    room.bytes = ROOM;
    hy_pipeline_recycle(&room);
    CHECK(room.used == 1024);
    room.used = ROOM / 2;
    hy_pipeline_recycle(&room);
    CHECK(room.used == 0);
}

int main(void)
{
    cpu_set_t processors;

    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (char)below(UNTOUCHED);
    CHECK(hy_copy_select(HY_SIMD_AUTO, HY_MIB));
    CHECK(sched_getaffinity(0, sizeof processors, &processors) == 0);
    hy_thread_pool_start(&processors, 3);
    test_room();
    test_transfers();
    hy_thread_pool_stop("test");
    return 0;
}
