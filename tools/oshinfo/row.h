/* The rows of oshinfo's report. */
#ifndef HY_TOOLS_OSHINFO_ROW_H
#define HY_TOOLS_OSHINFO_ROW_H

#include "util/base.h"

#include <errno.h>

/* The name that messages give as their call. */
#define TOOL program_invocation_short_name

void print_row(const char *label, const char *format, ...) HY_PRINTF(2);

#endif
