/* The summary, for the terminal. */
#ifndef HY_TOOLS_PROFILE_SUMMARY_H
#define HY_TOOLS_PROFILE_SUMMARY_H

#include "profile.h"

#include <stdio.h>

/* The caller must check `out` for errors. */
void hy_write_summary(FILE *out, const hy_profile_t *profile);

#endif
