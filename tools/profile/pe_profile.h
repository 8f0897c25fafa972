/* One PE's profile, in the form in which it is sent to PE 0. */
#ifndef HY_TOOLS_PROFILE_PE_PROFILE_H
#define HY_TOOLS_PROFILE_PE_PROFILE_H

#include "util/base.h"

/* The heat map has at most so many rows. In a larger job, each stands for several PEs. */
enum { HY_MOST_GROUPS = 64 };

/* Class 0 is for no bytes, and class c for up to 2^(c - 1). The last takes all that are larger. */
enum { HY_SIZE_CLASSES = 42 };

enum { HY_NO_PEER = -1 };

typedef enum { HY_WAITS, HY_MOVES, HY_ENQUEUES, HY_MANAGES, HY_ACTIVITIES } hy_activity_t;
typedef enum { HY_SENT, HY_FETCHED, HY_FLOWS } hy_flow_t;

typedef struct {
    uint64_t calls, bytes, nanoseconds, longest;
    uint64_t sizes[HY_SIZE_CLASSES];
} hy_tally_t;

typedef struct {
    char name[60];
    hy_activity_t activity;
    hy_tally_t tally;
} hy_entry_t;

typedef struct {
    uint64_t start, nanoseconds, bytes;
    int32_t peer;
    uint16_t entry, thread;
} hy_event_t;

typedef struct {
    uint64_t calls, bytes;
} hy_volume_t;

/* The entries follow it, and then the events. Times are by the clock of its host. */
typedef struct {
    uint64_t bytes; /* The size, with the entries and events. */
    uint64_t host;
    uint64_t entered, started; /* The first shmem_init, which all PEs leave at about one time. */
    uint64_t recorded;         /* The nanoseconds for which the recorder was on. */
    uint32_t nentries, nevents;
    hy_volume_t traffic[HY_FLOWS][HY_MOST_GROUPS];
} hy_pe_profile_t;

static inline hy_entry_t *hy_entries_of(const hy_pe_profile_t *pe_profile)
{
    return (hy_entry_t *)(pe_profile + 1);
}

static inline hy_event_t *hy_events_of(const hy_pe_profile_t *pe_profile)
{
    return (hy_event_t *)(hy_entries_of(pe_profile) + pe_profile->nentries);
}

static inline int hy_group_size(int npes)
{
    return (npes + HY_MOST_GROUPS - 1) / HY_MOST_GROUPS;
}

static inline void hy_tally_add(hy_tally_t *sum, const hy_tally_t *more)
{
    sum->calls += more->calls;
    sum->bytes += more->bytes;
    sum->nanoseconds += more->nanoseconds;
    sum->longest = hy_max(sum->longest, more->longest);
    for (int i = 0; i < HY_SIZE_CLASSES; i++)
        sum->sizes[i] += more->sizes[i];
}

static inline void hy_volume_add(hy_volume_t *sum, hy_volume_t more)
{
    sum->calls += more.calls;
    sum->bytes += more.bytes;
}

#endif
