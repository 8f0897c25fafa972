/*
 * Ctrl-C. Python raises KeyboardInterrupt only once the main thread has returned from a call, and
 * the library's waits cannot be cancelled. So a call that goes on for a second ends the process.
 */
#ifndef HY_PY_INTERRUPT_H
#define HY_PY_INTERRUPT_H

#include <pthread.h>
#include <stdbool.h>

/* Chains a handler in front of Python's. Returns false and sets errno if it cannot. */
bool hy_py_interrupt_install(pthread_t python_main_thread);

/* Any thread brackets a blocking call with these. */
void hy_py_interrupt_enter(void);
void hy_py_interrupt_leave(void);

#endif
