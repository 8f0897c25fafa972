/* What kernels wait for. The monitor asks on the board, and one waiting thread answers. */
#include "gpu/attachment.h"

#include "rma/wait_until.h"
#include "util/settings.h"

#include <stdio.h>

enum { REMEMBERED_BITS = 6 };

/* The monitor's alone. */
static struct {
    bool is_asking;
    uint64_t asked_at, answered_at, printed_at;
    struct {
        uint64_t address, state;
    } remembered[1 << REMEMBERED_BITS];
} inquiry;

static bool has_moved_on(const halyard_report_t *report)
{
    const size_t index = hy_hash(report->address, REMEMBERED_BITS);
    const uint64_t state = hy_mix(report->value, report->seen);
    const bool has_changed = inquiry.remembered[index].address == report->address &&
                             inquiry.remembered[index].state != state;

    inquiry.remembered[index].address = report->address;
    inquiry.remembered[index].state = state;
    return has_changed;
}

static hy_word_wait_t look_of(const halyard_report_t *report)
{
    const int cmp = (int)(report->number % (1 << HALYARD_ELEMENT_SHIFT));
    const halyard_element_t element = (halyard_element_t)(report->number >> HALYARD_ELEMENT_SHIFT);

    return (hy_word_wait_t){
        (void *)report->address, cmp, report->value, report->seen, element, false};
}

static void describe(const halyard_report_t *report, hy_wait_record_t *record)
{
    const halyard_caller_t *caller = &report->caller;
    const uint64_t gpu_index = (report->address - hy_gpu.state.teams) / hy_gpu.state.team_bytes;

    if (gpu_index < HALYARD_GPU_TEAMS) {
        record->kind = HY_WAIT_COLLECTIVE;
        record->wait_group =
            hy_gpu_wait_group((uint32_t)gpu_index,
                              caller->host_call ? HALYARD_STREAM_CHANNEL : HALYARD_KERNEL_CHANNEL);
    } else {
        const hy_word_wait_t look = look_of(report);

        hy_word_wait_describe(&look, "the word", record);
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

/* A grid's threads answer in no order, so all that are in one call share a memo. */
static void post(const halyard_report_t *report, uint64_t now)
{
    hy_wait_record_t record = hy_wait_record_make(
        NULL, HY_WAIT_WORD, report->caller.host_call ? report->caller.host_call : "");

    describe(report, &record);
    record.is_on_gpu = true;
    record.owner = hy_hash_text(record.call);
    record.stamp = inquiry.asked_at;
    if (has_moved_on(report) || now - inquiry.answered_at > HY_WAIT_RECORD_LIFE_NS)
        record.began = record.stamp = now;
    inquiry.answered_at = now;
    hy_wait_record_post(&record, -1);
}

static void print(const halyard_report_t *report)
{
    const hy_word_wait_t look = look_of(report);
    char call[HY_CALLER_BYTES];

    hy_name_caller(&report->caller, call);
    hy_warn(call, "waited for the word at %p to be %s %s; it was %s", look.word,
            hy_comparison_sign(look.cmp), hy_value_name(look.wanted, look.element).text,
            hy_value_name(look.seen, look.element).text);
}

/* A thread that stands in for the kernel speaks for itself. */
static bool is_for_stand_in(const halyard_report_t *report)
{
    return report->address - (uintptr_t)hy_gpu.state.queue < sizeof *hy_gpu.state.queue;
}

void hy_kernel_waits_start(void)
{
    inquiry.is_asking = false;
}

void hy_kernel_waits_attend(uint64_t now)
{
    halyard_control_t *control = hy_gpu.state.control;
    const halyard_report_t *report = &control->wait;
    const uint32_t ticket =
        atomic_load_explicit(hy_shared32(&control->wait_ticket), memory_order_relaxed);
    const bool is_wanted = hy_status_is_dump_requested(now);
    const bool prints = hy_settings.debug && now - inquiry.printed_at > HY_SECOND;

    if (!inquiry.is_asking) {
        inquiry.is_asking = is_wanted || prints;
        inquiry.asked_at = now;
        if (inquiry.is_asking)
            atomic_store_explicit(hy_shared32(&control->wait_ticket), ticket + 1,
                                  memory_order_release);
        return;
    }
    if (atomic_load_explicit(hy_shared32(&control->wait.ticket), memory_order_acquire) != ticket)
        return;
    inquiry.is_asking = false;
    if (!halyard_is_comparison(look_of(report).cmp))
        return;
    if (prints) {
        print(report);
        inquiry.printed_at = now;
    }
    if (is_wanted && !is_for_stand_in(report))
        post(report, now);
}
