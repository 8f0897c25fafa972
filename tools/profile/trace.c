/* The job is one process here, since Perfetto keeps the order of threads but not of processes. */
#include "trace.h"

#include "text.h"

#include <inttypes.h>

/* Perfetto takes 0 for the idle task, and 1 for the main thread. */
enum { FIRST_TRACK = 2 };

static void escape(FILE *out, char c)
{
    fprintf(out, "\\%c", c);
}

/* The PEs of a host have one clock. Hosts are aligned by the end of shmem_init. */
static uint64_t origin_of(const hy_profile_t *profile, int pe)
{
    int first = 0;

    while (profile->pe_profiles[first]->host != profile->pe_profiles[pe]->host)
        first++;
    return profile->pe_profiles[first]->started;
}

/* The format's times are in microseconds. */
static void write_time(FILE *out, const char *name, uint64_t nanoseconds)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03u", name, nanoseconds / 1000,
            (unsigned)(nanoseconds % 1000));
}

static void write_event(FILE *out, const hy_entry_t *entry, const hy_event_t *event,
                        int first_track, uint64_t zero)
{
    static const char *const categories[] = {[HY_WAITS] = "wait",
                                             [HY_MOVES] = "transfer",
                                             [HY_ENQUEUES] = "stream",
                                             [HY_MANAGES] = "other"};

    fprintf(out, ",\n{\"ph\":\"X\",\"name\":\"%s\",\"cat\":\"%s\",\"pid\":1,\"tid\":%d",
            entry->name, categories[entry->activity], first_track + event->thread);
    write_time(out, "ts", event->start - zero);
    write_time(out, "dur", event->nanoseconds);
    if (event->peer >= 0)
        fprintf(out, ",\"args\":{\"bytes\":%" PRIu64 ",\"pe\":%d}", event->bytes, event->peer);
    else if (event->bytes)
        fprintf(out, ",\"args\":{\"bytes\":%" PRIu64 "}", event->bytes);
    fputc('}', out);
}

/* Each of its threads has a track. Returns their number. */
static int write_pe(FILE *out, const hy_pe_profile_t *pe_profile, int pe, int first_track,
                    uint64_t zero)
{
    const hy_event_t *events = hy_events_of(pe_profile);
    size_t nthreads = 1;

    for (uint32_t i = 0; i < pe_profile->nevents; i++)
        nthreads = hy_max(nthreads, events[i].thread + 1U);
    /* Perfetto puts the track's number after its name. */
    for (int thread = 0; thread < (int)nthreads; thread++)
        fprintf(out,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":1,\"tid\":%d,\"args\":{\"name\":"
                "\"PE %d, track\"}}",
                first_track + thread, pe);
    for (uint32_t i = 0; i < pe_profile->nevents; i++)
        write_event(out, &hy_entries_of(pe_profile)[events[i].entry], &events[i], first_track,
                    zero);
    return (int)nthreads;
}

void hy_write_trace(FILE *out, const hy_profile_t *profile)
{
    uint64_t lead = 0;

    for (int pe = 0; pe < profile->npes; pe++)
        lead = hy_max(lead, hy_saturating_subtract(origin_of(profile, pe),
                                                   profile->pe_profiles[pe]->entered));
    fputs("{\"displayTimeUnit\":\"ns\",\"otherData\":{\"note\":\"" HY_NOT_COUNTED
          "\"},\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"",
          out);
    hy_write_command(out, "\"\\", escape);
    fputs("\"}}", out);
    for (int pe = 0, track = FIRST_TRACK; pe < profile->npes; pe++)
        track += write_pe(out, profile->pe_profiles[pe], pe, track, origin_of(profile, pe) - lead);
    fputs("\n]}\n", out);
}
