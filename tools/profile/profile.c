#include "profile.h"

#include <stdlib.h>
#include <string.h>

static bool add_entry(hy_profile_t *profile, const hy_entry_t *entry)
{
    for (size_t i = 0; i < profile->nroutines; i++)
        if (strcmp(profile->routines[i].name, entry->name) == 0) {
            hy_tally_add(&profile->routines[i].tally, &entry->tally);
            return true;
        }

    hy_entry_t *more = reallocarray(profile->routines, profile->nroutines + 1, sizeof *more);
    if (!more)
        return false;
    profile->routines = more;
    more[profile->nroutines++] = *entry;
    return true;
}

static bool add_share(hy_profile_t *profile, int pe)
{
    const hy_share_t *share = profile->shares[pe];
    hy_pe_times_t *times = &profile->pes[pe];

    *times = (hy_pe_times_t){.pe = pe, .recorded = share->recorded};
    profile->recorded += share->recorded;
    profile->longest_recorded = hy_max(profile->longest_recorded, share->recorded);
    profile->events += share->nevents;
    for (uint32_t i = 0; i < share->nentries; i++) {
        const hy_entry_t *entry = &hy_entries_of(share)[i];

        if (entry->tally.calls == 0)
            continue;
        if (!add_entry(profile, entry))
            return false;
        profile->calls += entry->tally.calls;
        times->in[entry->activity] += entry->tally.nanoseconds;
        if (entry->activity == HY_WAITS &&
            (!times->longest_wait ||
             entry->tally.nanoseconds > times->longest_wait->tally.nanoseconds))
            times->longest_wait = entry;
    }
    return true;
}

static int falling(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int by_time(const void *a, const void *b)
{
    return falling(((const hy_entry_t *)a)->tally.nanoseconds,
                   ((const hy_entry_t *)b)->tally.nanoseconds);
}

static int by_waiting(const void *a, const void *b)
{
    return falling(((const hy_pe_times_t *)a)->in[HY_WAITS],
                   ((const hy_pe_times_t *)b)->in[HY_WAITS]);
}

bool hy_profile_sum_up(hy_profile_t *profile)
{
    profile->pes = calloc((size_t)profile->npes, sizeof *profile->pes);
    if (!profile->pes)
        return false;
    for (int pe = 0; pe < profile->npes; pe++)
        if (!add_share(profile, pe))
            return false;
    if (profile->routines)
        qsort(profile->routines, profile->nroutines, sizeof *profile->routines, by_time);
    qsort(profile->pes, (size_t)profile->npes, sizeof *profile->pes, by_waiting);
    return true;
}

void hy_profile_free(hy_profile_t *profile)
{
    for (int pe = 0; pe < profile->npes; pe++)
        free(profile->shares[pe]);
    free(profile->shares);
    free(profile->routines);
    free(profile->pes);
}
