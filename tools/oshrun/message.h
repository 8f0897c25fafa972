/* oshrun's own messages, each one line on standard error. */
#ifndef HY_TOOLS_OSHRUN_MESSAGE_H
#define HY_TOOLS_OSHRUN_MESSAGE_H

#include "util/base.h"
#include "util/tool_names.h"

/* These exit statuses are a shell's. */
enum { STATUS_USAGE = 2, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

void print_message(const char *format, ...) HY_PRINTF(1);

/* Exits through the handlers that clean up. */
_Noreturn void die(int status, const char *format, ...) HY_PRINTF(2);

/* Returns a system call's `result`. If that is negative, oshrun dies with errno as the cause. */
int must(const char *action, long result);
void *must_have(const char *action, void *result);

/* A new string, for the caller to free. */
char *formatted(const char *format, ...) HY_PRINTF(1);

#endif
