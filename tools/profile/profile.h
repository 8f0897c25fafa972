/* The job's profile: all PEs' shares, and their sums. */
#ifndef HY_TOOLS_PROFILE_PROFILE_H
#define HY_TOOLS_PROFILE_PROFILE_H

#include "share.h"

typedef struct {
    int pe;
    uint64_t recorded;
    uint64_t in[HY_ACTIVITIES];
    const hy_entry_t *longest_wait; /* The routine that it waited in most, or NULL. */
} hy_pe_times_t;

typedef struct {
    int npes;
    hy_share_t **shares;

    hy_entry_t *routines; /* By falling time. */
    size_t nroutines;
    hy_pe_times_t *pes; /* By falling time in waits. */
    uint64_t recorded, longest_recorded;
    uint64_t calls, events;
} hy_profile_t;

/* Fills in the rest from the shares. False if there is no memory. */
bool hy_profile_sum_up(hy_profile_t *profile);
void hy_profile_free(hy_profile_t *profile);

#endif
