/* The profiler's text: amounts with their units, the program's command, and warnings. */
#ifndef HY_TOOLS_PROFILE_TEXT_H
#define HY_TOOLS_PROFILE_TEXT_H

#include "util/base.h"

#include <stdio.h>

#define HY_NOT_COUNTED                                                                 \
    "Calls inside kernels are not counted. The time of a call on a stream is that of " \
    "enqueuing it."

typedef struct {
    char text[24];
} hy_amount_t;

hy_amount_t hy_as_bytes(uint64_t bytes);
hy_amount_t hy_as_time(uint64_t nanoseconds);
double hy_percent(uint64_t part, uint64_t whole);

/* Writes this process's command as plain text. `escape` has a code for each of `special`. */
void hy_write_command(FILE *out, const char *special, void (*escape)(FILE *out, char c));

void hy_profiler_set_pe(int pe);
void hy_profiler_warn(const char *format, ...) HY_PRINTF(1);

#endif
