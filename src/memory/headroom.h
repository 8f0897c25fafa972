/* How much more memory the system would give this process before it kills something. */
#ifndef HY_MEMORY_HEADROOM_H
#define HY_MEMORY_HEADROOM_H

#include "util/base.h"

/* A figure that cannot be read, or has no limit, is SIZE_MAX. */
typedef struct {
    size_t on_machine;
    size_t in_cgroup; /* The least among the cgroups that the process is in. */
    uint64_t cgroup;  /* The inode that identifies that cgroup. */
} hy_headroom_t;

/* `root` is the folder that holds proc and sys: "" except in tests. */
hy_headroom_t hy_headroom_measure(const char *root);

#endif
