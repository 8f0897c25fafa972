/* The host's processors, caches and memory, and how its PEs share them. */
#ifndef HY_UTIL_TOPOLOGY_H
#define HY_UTIL_TOPOLOGY_H

#include "util/system.h"

#include <sched.h>

/* A default that keeps hwloc from loading its plug-ins, which cost milliseconds and megabytes. */
#define HY_NO_HWLOC_PLUGINS "HWLOC_PLUGINS_PATH=/dev/null"

/* A number for the last cache of the first of `processors`, or -1 if that is unknown. */
int hy_last_cache_of(const cpu_set_t *processors);

/*
 * Puts `count` members in groups of about its square root, each within one of their `caches`. A
 * group's leader is its first member.
 */
void hy_choose_leaders(int count, const int *caches, int *leader_of);

/* Returns a list such as "0-3,8". */
hy_name_t hy_processors_list(const cpu_set_t *processors);

/* The processors near a PCI device such as "0000:3B:00.0"; all of them if that is unknown. */
void hy_processors_near(const char *bus_id, cpu_set_t *processors);

/* Asks that untouched pages be taken from the memory of `processors`. Returns whether they will. */
bool hy_bind_memory_near(const cpu_set_t *processors, void *start, size_t bytes);

bool hy_processors_overlap(const cpu_set_t *a, const cpu_set_t *b);

/*
 * Spreads `npes` PEs evenly over GPUs or NICs, and returns the device of `pe`. Each PE gets one
 * near its processors unless all of those are full. Every PE computes the same assignment.
 */
enum { HY_MOST_DEVICES = 64 };
int hy_choose_device(int pe, int npes, const cpu_set_t *of_pe, int ndevices,
                     const cpu_set_t *near_device);

/* Counts the other PEs that may run on a processor of `pe`. */
int hy_count_sharers(int pe, int npes, const cpu_set_t *of_pe);

/* How many of its processors are `pe`'s to use, if PEs whose sets overlap share them evenly. */
size_t hy_share_of_processors(int pe, int npes, const cpu_set_t *of_pe);

#endif
