/* The trace, in the JSON format of Chrome's trace events. Each PE is a process. */
#include "tools/profile/output.h"
#include "tools/profile/text.h"

#include <inttypes.h>

static void escape(FILE *out, char c)
{
    fprintf(out, "\\%c", c);
}

/* The PEs of a host have one clock. Hosts are aligned by the end of shmem_init. */
static uint64_t origin_of(const hy_profile_t *profile, int pe)
{
    int first = 0;

    while (profile->shares[first]->host != profile->shares[pe]->host)
        first++;
    return profile->shares[first]->started;
}

/* The format's times are in microseconds. */
static void write_time(FILE *out, const char *name, uint64_t nanoseconds)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03u", name, nanoseconds / 1000,
            (unsigned)(nanoseconds % 1000));
}

/* Perfetto takes 0 for the idle task, and no two processes may have a thread number in common. */
static void write_pe(FILE *out, const hy_share_t *share, int pe, uint64_t zero, int *threads)
{
    static const char *const categories[] = {[HY_WAITS] = "wait",
                                             [HY_MOVES] = "transfer",
                                             [HY_ENQUEUES] = "stream",
                                             [HY_MANAGES] = "other"};
    const int process = *threads + 1;
    int last_thread = 0;

    for (const hy_event_t *event = hy_events_of(share);
         event < hy_events_of(share) + share->nevents; event++) {
        const hy_entry_t *entry = &hy_entries_of(share)[event->entry];

        last_thread = event->thread > last_thread ? event->thread : last_thread;
        fprintf(out, ",\n{\"ph\":\"X\",\"name\":\"%s\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%d",
                entry->name, categories[entry->activity], process, process + event->thread);
        write_time(out, "ts", event->start - zero);
        write_time(out, "dur", event->nanoseconds);
        if (event->peer >= 0)
            fprintf(out, ",\"args\":{\"bytes\":%" PRIu64 ",\"pe\":%d}", event->bytes, event->peer);
        else if (event->bytes)
            fprintf(out, ",\"args\":{\"bytes\":%" PRIu64 "}", event->bytes);
        fputc('}', out);
    }
    fprintf(
        out,
        ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"[PE %d]\"}}",
        process, pe);
    *threads += last_thread + 1;
}

void hy_write_trace(FILE *out, const hy_profile_t *profile)
{
    uint64_t lead = 0;
    int threads = 0;

    for (int pe = 0; pe < profile->npes; pe++)
        lead = hy_max(lead,
                      hy_saturating_subtract(origin_of(profile, pe), profile->shares[pe]->entered));
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"i\",\"s\":\"g\",\"name\":\"start\",\"pid\":1,\"tid\":1,\"ts\":0,\"args\":{"
          "\"command\":\"",
          out);
    hy_write_command(out, "\"\\", escape);
    fputs("\",\"note\":\"" HY_NOT_COUNTED "\"}}", out);
    for (int pe = 0; pe < profile->npes; pe++)
        write_pe(out, profile->shares[pe], pe, origin_of(profile, pe) - lead, &threads);
    fputs("\n]}\n", out);
}
