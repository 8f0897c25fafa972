/* For a unit test that needs several processes, and has no launcher. */
#ifndef TESTS_SUPPORT_PROCESSES_H
#define TESTS_SUPPORT_PROCESSES_H

#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t *all_processes;

/* Zeroed, and shared with the processes that start later. */
static inline void *shared_memory(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    CHECK(start != MAP_FAILED);
    return start;
}

static inline void process_barrier(void)
{
    const int result = pthread_barrier_wait(all_processes);

    CHECK(result == 0 || result == PTHREAD_BARRIER_SERIAL_THREAD);
}

/* The first to fail ends the caller, and with it the others. */
static inline void run_processes(int count, void (*body)(int rank))
{
    pthread_barrierattr_t attributes;
    int status;

    all_processes = shared_memory(sizeof *all_processes);
    CHECK(pthread_barrierattr_init(&attributes) == 0 &&
          pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED) == 0 &&
          pthread_barrier_init(all_processes, &attributes, (unsigned)count) == 0);
    for (int rank = 0; rank < count; rank++) {
        const pid_t child = fork();

        CHECK(child >= 0);
        if (child == 0) {
            CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
            body(rank);
            exit(EXIT_SUCCESS);
        }
    }
    for (int left = count; left > 0; left--)
        CHECK(wait(&status) > 0 && status == 0);
}

#endif
