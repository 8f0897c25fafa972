#include "recorder.h"

#include "util/clock.h"
#include "util/system.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STRIPES = 16, MOST_ROUTINES = 4096 };

/* Perfetto is still quick with JOB_EVENTS events, which the PEs divide among them. */
enum { JOB_EVENTS = 1 << 18, MOST_PE_EVENTS = 1 << 15, LEAST_PE_EVENTS = 1 << 8 };

/* Threads count in different stripes, so that they do not wait for each other. */
typedef struct {
    _Alignas(HY_CACHE_PAIR) pthread_mutex_t lock;
    hy_volume_t traffic[HY_FLOWS][HY_MOST_GROUPS];
} stripe_t;

static stripe_t stripes[STRIPES];
static atomic_uint nthreads;
static HY_THREAD_LOCAL unsigned thread; /* From 1. */

static atomic_bool is_on;
static _Atomic uint64_t shortest_kept; /* 0 until `events` is full. */

/*
 * This lock guards all variables below. The sizes change only while `is_on` is false; its release
 * store publishes them to the acquire load in hy_recorder_is_on.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_open, is_paused;
static uint64_t on_since;
static int own_pe, job_size, group_size;
static hy_pe_profile_t head;
static hy_routine_t *routines[MOST_ROUTINES];
static hy_event_t *events; /* The longest so far: a heap, with the shortest on top. */
static size_t most_events;

/* Locking and unlocking cannot fail on a default mutex. */
static void lock_mutex(pthread_mutex_t *mutex)
{
    (void)pthread_mutex_lock(mutex);
}

static void unlock_mutex(pthread_mutex_t *mutex)
{
    (void)pthread_mutex_unlock(mutex);
}

bool hy_recorder_is_on(void)
{
    return atomic_load_explicit(&is_on, memory_order_acquire);
}

static void update_is_on(uint64_t now)
{
    if (hy_recorder_is_on())
        head.recorded += now - on_since;
    on_since = now;
    atomic_store_explicit(&is_on, is_open && !is_paused, memory_order_release);
}

static hy_tally_t *tallies_of(hy_routine_t *routine)
{
    return atomic_load_explicit(&routine->tallies, memory_order_acquire);
}

static void reset(int pe, int npes, uint64_t entered)
{
    for (uint32_t i = 0; i < head.nentries; i++)
        memset(tallies_of(routines[i]), 0, STRIPES * sizeof(hy_tally_t));
    for (stripe_t *stripe = stripes; stripe < stripes + STRIPES; stripe++)
        *stripe = (stripe_t){.lock = PTHREAD_MUTEX_INITIALIZER};
    head = (hy_pe_profile_t){.host = hy_hash_text(hy_host_name().text),
                             .entered = entered,
                             .started = hy_nanoseconds(),
                             .nentries = head.nentries};
    own_pe = pe;
    job_size = npes;
    group_size = hy_group_size(npes);
    most_events = hy_max(hy_min(JOB_EVENTS / npes, MOST_PE_EVENTS), LEAST_PE_EVENTS);
    free(events);
    events = malloc(most_events * sizeof *events);
    atomic_store_explicit(&shortest_kept, 0, memory_order_relaxed);
}

/* A program that starts the library again goes on with its record, unless it is in another job. */
bool hy_recorder_open(int pe, int npes, uint64_t entered)
{
    lock_mutex(&lock);
    if (!events || pe != own_pe || npes != job_size)
        reset(pe, npes, entered);

    const bool has_memory = is_open = events != NULL;
    update_is_on(entered);
    unlock_mutex(&lock);
    return has_memory;
}

void hy_recorder_close(void)
{
    lock_mutex(&lock);
    is_open = false;
    update_is_on(hy_nanoseconds());
    unlock_mutex(&lock);
}

void hy_recorder_switch(bool on)
{
    lock_mutex(&lock);
    is_paused = !on;
    update_is_on(hy_nanoseconds());
    unlock_mutex(&lock);
}

static HY_COLD hy_tally_t *register_routine(hy_routine_t *routine)
{
    lock_mutex(&lock);

    hy_tally_t *tallies = tallies_of(routine);
    if (!tallies && head.nentries < MOST_ROUTINES && (tallies = calloc(STRIPES, sizeof *tallies))) {
        routine->entry = (uint16_t)head.nentries;
        routines[head.nentries++] = routine;
        atomic_store_explicit(&routine->tallies, tallies, memory_order_release);
    }
    unlock_mutex(&lock);
    return tallies;
}

static void push(hy_event_t event)
{
    size_t at = head.nevents++;

    for (; at > 0 && events[(at - 1) / 2].nanoseconds > event.nanoseconds; at = (at - 1) / 2)
        events[at] = events[(at - 1) / 2];
    events[at] = event;
}

static void replace_shortest(hy_event_t event)
{
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < most_events; at = child) {
        child +=
            child + 1 < most_events && events[child + 1].nanoseconds < events[child].nanoseconds;
        if (events[child].nanoseconds >= event.nanoseconds)
            break;
        events[at] = events[child];
    }
    events[at] = event;
}

static void keep(hy_event_t event)
{
    lock_mutex(&lock);
    if (head.nevents < most_events)
        push(event);
    else if (event.nanoseconds > events[0].nanoseconds)
        replace_shortest(event);
    if (head.nevents == most_events)
        atomic_store_explicit(&shortest_kept, events[0].nanoseconds + 1, memory_order_relaxed);
    unlock_mutex(&lock);
}

static unsigned own_stripe(void)
{
    if (HY_UNLIKELY(!thread))
        thread = atomic_fetch_add_explicit(&nthreads, 1, memory_order_relaxed) + 1;
    return thread % STRIPES;
}

static size_t size_class(size_t bytes)
{
    return bytes <= 1 ? bytes : hy_min(hy_log2(bytes - 1) + 2, HY_SIZE_CLASSES - 1);
}

void hy_recorder_call(hy_routine_t *routine, hy_event_t event, bool has_size, hy_flow_t flow)
{
    const unsigned stripe = own_stripe();
    hy_tally_t *tally = tallies_of(routine);

    if (HY_UNLIKELY(!tally) && !(tally = register_routine(routine)))
        return;
    tally += stripe;
    lock_mutex(&stripes[stripe].lock);
    tally->calls++;
    tally->bytes += event.bytes;
    tally->nanoseconds += event.nanoseconds;
    tally->longest = hy_max(tally->longest, event.nanoseconds);
    tally->sizes[size_class(event.bytes)] += has_size;
    if (event.peer >= 0 && event.peer < job_size)
        hy_volume_add(&stripes[stripe].traffic[flow][event.peer / group_size],
                      (hy_volume_t){1, event.bytes});
    unlock_mutex(&stripes[stripe].lock);

    event.entry = routine->entry;
    event.thread = (uint16_t)(thread - 1);
    if (event.nanoseconds >= atomic_load_explicit(&shortest_kept, memory_order_relaxed))
        keep(event);
}

void hy_recorder_add_traffic(hy_flow_t flow, const uint64_t *to_groups, size_t unit)
{
    stripe_t *stripe = &stripes[own_stripe()];

    lock_mutex(&stripe->lock);
    for (int group = 0; group * group_size < job_size; group++)
        hy_volume_add(&stripe->traffic[flow][group],
                      (hy_volume_t){to_groups[group] > 0, to_groups[group] * unit});
    unlock_mutex(&stripe->lock);
}

static void add_stripe(hy_pe_profile_t *pe_profile, int stripe)
{
    lock_mutex(&stripes[stripe].lock);
    for (uint32_t i = 0; i < pe_profile->nentries; i++)
        hy_tally_add(&hy_entries_of(pe_profile)[i].tally, &tallies_of(routines[i])[stripe]);
    for (int flow = 0; flow < HY_FLOWS; flow++)
        for (int group = 0; group < HY_MOST_GROUPS; group++)
            hy_volume_add(&pe_profile->traffic[flow][group], stripes[stripe].traffic[flow][group]);
    unlock_mutex(&stripes[stripe].lock);
}

hy_pe_profile_t *hy_recorder_snapshot(void)
{
    lock_mutex(&lock);
    head.bytes = sizeof head + head.nentries * sizeof(hy_entry_t) + head.nevents * sizeof *events;

    hy_pe_profile_t *pe_profile = events ? calloc(1, head.bytes) : NULL;
    if (pe_profile) {
        *pe_profile = head;
        for (uint32_t i = 0; i < head.nentries; i++) {
            hy_entry_t *entry = &hy_entries_of(pe_profile)[i];

            snprintf(entry->name, sizeof entry->name, "%s", routines[i]->name);
            entry->activity = routines[i]->activity;
        }
        for (int stripe = 0; stripe < STRIPES; stripe++)
            add_stripe(pe_profile, stripe);
        memcpy(hy_events_of(pe_profile), events, head.nevents * sizeof *events);
    }
    unlock_mutex(&lock);
    return pe_profile;
}
