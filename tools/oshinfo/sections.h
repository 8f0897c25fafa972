/* The parts of oshinfo's report that depend on the build. What is absent is explained. */
#ifndef HY_TOOLS_OSHINFO_SECTIONS_H
#define HY_TOOLS_OSHINFO_SECTIONS_H

#include "util/base.h"

#include <errno.h>

#define TOOL program_invocation_short_name

void print_row(const char *label, const char *format, ...) HY_PRINTF(2);

void print_gpus(void);
void print_network(void);

#endif
