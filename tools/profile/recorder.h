/* What this PE has done so far. Its memory does not grow with the number of calls. */
#ifndef HY_TOOLS_PROFILE_RECORDER_H
#define HY_TOOLS_PROFILE_RECORDER_H

#include "pe_profile.h"

/* One for each wrapper. */
typedef struct {
    const char *name;
    hy_activity_t activity;
    void *_Atomic target;
    hy_tally_t *_Atomic tallies; /* One for each stripe, from its first recorded call on. */
    uint16_t entry;
} hy_routine_t;

/* These enclose the time that the library runs. `entered` is when shmem_init was called. */
bool hy_recorder_open(int pe, int npes, uint64_t entered);
void hy_recorder_close(void);

/* For shmem_pcontrol. */
void hy_recorder_switch(bool on);
bool hy_recorder_is_on(void);

/* The event's entry and thread need not be set. A `flow` counts only if it has a peer. */
void hy_recorder_call(hy_routine_t *routine, hy_event_t event, bool has_size, hy_flow_t flow);

/* Adds the traffic of a call with many peers: `to_groups[i]` times `unit` bytes for group i. */
void hy_recorder_add_traffic(hy_flow_t flow, const uint64_t *to_groups, size_t unit);

/* Returns a copy of this PE's profile for the caller to free, or NULL if there is no memory. */
hy_pe_profile_t *hy_recorder_snapshot(void);

#endif
