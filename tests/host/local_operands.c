/*
 * Telling host memory from GPU memory leaves malloc's heap alone, while another thread grows it.
 * network.sh runs this with UCX's hooks, under which even sbrk(0) moves the break.
 */
#include "memory/local.h"

#include "../support/job.h"

#include <pthread.h>
#include <sys/mman.h>

enum { ROUNDS = 200, BLOCKS = 64, BLOCK_BYTES = 64 * 1024 };

static atomic_bool is_done;

static void *classify(void *page)
{
    while (!atomic_load_explicit(&is_done, memory_order_relaxed))
        CHECK(!hy_is_surely_host_memory(page));
    return NULL;
}

int main(int argc, char **argv)
{
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *blocks[BLOCKS];
    pthread_t thread;

    start_job(argc, argv);
    CHECK(page != MAP_FAILED && hy_is_surely_host_memory(arena));

    /* Only PE 0 works, so that its two threads have a core each. */
    atomic_store_explicit(&is_done, me != 0, memory_order_relaxed);
    CHECK(pthread_create(&thread, NULL, classify, page) == 0);
    for (int round = 0; round < ROUNDS && me == 0; round++) {
        for (int i = 0; i < BLOCKS; i++) {
            CHECK((blocks[i] = malloc(BLOCK_BYTES)) != NULL);
            memset(blocks[i], i, BLOCK_BYTES);
        }
        for (int i = BLOCKS; i-- > 0; free(blocks[i]))
            CHECK(blocks[i][0] == i && blocks[i][BLOCK_BYTES - 1] == i);
    }
    atomic_store_explicit(&is_done, true, memory_order_relaxed);
    CHECK(pthread_join(thread, NULL) == 0);
    return finish_job();
}
