/* Outputs a profile in its three forms: summary.h, page.h and trace.h. */
#ifndef HY_TOOLS_PROFILE_OUTPUT_H
#define HY_TOOLS_PROFILE_OUTPUT_H

#include "profile.h"

/* Prints the summary, and writes the page and the trace in `folder`. */
void hy_output(const hy_profile_t *profile, const char *folder);

#endif
