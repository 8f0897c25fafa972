/* Keeps another library's leaks from failing a program that was built with LeakSanitizer. */
#ifndef HY_UTIL_LEAKS_H
#define HY_UTIL_LEAKS_H

#include "util/base.h"

/* While any caller has this on, nothing that any thread allocates counts as a leak. */
void hy_leaks_ignore(bool on);

#endif
