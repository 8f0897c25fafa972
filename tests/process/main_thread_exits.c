/* The process ends with its last thread. With an argument, that one finalizes after main is gone.
 */
#include "../support/check.h"

#include <pthread.h>
#include <shmem.h>

static pthread_t main_thread;

static void *finalize(void *unused)
{
    CHECK(pthread_join(main_thread, NULL) == 0);
    shmem_finalize();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    (void)argv;
    main_thread = pthread_self();
    /* After so many, even a job on one node keeps PMIx for the next. */
    for (int life = 0; life < 16; life++) {
        shmem_init();
        shmem_finalize();
    }
    shmem_init();
    if (argc > 1)
        CHECK(pthread_create(&thread, NULL, finalize, NULL) == 0 && pthread_detach(thread) == 0);
    else
        shmem_finalize();
    pthread_exit(NULL);
}
