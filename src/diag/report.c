#include "diag/report.h"

#include "util/clock.h"
#include "util/pe_list.h"
#include "util/system.h"

#include <halyard/device/layout.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COLLECTION_NS (400 * HY_MILLISECOND)

/*
 * Progress is requested repeatedly. Each response replaces the thread's wait record, so the report
 * seldom shows a wait that has ended during the collection.
 */
enum { PROGRESS_REQUESTS = 40 };

/* One thing that one PE is doing. A PE with no wait records has one state, without a call. */
typedef struct {
    int pe;
    bool has_exited;
    hy_wait_record_t record;
    int group; /* The index of the first state that is like this one. */
} state_t;

typedef struct {
    const hy_status_table_t *status_table;
    state_t *states; /* By ascending PE. */
    int count;
    int *pes; /* Scratch space for a list of PEs. */
} report_t;

typedef struct {
    char text[2048];
} line_t;

HY_PRINTF(2) static void add(line_t *line, const char *format, ...)
{
    const size_t used = strlen(line->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line->text + used, sizeof line->text - used, format, arguments);
    va_end(arguments);
}

static void add_pes(line_t *line, const int *pes, int count)
{
    char list[512];

    hy_format_pes(list, sizeof list, pes, count);
    add(line, "%s", list);
}

static const char *describe_without_records(const hy_pe_status_t *pe_status)
{
    const hy_phase_t phase = hy_pe_status_phase(pe_status);
    const int pid = atomic_load_explicit(&pe_status->pid, memory_order_relaxed);

    if (phase == HY_PHASE_GONE)
        return "has exited";
    if (!hy_proc_read_line(pid, "comm").text[0])
        return "has exited, or cannot be seen";
    if (hy_process_is_stopped(pid))
        return "is stopped, by a signal or a debugger";
    switch (phase) {
    case HY_PHASE_ABSENT:
        return "has not called shmem_init";
    case HY_PHASE_STARTING:
        return "is in shmem_init, which waits for all PEs";
    case HY_PHASE_OTHER_TABLE:
        return "is in a job from shmemx_init_attr with other numbers, whose waits are not shown";
    case HY_PHASE_FINALIZING:
    case HY_PHASE_EXITING:
        return "is finalizing";
    case HY_PHASE_FINALIZED:
        return "has finalized, and is still running";
    default:
        return "is in no wait of the library's: it computes, or waits for something else";
    }
}

static void add_states(report_t *report, const hy_pe_status_t *pe_status, uint64_t since)
{
    hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE];
    int count = hy_pe_status_read(pe_status, since, records);

    if (count == 0) {
        records[count++] = (hy_wait_record_t){0};
        snprintf(records->what, sizeof records->what, "%s", describe_without_records(pe_status));
    }
    for (int i = 0; i < count; i++)
        report->states[report->count++] =
            (state_t){hy_pe_status_pe(pe_status), hy_pe_status_phase(pe_status) == HY_PHASE_EXITING,
                      records[i], .group = 0};
}

static bool are_in_same_collective(const hy_wait_record_t *one, const hy_wait_record_t *other)
{
    return one->wait_group.tag == other->wait_group.tag &&
           one->wait_group.start == other->wait_group.start;
}

static bool are_alike(const hy_wait_record_t *one, const hy_wait_record_t *other)
{
    return one->kind == other->kind && strcmp(one->call, other->call) == 0 &&
           strcmp(one->what, other->what) == 0 &&
           (one->kind != HY_WAIT_COLLECTIVE || are_in_same_collective(one, other));
}

static bool has_joined(const report_t *report, int pe, const state_t *waiter)
{
    for (const state_t *state = report->states; state < report->states + report->count; state++)
        if (state->pe == pe && are_in_same_collective(&state->record, &waiter->record))
            return true;
    return false;
}

/* Returns a wait of `pe`'s GPU on the team that a CPU waits on, or NULL. */
static const state_t *find_gpu_collective(const report_t *report, int pe, const state_t *waiter)
{
    for (const state_t *state = report->states; state < report->states + report->count; state++)
        for (unsigned channel = 0; channel < HALYARD_CHANNELS && state->pe == pe; channel++)
            if (state->record.wait_group.tag ==
                hy_channel_tag(waiter->record.wait_group.tag, channel))
                return state;
    return NULL;
}

static void add_absent(line_t *line, const report_t *report, const state_t *waiter)
{
    const hy_wait_group_t *wait_group = &waiter->record.wait_group;
    int absent = 0, elsewhere = 0;

    for (int i = 0; i < wait_group->size; i++) {
        const int pe = wait_group->start +
                       (wait_group->stride > 0 ? i : wait_group->size - 1 - i) * wait_group->stride;

        if (!hy_status_table_find(report->status_table, pe))
            elsewhere++;
        else if (!has_joined(report, pe, waiter))
            report->pes[absent++] = pe;
    }
    if (absent > 0) {
        add_pes(line, report->pes, absent);
        add(line, " to join");

        const state_t *other = find_gpu_collective(report, report->pes[0], waiter);
        if (other)
            add(line,
                "; PE %d is in %s instead, and a CPU's collective never meets a GPU's, so make the "
                "call from the same kind of caller on all PEs",
                other->pe, other->record.call);
    } else if (wait_group->size == 0) {
        add(line, "the rest of its team to join");
    } else {
        add(line, elsewhere > 0 ? "PEs on other hosts to join" : "the others, who have all joined");
    }
}

static void print_group(const report_t *report, int first)
{
    const state_t *state = &report->states[first];
    const hy_wait_record_t *record = &state->record;
    uint64_t longest = 0;
    line_t line = {"halyard: "};
    int count = 0;

    for (const state_t *other = state; other < report->states + report->count; other++) {
        if (other->group != first || (count > 0 && report->pes[count - 1] == other->pe))
            continue;
        report->pes[count++] = other->pe;
        longest = hy_max(longest, other->record.stamp - other->record.began);
    }
    add_pes(&line, report->pes, count);
    add(&line, ": ");
    if (record->call[0])
        add(&line, "%s%s: ", record->call, state->has_exited ? " without shmem_finalize" : "");

    /* A GPU's wait is seen only from the dump request on, so its duration is unknown. */
    if (record->kind == HY_WAIT_PROGRESS)
        add(&line, "is making progress, and has just made this call");
    else if (record->kind == HY_WAIT_TEST)
        add(&line, "keeps testing for ");
    else if (record->is_on_gpu)
        add(&line, "waits for ");
    else if (record->call[0])
        add(&line, "has waited %.1f s for ", (double)longest / (double)HY_SECOND);
    if (record->kind == HY_WAIT_COLLECTIVE)
        add_absent(&line, report, state);
    add(&line, "%s", record->what);
    if (record->detail[0])
        add(&line, " (on PE %d: %s)", state->pe, record->detail);
    fprintf(stderr, "%s\n", line.text);
}

static void print_groups(report_t *report)
{
    state_t *states = report->states;

    for (int i = 0; i < report->count; i++) {
        int first = 0;

        while (first < i && (states[first].group != first ||
                             !are_alike(&states[first].record, &states[i].record)))
            first++;
        states[i].group = first;
    }
    for (int i = 0; i < report->count; i++)
        if (states[i].group == i)
            print_group(report, i);
}

/* CUDA does not show that lazy loading blocks a launch, so this is only a suspicion. */
static bool may_be_loading(const report_t *report, int pe)
{
    bool waits_on_gpu = false;

    for (const state_t *state = report->states; state < report->states + report->count; state++) {
        if (state->pe == pe && state->record.kind == HY_WAIT_PROGRESS)
            return false;
        waits_on_gpu |= state->pe == pe && state->record.is_on_gpu;
    }
    return waits_on_gpu;
}

static void print_lazy_loading(const report_t *report, hy_gpu_loading_t loading, const char *which)
{
    const hy_pe_status_t *first = report->status_table->pes;
    line_t line = {"halyard: "};
    int count = 0;

    for (const hy_pe_status_t *pe_status = first;
         pe_status < first + hy_status_table_count(report->status_table); pe_status++)
        if (hy_pe_status_gpu(pe_status) == loading &&
            may_be_loading(report, hy_pe_status_pe(pe_status)))
            report->pes[count++] = hy_pe_status_pe(pe_status);
    if (count == 0)
        return;
    add_pes(&line, report->pes, count);
    fprintf(stderr,
            "%s: CUDA loads %s at its first launch, which cannot happen while the GPU waits; if a "
            "wait needs such a kernel, set CUDA_MODULE_LOADING=EAGER\n",
            line.text, which);
}

void hy_report(hy_status_table_t *status_table)
{
    const size_t npes = (size_t)hy_status_table_count(status_table);
    report_t report = {.status_table = status_table,
                       .states = calloc(npes * HY_WAIT_RECORDS_OF_A_PE, sizeof(state_t)),
                       .pes = calloc(npes, sizeof(int))};
    const uint64_t since = hy_nanoseconds();

    hy_status_table_request_dump(status_table, COLLECTION_NS);
    for (int i = 0; i < PROGRESS_REQUESTS; i++) {
        atomic_fetch_add_explicit(&status_table->progress_requests, 1, memory_order_relaxed);
        hy_sleep(COLLECTION_NS / PROGRESS_REQUESTS);
    }
    if (report.states && report.pes) {
        for (size_t rank = 0; rank < npes; rank++)
            add_states(&report, &status_table->pes[rank], since);
        print_groups(&report);
        print_lazy_loading(&report, HY_GPU_OTHER_FILES_LAZY,
                           "a kernel of a file that does not include shmem.h");
        print_lazy_loading(&report, HY_GPU_ALL_FILES_LAZY,
                           "each kernel of the program, with a driver before CUDA 12.4,");
    } else {
        fputs("halyard: there is no memory for a report of the PEs' waits\n", stderr);
    }
    free(report.states);
    free(report.pes);
}
