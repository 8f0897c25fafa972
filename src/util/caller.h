/* The place in the program from which the library was called. */
#ifndef HY_UTIL_CALLER_H
#define HY_UTIL_CALLER_H

#include "util/system.h"

/* NULL if the library is part of the executable. It takes microseconds. */
void *hy_caller_find(void);

/* As "program+0x11d4", which addr2line turns into a line of source. */
hy_name_t hy_caller_name(void *caller);

#endif
