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

static bool add_pe_profile(hy_profile_t *profile, int pe)
{
    const hy_pe_profile_t *pe_profile = profile->pe_profiles[pe];
    hy_pe_times_t *times = &profile->pes[pe];

    *times = (hy_pe_times_t){.pe = pe, .recorded = pe_profile->recorded};
    profile->recorded += pe_profile->recorded;
    profile->longest_recorded = hy_max(profile->longest_recorded, pe_profile->recorded);
    profile->events += pe_profile->nevents;
    for (uint32_t i = 0; i < pe_profile->nentries; i++) {
        const hy_entry_t *entry = &hy_entries_of(pe_profile)[i];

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

static int compare_descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int by_time(const void *a, const void *b)
{
    return compare_descending(((const hy_entry_t *)a)->tally.nanoseconds,
                              ((const hy_entry_t *)b)->tally.nanoseconds);
}

static int by_waiting(const void *a, const void *b)
{
    return compare_descending(((const hy_pe_times_t *)a)->in[HY_WAITS],
                              ((const hy_pe_times_t *)b)->in[HY_WAITS]);
}

bool hy_profile_sum_up(hy_profile_t *profile)
{
    profile->pes = calloc((size_t)profile->npes, sizeof *profile->pes);
    if (!profile->pes)
        return false;
    for (int pe = 0; pe < profile->npes; pe++)
        if (!add_pe_profile(profile, pe))
            return false;
    if (profile->routines)
        qsort(profile->routines, profile->nroutines, sizeof *profile->routines, by_time);
    qsort(profile->pes, (size_t)profile->npes, sizeof *profile->pes, by_waiting);
    return true;
}

void hy_profile_free(hy_profile_t *profile)
{
    for (int pe = 0; pe < profile->npes; pe++)
        free(profile->pe_profiles[pe]);
    free(profile->pe_profiles);
    free(profile->routines);
    free(profile->pes);
}
