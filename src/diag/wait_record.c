#include "diag/wait_record.h"

#include "util/fiber.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static hy_wait_checker_t *_Atomic checker;

void hy_wait_record_set_checker(hy_wait_checker_t *new_checker)
{
    atomic_store_explicit(&checker, new_checker, memory_order_release);
}

hy_wait_record_t hy_wait_record_make(const hy_wait_t *wait, hy_wait_kind_t kind, const char *call)
{
    if (wait && wait->began == 0) {
        kind = HY_WAIT_PROGRESS;
        wait = NULL;
    }

    const hy_fiber_t *fiber = hy_fiber_current();
    hy_wait_record_t record = {.owner = fiber ? (uintptr_t)fiber : (uint64_t)pthread_self(),
                               .began = wait ? wait->began : 0,
                               .stamp = wait ? wait->recorded_at : hy_nanoseconds(),
                               .kind = kind};

    snprintf(record.call, sizeof record.call, "%s", call);
    return record;
}

/* A record cannot hold a list of PEs, so it names only the one that is awaited, if that is known.
 */
static void narrow_group(hy_wait_group_t *group, int awaited_pe)
{
    if (awaited_pe >= 0)
        group->start = awaited_pe;
    group->stride = 1;
    group->size = awaited_pe >= 0;
}

void hy_wait_record_post(hy_wait_record_t *record, int awaited_pe)
{
    hy_wait_checker_t *const current = atomic_load_explicit(&checker, memory_order_acquire);

    if (record->wait_group.size > 0 && record->wait_group.stride == 0)
        narrow_group(&record->wait_group, awaited_pe);
    if (record->kind == HY_WAIT_PROGRESS) {
        record->wait_group = (hy_wait_group_t){0};
        record->what[0] = record->detail[0] = '\0';
    }
    hy_pe_status_write(hy_own_status(), record);
    if (current && hy_wait_record_blocks(record))
        current(record, awaited_pe);
}

void hy_record_wait(const hy_wait_t *wait, hy_wait_kind_t kind, const char *call,
                    const char *format, ...)
{
    /* Traffic is no sign of progress: it may be one poll of a long wait, as for a remote lock. */
    if (kind == HY_WAIT_TRAFFIC && wait && wait->began == 0)
        return;

    hy_wait_record_t record = hy_wait_record_make(wait, kind, call);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(record.what, sizeof record.what, format, arguments);
    va_end(arguments);
    hy_wait_record_post(&record, -1);
}

void hy_answer_progress_request(const char *call)
{
    hy_wait_record_t record = hy_wait_record_make(NULL, HY_WAIT_PROGRESS, call);

    hy_wait_record_post(&record, -1);
}

void hy_record_collective_wait(const hy_wait_t *wait, const char *call,
                               const hy_wait_group_t *wait_group, int awaited_pe)
{
    if (wait_group->size == 0)
        return;

    hy_wait_record_t record = hy_wait_record_make(wait, HY_WAIT_COLLECTIVE, call);

    record.wait_group = *wait_group;
    hy_wait_record_post(&record, awaited_pe);
}
