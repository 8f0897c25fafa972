/* What Linux tells of this machine and its processes. */
#ifndef HY_UTIL_SYSTEM_H
#define HY_UTIL_SYSTEM_H

#include "util/base.h"

typedef struct {
    char text[256];
} hy_name_t;

hy_name_t hy_host_name(void);
size_t hy_page_bytes(void);

/* The first line of a file of /proc/PID, or nothing. */
hy_name_t hy_process_fact(int pid, const char *file);

/* Whether this process could open so many more descriptors, up to 32. */
bool hy_has_descriptors(int count);

/* Whether this process has a mapping for all of the range. */
bool hy_process_has_range(const void *address, size_t bytes);

bool hy_process_is_stopped(int pid);

/* This process's threads, less CUDA's, up to `most`. It is 0 if there is no telling. */
int hy_count_threads(int most);

#endif
