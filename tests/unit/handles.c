/* Handles find their objects, and stale ones never find another's. */
#include "../support/check.h"
#include "util/handle.h"

enum { MANY = 3 * HY_HANDLES_PER_CHUNK };

static hy_handle_table_t table = {.lock = PTHREAD_MUTEX_INITIALIZER};
static int destroyed[MANY];

static void destroy(void *object)
{
    ++*(int *)object;
}

int main(void)
{
    static uintptr_t handles[MANY];

    CHECK(hy_handle_add("test", &table, &destroyed[0], true, 0) == 1);
    for (int i = 1; i < MANY; i++)
        handles[i] = hy_handle_add("test", &table, &destroyed[i], false, 0);
    for (int i = 1; i < MANY; i++)
        CHECK(hy_handle_find(&table, handles[i]) == &destroyed[i]);
    CHECK(!hy_handle_find(&table, 0) && !hy_handle_find(&table, 2) &&
          !hy_handle_find(&table, UINTPTR_MAX));

    CHECK(hy_handle_remove("test", &table, handles[7]) == &destroyed[7]);
    CHECK(!hy_handle_remove("test", &table, handles[7]));

    const uintptr_t successor = hy_handle_add("test", &table, &destroyed[7], false, 0);
    CHECK((uint32_t)successor == (uint32_t)handles[7] && !hy_handle_find(&table, handles[7]));

    /* A handle has its own flags, and none of its predecessor's. */
    for (uint32_t flags = 3 << 20, i = 0; i < 4; i++, flags -= 1 << 20) {
        CHECK(hy_handle_remove("test", &table, handles[8]) == &destroyed[8]);
        handles[8] = hy_handle_add("test", &table, &destroyed[8], false, flags);
        CHECK((uint32_t)handles[8] == (flags | 9));
    }

    hy_handle_clear(&table, destroy);
    for (int i = 0; i < MANY; i++)
        CHECK(destroyed[i] == 1);
    CHECK(hy_handle_add("test", &table, &destroyed[0], true, 0) == 1);
    CHECK(hy_handle_add("test", &table, &destroyed[1], false, 0) != handles[1]);
    hy_handle_clear(&table, destroy);
    return 0;
}
