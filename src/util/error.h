/* Messages. Each is one line on standard error that names the PE and the call. */
#ifndef HY_UTIL_ERROR_H
#define HY_UTIL_ERROR_H

#include "util/base.h"
#include "util/tool_names.h"

/* Why something failed that the job can survive, kept until one PE is chosen to print it. */
typedef struct {
    char text[400];
} hy_reason_t;

/* A tool is no PE. */
enum { HY_NO_PE = -2 };
void hy_error_set_pe(int pe);

/* Until it is set, the launcher's number for this process. */
int hy_error_pe(void);

/* A handler prints the message and ends the whole job. Without one, as in a tool, only this process
 * ends. */
typedef void hy_fatal_handler_t(const char *call, const char *text);
void hy_error_set_fatal_handler(hy_fatal_handler_t *handler);

/* The exit status of a fatal error is 1. */
_Noreturn void hy_fatal(const char *call, const char *format, ...) HY_PRINTF(2);
void hy_warn(const char *call, const char *format, ...) HY_PRINTF(2);

/* Fills `reason` and returns false. */
bool hy_fail(hy_reason_t *reason, const char *format, ...) HY_PRINTF(2);

/* For a system call that returned `result`: if negative, fatal with errno's meaning. */
long hy_check_system(const char *call, const char *action, long result);

/* Before starting a library that would crash, or blame something else, if it ran out. */
void hy_check_descriptors(const char *call, const char *library, int count);

/* calloc that is fatal when it fails. */
void *hy_allocate(const char *call, size_t count, size_t size);

#endif
