#include "summary.h"

#include "text.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ROUTINES = 20, MOST_WAITING_PES = 5 };

static void write_routines(FILE *out, const hy_profile_t *profile)
{
    const size_t count = hy_min(profile->nroutines, MOST_ROUTINES);
    size_t width = strlen("Routine");

    for (size_t i = 0; i < count; i++)
        width = hy_max(width, strlen(profile->routines[i].name));
    fprintf(out, "\n%-*s %12s %10s %9s %7s %9s %9s\n", (int)width, "Routine", "Calls", "Bytes",
            "Time", "Share", "Mean", "Longest");
    for (size_t i = 0; i < count; i++) {
        const hy_tally_t *tally = &profile->routines[i].tally;

        fprintf(
            out, "%-*s %12" PRIu64 " %10s %9s %6.1f%% %9s %9s\n", (int)width,
            profile->routines[i].name, tally->calls,
            tally->bytes ? hy_as_bytes(tally->bytes).text : "-",
            hy_as_time(tally->nanoseconds).text, hy_percent(tally->nanoseconds, profile->recorded),
            hy_as_time(tally->nanoseconds / tally->calls).text, hy_as_time(tally->longest).text);
    }
    if (count < profile->nroutines)
        fprintf(out, "... and %zu more on the page\n", profile->nroutines - count);
}

static void write_pe(FILE *out, const hy_pe_times_t *times)
{
    fprintf(out, "  PE %-6d %9s %6.1f%%%s%s\n", times->pe, hy_as_time(times->in[HY_WAITS]).text,
            hy_percent(times->in[HY_WAITS], times->recorded),
            times->longest_wait ? "  most in " : "",
            times->longest_wait ? times->longest_wait->name : "");
}

void hy_write_summary(FILE *out, const hy_profile_t *profile)
{
    fprintf(out, "\nHalyard profile: %d PE%s, %s. Sums are over all PEs.\n", profile->npes,
            profile->npes == 1 ? "" : "s", hy_as_time(profile->longest_recorded).text);
    write_routines(out, profile);
    fputs("\nPEs that wait most:\n", out);
    for (int i = 0; i < MOST_WAITING_PES && (i == 0 || i < profile->npes - 1); i++)
        write_pe(out, &profile->pes[i]);
    if (profile->npes > 1) {
        fputs("The PE that waits least, which the others may be waiting for:\n", out);
        write_pe(out, &profile->pes[profile->npes - 1]);
    }
    fputs("\n" HY_NOT_COUNTED "\n", out);
    if (profile->events < profile->calls)
        fprintf(out, "The trace has each PE's longest calls: %" PRIu64 " of %" PRIu64 ".\n",
                profile->events, profile->calls);
}
