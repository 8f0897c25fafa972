/* The HTML page: one file, with no scripts, that fetches nothing. */
#ifndef HY_TOOLS_PROFILE_PAGE_H
#define HY_TOOLS_PROFILE_PAGE_H

#include "profile.h"

#include <stdio.h>

/* The caller must check `out` for errors. */
void hy_write_page(FILE *out, const hy_profile_t *profile);

#endif
