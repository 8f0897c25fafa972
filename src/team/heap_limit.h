/* A heap must have the same capacity on every node, since all PEs allocate alike. */
#ifndef HY_TEAM_HEAP_LIMIT_H
#define HY_TEAM_HEAP_LIMIT_H

#include <shmemx.h>

/* Collective: makes a heap that has just been opened as small as the smallest node's. */
void hy_heap_limit_to_smallest(const char *call, shmemx_space_t space);

#endif
