/* The job's profile: the profiles of all PEs, and their sums. */
#ifndef HY_TOOLS_PROFILE_PROFILE_H
#define HY_TOOLS_PROFILE_PROFILE_H

#include "pe_profile.h"

typedef struct {
    int pe;
    uint64_t recorded;
    uint64_t in[HY_ACTIVITIES];
    const hy_entry_t *longest_wait; /* The routine that it waited in most, or NULL. */
} hy_pe_times_t;

typedef struct {
    int npes;
    hy_pe_profile_t **pe_profiles;

    hy_entry_t *routines; /* By descending time. */
    size_t nroutines;
    hy_pe_times_t *pes; /* By descending time in waits. */
    uint64_t recorded, longest_recorded;
    uint64_t calls, events;
} hy_profile_t;

/* Fills in the rest from `pe_profiles`. Returns false if there is no memory. */
bool hy_profile_sum_up(hy_profile_t *profile);
void hy_profile_free(hy_profile_t *profile);

#endif
