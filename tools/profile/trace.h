/* The trace, in the JSON format of Chrome's trace events. */
#ifndef HY_TOOLS_PROFILE_TRACE_H
#define HY_TOOLS_PROFILE_TRACE_H

#include "profile.h"

#include <stdio.h>

/* The caller must check `out` for errors. */
void hy_write_trace(FILE *out, const hy_profile_t *profile);

#endif
