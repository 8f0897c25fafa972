/* Fibers keep their state across yields and threads, and take none of a thread's. */
#include "../support/check.h"

#include "util/fiber.h"

#include <pthread.h>
#include <signal.h>

enum { FIBERS = 5, DEPTH = 40 };

typedef struct {
    hy_fiber_t *fiber;
    uint64_t seed, result;
} work_t;

static work_t works[FIBERS];

/* Enough values live across the yield to fill the callee-saved registers of both kinds. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is under test. */
static uint64_t descend(uint64_t seed, int depth, bool yields)
{
    const uint64_t a = hy_mix(seed, 1), b = hy_mix(a, 2), c = hy_mix(b, 3), d = hy_mix(c, 4);
    const double x = (double)(a % 1000), y = (double)(b % 1000), z = (double)(c % 1000);
    _Alignas(16) char aligned[16];
    char *volatile address = aligned;

    CHECK((uintptr_t)address % 16 == 0);
    if (yields)
        hy_fiber_yield(depth % 2 == 0);

    const uint64_t below = depth > 1 ? descend(d, depth - 1, yields) : 0;
    return (below + a) * b + (c ^ d) + (uint64_t)((double)(below % 7) * x * y + z);
}

static void run(void *argument)
{
    work_t *work = argument;

    work->result = descend(work->seed, DEPTH, true);
    CHECK(hy_fiber_current() == work->fiber);
}

static void resume_all(int depth)
{
    for (int i = 0; i < FIBERS; i++) {
        CHECK(hy_fiber_resume(works[i].fiber) == (depth == 0       ? HY_FIBER_DONE
                                                  : depth % 2 == 0 ? HY_FIBER_ADVANCED
                                                                   : HY_FIBER_BLOCKED));
        CHECK(hy_fiber_current() == NULL);
    }
}

static void *resume_with_signals_blocked(void *depth)
{
    sigset_t all;

    CHECK(sigfillset(&all) == 0 && pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    resume_all(*(const int *)depth);
    CHECK(pthread_sigmask(SIG_SETMASK, NULL, &all) == 0 && sigismember(&all, SIGUSR1));
    return NULL;
}

int main(void)
{
    for (int i = 0; i < FIBERS; i++)
        works[i].fiber = hy_fiber_new("the test");
    for (int use = 0; use < 2; use++) {
        for (int i = 0; i < FIBERS; i++) {
            works[i].seed = hy_mix((uint64_t)use, (uint64_t)i);
            hy_fiber_start(works[i].fiber, run, &works[i]);
        }
        for (int depth = DEPTH; depth >= 0; depth--) {
            pthread_t thread;

            if (depth % 3 != 0)
                resume_all(depth);
            else
                CHECK(pthread_create(&thread, NULL, resume_with_signals_blocked, &depth) == 0 &&
                      pthread_join(thread, NULL) == 0);
        }
        for (int i = 0; i < FIBERS; i++)
            CHECK(works[i].result == descend(works[i].seed, DEPTH, false));
    }
    for (int i = 0; i < FIBERS; i++)
        hy_fiber_free("the test", works[i].fiber);
    return EXIT_SUCCESS;
}
