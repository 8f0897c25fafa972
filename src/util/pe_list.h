/* Lists of PEs in messages. */
#ifndef HY_UTIL_PE_LIST_H
#define HY_UTIL_PE_LIST_H

#include <stddef.h>

/* Writes a list such as "PEs 0-3,8", of PEs in ascending order. `room` is at least 64. */
void hy_format_pes(char *text, size_t room, const int *pes, int count);

#endif
