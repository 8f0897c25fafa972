#include "gpu/kernel_waits.h"

#include "gpu/caller.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "rma/wait_until.h"
#include "util/settings.h"

#include <stdio.h>

enum { REMEMBERED_BITS = 6 };

/* The state of the dump request. Only the proxy thread uses it. */
static struct {
    bool is_pending;
    uint64_t requested_at, responded_at, printed_at;
    struct {
        uint64_t address, state;
    } remembered[1 << REMEMBERED_BITS];
} dump;

/* Whether the wanted or the seen value has changed since the last report on the same word. */
static bool has_progressed(const halyard_report_t *report)
{
    const size_t index = hy_hash(report->address, REMEMBERED_BITS);
    const uint64_t state = hy_mix(report->value, report->seen);
    const bool has_changed =
        dump.remembered[index].address == report->address && dump.remembered[index].state != state;

    dump.remembered[index].address = report->address;
    dump.remembered[index].state = state;
    return has_changed;
}

static hy_word_wait_t word_wait_of(const halyard_report_t *report)
{
    const int cmp = (int)(report->number % (1 << HALYARD_ELEMENT_SHIFT));
    const halyard_element_t element = (halyard_element_t)(report->number >> HALYARD_ELEMENT_SHIFT);

    return (hy_word_wait_t){
        (void *)report->address, cmp, report->value, report->seen, element, false};
}

static void describe(const halyard_report_t *report, hy_wait_record_t *record)
{
    const halyard_caller_t *caller = &report->caller;
    const uint32_t gpu_index = hy_gpu_index_at(report->address);

    if (gpu_index < HALYARD_GPU_TEAMS) {
        record->kind = HY_WAIT_COLLECTIVE;
        record->wait_group = hy_gpu_wait_group(
            gpu_index, caller->host_call ? HALYARD_STREAM_CHANNEL : HALYARD_KERNEL_CHANNEL);
    } else {
        const hy_word_wait_t wait = word_wait_of(report);

        hy_word_wait_describe(&wait, "the word", record);
    }
    if (caller->host_call)
        return;

    const size_t used = strlen(record->detail);
    snprintf(record->call, sizeof record->call, "%.*s in a kernel", (int)sizeof caller->call - 1,
             caller->call);
    snprintf(record->detail + used, sizeof record->detail - used,
             "%sblock (%u,%u,%u), thread (%u,%u,%u)", used ? ", " : "", caller->block[0],
             caller->block[1], caller->block[2], caller->thread[0], caller->thread[1],
             caller->thread[2]);
}

/* Any thread of a grid may respond, so all threads that are in one call share a wait record. */
static void post(const halyard_report_t *report, uint64_t now)
{
    hy_wait_record_t record = hy_wait_record_make(
        NULL, HY_WAIT_WORD, report->caller.host_call ? report->caller.host_call : "");

    describe(report, &record);
    record.is_on_gpu = true;
    record.owner = hy_hash_text(record.call);
    record.stamp = dump.requested_at;
    if (has_progressed(report) || now - dump.responded_at > HY_WAIT_RECORD_LIFE_NS)
        record.began = record.stamp = now;
    dump.responded_at = now;
    hy_wait_record_post(&record, -1);
}

static void print(const halyard_report_t *report)
{
    const hy_word_wait_t wait = word_wait_of(report);
    char call[HY_CALLER_BYTES];

    hy_name_caller(&report->caller, call);
    hy_warn(call, "waited for the word at %p to be %s %s; it was %s", wait.word,
            hy_comparison_sign(wait.cmp), hy_value_name(wait.wanted, wait.element).text,
            hy_value_name(wait.seen, wait.element).text);
}

/* Such a wait is not posted, because the CPU thread that does the work posts its own record. */
static bool waits_for_proxy(const halyard_report_t *report)
{
    return report->address - (uintptr_t)hy_gpu.state.queue < sizeof *hy_gpu.state.queue;
}

void hy_kernel_waits_start(void)
{
    dump.is_pending = false;
}

void hy_kernel_waits_poll(uint64_t now)
{
    halyard_control_t *control = hy_gpu.state.control;
    const halyard_report_t *report = &control->wait;
    const uint32_t sequence =
        atomic_load_explicit(hy_shared32(&control->dump_request), memory_order_relaxed);
    const bool is_wanted = hy_status_is_dump_requested(now);
    const bool prints = hy_settings.debug && now - dump.printed_at > HY_SECOND;

    if (!dump.is_pending) {
        dump.is_pending = is_wanted || prints;
        dump.requested_at = now;
        if (dump.is_pending)
            atomic_store_explicit(hy_shared32(&control->dump_request), sequence + 1,
                                  memory_order_release);
        return;
    }
    if (atomic_load_explicit(hy_shared32(&control->wait.sequence), memory_order_acquire) !=
        sequence)
        return;
    dump.is_pending = false;
    if (!halyard_is_comparison(word_wait_of(report).cmp))
        return;
    if (prints) {
        print(report);
        dump.printed_at = now;
    }
    if (is_wanted && !waits_for_proxy(report))
        post(report, now);
}
