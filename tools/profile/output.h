/* The three forms of a profile. Writers leave it to their caller to look for errors on `out`. */
#ifndef HY_TOOLS_PROFILE_OUTPUT_H
#define HY_TOOLS_PROFILE_OUTPUT_H

#include "profile.h"

#include <stdio.h>

/* Prints the summary, and writes the page and the trace in `folder`. */
void hy_output(const hy_profile_t *profile, const char *folder);

void hy_write_summary(FILE *out, const hy_profile_t *profile);
void hy_write_page(FILE *out, const hy_profile_t *profile);
void hy_write_trace(FILE *out, const hy_profile_t *profile);

#endif
