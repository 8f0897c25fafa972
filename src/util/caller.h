/* The call site in the program from which the library was entered. */
#ifndef HY_UTIL_CALLER_H
#define HY_UTIL_CALLER_H

#include "util/system.h"

/* Returns NULL if the library is linked into the executable. The backtrace takes microseconds. */
void *hy_caller_find(void);

/* Returns a name such as "program+0x11d4", which addr2line turns into a line of source. */
hy_name_t hy_caller_name(void *caller);

#endif
