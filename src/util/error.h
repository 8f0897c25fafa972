/* Messages. Each is one line on standard error that names the PE and the call. */
#ifndef HY_UTIL_ERROR_H
#define HY_UTIL_ERROR_H

#include "util/base.h"
#include "util/tool_names.h"

/* The cause of a failure that the job can survive. It is kept until a PE is chosen to print it. */
typedef struct {
    char text[400];
} hy_reason_t;

/* Sets the PE that messages name. A tool passes HY_NO_PE. */
enum { HY_NO_PE = -2 };
void hy_error_set_pe(int pe);

/* Returns that PE, or the launcher's rank for this process until one has been set. */
int hy_error_pe(void);

/*
 * A handler prints the message and ends the whole job. Without one, as in a tool, a fatal error
 * ends only this process.
 */
typedef void hy_fatal_handler_t(const char *call, const char *text);
void hy_error_set_fatal_handler(hy_fatal_handler_t *handler);

/* The exit status of a fatal error is 1. */
_Noreturn void hy_fatal(const char *call, const char *format, ...) HY_PRINTF(2);
void hy_warn(const char *call, const char *format, ...) HY_PRINTF(2);

/* Fills `reason` and returns false. */
bool hy_fail(hy_reason_t *reason, const char *format, ...) HY_PRINTF(2);

/* Returns a system call's `result`. A negative one is fatal, with errno as the cause. */
long hy_check_system(const char *call, const char *action, long result);

/*
 * Fails unless `count` descriptors are free. Call it before starting a library that would crash, or
 * report another cause, if it ran out of them.
 */
void hy_check_descriptors(const char *call, const char *library, int count);

/* calloc that is fatal when it fails. */
void *hy_allocate(const char *call, size_t count, size_t size);

#endif
