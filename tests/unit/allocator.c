/* The allocator, against a model that knows who owns each granule. */
#include "memory/allocator.h"
#include "../support/check.h"

#include <string.h>

enum { GRANULE = 64, GRANULES = 4096, BYTES = GRANULE * GRANULES, BLOCKS = 150, ROUNDS = 50000 };

static hy_allocator_t allocator;
static bool owned[GRANULES], touched[GRANULES];

static void mark(size_t offset, bool taken)
{
    const size_t end = offset + hy_allocator_size_at(&allocator, offset);

    CHECK(offset % GRANULE == 0 && offset < end && end <= BYTES);
    for (size_t granule = offset / GRANULE; granule < end / GRANULE; granule++) {
        CHECK(owned[granule] != taken);
        owned[granule] = taken;
        touched[granule] = true;
    }
}

static bool is_free(size_t offset, size_t bytes)
{
    return offset + bytes <= BYTES &&
           !memchr(&owned[offset / GRANULE], true, hy_round_up(bytes, GRANULE) / GRANULE);
}

static size_t take(size_t bytes, size_t alignment)
{
    const size_t offset = hy_allocator_take("test", &allocator, bytes, alignment);

    if (offset == HY_NO_OFFSET) {
        for (size_t at = 0; at < BYTES; at += hy_max(alignment, GRANULE))
            CHECK(!is_free(at, bytes));
    } else {
        CHECK(offset % alignment == 0);
        CHECK(hy_allocator_size_at(&allocator, offset) == hy_round_up(bytes, GRANULE));
        mark(offset, true);
    }
    return offset;
}

static size_t take_from(size_t bytes, size_t least)
{
    size_t expected = least;

    while (expected < BYTES && !is_free(expected, bytes))
        expected += GRANULE;

    const size_t offset = hy_allocator_take_from("test", &allocator, bytes, least);
    CHECK(offset == (expected < BYTES ? expected : HY_NO_OFFSET));
    if (offset != HY_NO_OFFSET)
        mark(offset, true);
    return offset;
}

static void resize(size_t offset, size_t bytes)
{
    mark(offset, false);
    CHECK(hy_allocator_resize("test", &allocator, offset, bytes) == is_free(offset, bytes));
    mark(offset, true);
}

static size_t release(size_t offset)
{
    mark(offset, false);
    hy_allocator_release("test", &allocator, offset);
    CHECK(hy_allocator_size_at(&allocator, offset) == 0);
    return HY_NO_OFFSET;
}

static void release_pages(const char *call, size_t offset, size_t bytes)
{
    (void)call;
    CHECK(is_free(offset, bytes));
    memset(&touched[offset / GRANULE], false, bytes / GRANULE);
}

/* A sweep reaches every granule that was used and is now free. */
static void sweep(void)
{
    size_t used = 0;

    hy_allocator_sweep("test", &allocator, release_pages);
    for (size_t granule = 0; granule < GRANULES; granule++) {
        CHECK(touched[granule] == owned[granule]);
        used += owned[granule] * GRANULE;
    }
    CHECK(allocator.used_bytes == used && allocator.idle_bytes == 0);
}

static void test_random_use(void)
{
    size_t blocks[BLOCKS];
    uint64_t seed = 1;

    allocator.granule = GRANULE;
    hy_allocator_extend("test", &allocator, BYTES / 2, false);
    hy_allocator_extend("test", &allocator, BYTES / 2, false);
    memset(blocks, 0xff, sizeof blocks);
    for (int round = 0; round < ROUNDS; round++) {
        size_t *block = &blocks[next_random(&seed) % BLOCKS];
        const size_t bytes = 1 + next_random(&seed) % 8000;

        if (*block == HY_NO_OFFSET && round % 4 == 0)
            *block = take_from(bytes, next_random(&seed) % GRANULES * GRANULE);
        else if (*block == HY_NO_OFFSET)
            *block = take(bytes, (size_t)1 << next_random(&seed) % 13);
        else if (next_random(&seed) % 3 == 0)
            resize(*block, bytes);
        else
            *block = release(*block);
        if (round % 100 == 0)
            sweep();
    }
    for (int i = 0; i < BLOCKS; i++)
        if (blocks[i] != HY_NO_OFFSET)
            release(blocks[i]);
    CHECK(hy_allocator_free_tail(&allocator) == BYTES);
    CHECK(take(SIZE_MAX / 2, 1) == HY_NO_OFFSET && take(BYTES, 1) == 0);
    hy_allocator_destroy(&allocator);
}

static void test_pieces_stay_apart(void)
{
    allocator.granule = GRANULE;
    hy_allocator_extend("test", &allocator, 1024, true);
    hy_allocator_extend("test", &allocator, 1024, true);
    CHECK(hy_allocator_take("test", &allocator, 1025, 1) == HY_NO_OFFSET);
    CHECK(hy_allocator_take("test", &allocator, 64, 2048) == 0);
    CHECK(!hy_allocator_resize("test", &allocator, 0, 1025));
    hy_allocator_release("test", &allocator, 0);
    CHECK(hy_allocator_take("test", &allocator, 1025, 1) == HY_NO_OFFSET);
    hy_allocator_destroy(&allocator);
}

int main(void)
{
    test_random_use();
    test_pieces_stay_apart();
    return 0;
}
