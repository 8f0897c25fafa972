#include "cpython.h"

#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* The main thread's state. The handler, on any thread, moves it from BLOCKED to INTERRUPTED. */
enum { RUNNING, BLOCKED, INTERRUPTED };
static atomic_int state;

static _Atomic pthread_t main_thread;
static void (*python_handler)(int);
static timer_t timer;
static pid_t timer_owner; /* A forked child inherits no timer. */

static void handle(int number, siginfo_t *info, void *context)
{
    static const char message[] = "halyard: interrupted in a call that still waits\n";
    const int saved_errno = errno;
    int expected = BLOCKED;

    (void)context;
    if (info->si_code != SI_TIMER) {
        python_handler(number);
        if (atomic_compare_exchange_strong_explicit(&state, &expected, INTERRUPTED,
                                                    memory_order_relaxed, memory_order_relaxed) &&
            timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 1}, NULL) != 0)
            _exit(128 + SIGINT);
    } else if (atomic_load_explicit(&state, memory_order_relaxed) == INTERRUPTED) {
        if (write(STDERR_FILENO, message, sizeof message - 1) < 0 ||
            signal(SIGINT, SIG_DFL) == SIG_ERR || raise(SIGINT) != 0)
            _exit(128 + SIGINT);
    }
    errno = saved_errno;
}

bool hy_py_interrupt_install(pthread_t python_main_thread)
{
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT};
    struct sigaction action;

    if (timer_owner != getpid() && timer_create(CLOCK_MONOTONIC, &expiry, &timer) != 0)
        return false;
    timer_owner = getpid();
    atomic_store_explicit(&main_thread, python_main_thread, memory_order_relaxed);
    if (sigaction(SIGINT, NULL, &action) != 0)
        return false;

    /* Python's handler takes no siginfo. So this is ours, or that of another library. */
    if (action.sa_flags & SA_SIGINFO || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN)
        return true;
    python_handler = action.sa_handler;
    action.sa_sigaction = handle;
    action.sa_flags |= SA_SIGINFO;
    return sigaction(SIGINT, &action, NULL) == 0;
}

static void set_state(int value)
{
    if (pthread_equal(pthread_self(), atomic_load_explicit(&main_thread, memory_order_relaxed)))
        atomic_store_explicit(&state, value, memory_order_relaxed);
}

void hy_py_interrupt_enter(void)
{
    set_state(BLOCKED);
}

/* The timer may still expire, and the handler then does nothing. */
void hy_py_interrupt_leave(void)
{
    set_state(RUNNING);
}
