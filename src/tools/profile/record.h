/* What this PE has done so far. Its memory does not grow with the number of calls. */
#ifndef HY_PROFILE_RECORD_H
#define HY_PROFILE_RECORD_H

#include "tools/profile/share.h"

/* One for each wrapper. */
typedef struct hy_routine {
    const char *name;
    hy_activity_t activity;
    void *_Atomic twin;
    hy_tally_t *_Atomic tallies; /* One for each stripe, from its first recorded call on. */
    uint16_t entry;
} hy_routine_t;

/* Around the time that the library runs. `entered`: when shmem_init was called. */
bool hy_record_open(int pe, int npes, uint64_t entered);
void hy_record_close(void);

/* For shmem_pcontrol. */
void hy_record_switch(bool on);
bool hy_record_is_on(void);

/* The event's entry and thread need not be set. A `direction` counts only if it has a peer. */
void hy_record_call(hy_routine_t *routine, hy_event_t event, bool has_size,
                    hy_direction_t direction);

/* `to_groups` times `unit`, for a call with many peers. */
void hy_record_spread(hy_direction_t direction, const uint64_t *to_groups, size_t unit);

/* A copy for the caller to free, or NULL if there is no memory. */
hy_share_t *hy_record_share(void);

#endif
