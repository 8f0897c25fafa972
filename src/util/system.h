/* Queries to Linux about this machine and its processes. */
#ifndef HY_UTIL_SYSTEM_H
#define HY_UTIL_SYSTEM_H

#include "util/base.h"

typedef struct {
    char text[256];
} hy_name_t;

hy_name_t hy_host_name(void);
size_t hy_page_bytes(void);

/* Return the first line of a file, or of one in /proc/PID. It is empty if it cannot be read. */
hy_name_t hy_read_line(const char *path);
hy_name_t hy_proc_read_line(int pid, const char *file);

/* Whether this process could open so many more descriptors, up to 32. */
bool hy_has_descriptors(int count);

/* Whether this process has a mapping for all of the range. */
bool hy_process_has_range(const void *address, size_t bytes);

bool hy_process_is_stopped(int pid);

/* Counts this process's threads other than CUDA's, up to `most`. Returns 0 if it cannot. */
int hy_count_threads(int most);

#endif
