/* An init leaves alone the array that another thread's getenv may be reading, and adds nothing. */
#include "../support/check.h"

#include <pthread.h>
#include <shmem.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { MOST_VARIABLES = 4096 };

static atomic_bool is_done;

static void *read_variable(void *unused)
{
    while (!atomic_load_explicit(&is_done, memory_order_relaxed))
        CHECK(getenv("SET_BY_PROGRAM") != NULL);
    return unused;
}

int main(void)
{
    static char *entries[MOST_VARIABLES];
    size_t count = 0;
    pthread_t reader;

    /* From now on the array is one that setenv would reallocate. */
    CHECK(setenv("SET_BY_PROGRAM", "1", 1) == 0);

    char **const array = environ;
    for (; array[count]; count++) {
        CHECK(count + 1 < MOST_VARIABLES);
        entries[count] = array[count];
    }
    CHECK(pthread_create(&reader, NULL, read_variable, NULL) == 0);
    for (int life = 0; life < 2; life++) {
        shmem_init();
        CHECK(memcmp(array, entries, (count + 1) * sizeof *entries) == 0);
        CHECK(memcmp(environ, entries, (count + 1) * sizeof *entries) == 0);
        shmem_finalize();
    }
    atomic_store_explicit(&is_done, 1, memory_order_relaxed);
    CHECK(pthread_join(reader, NULL) == 0);
    CHECK(setenv("SET_LATER", "1", 1) == 0 && getenv("SET_BY_PROGRAM") && getenv("SET_LATER"));
    return 0;
}
