/* The word on the bulletin that says whether the job ends, for the host's PEs and for oshrun. */
#ifndef HY_DIAG_ABORT_WORD_H
#define HY_DIAG_ABORT_WORD_H

#include "diag/status_table.h"

/* It holds one of these. The last two have the job's status added. */
enum {
    HY_JOB_RUNS = 0,
    HY_JOB_CLAIMED = 1,  /* A PE is printing why the job fails. */
    HY_JOB_ENDS = 0x100, /* The PEs leave at once. */
    HY_JOB_EXITS = 0x200 /* After shmem_global_exit: exit handlers and flushes may finish first. */
};
enum { HY_EXIT_CODE_MASK = 0xff };

static inline uint32_t hy_abort_word(const hy_status_table_t *status_table)
{
    return atomic_load_explicit(&status_table->ending, memory_order_acquire);
}

/* Returns whether it held `from`. */
bool hy_abort_word_change(hy_status_table_t *status_table, uint32_t from, uint32_t to);

/* Stores HY_JOB_ENDS or HY_JOB_EXITS with a status, unless the job is that far already, or claimed.
 */
void hy_abort_word_advance(hy_status_table_t *status_table, uint32_t to);

/* Whether a PE is between init and finalize, and has yet to flush after a shmem_global_exit. */
bool hy_pe_status_owes_flush(const hy_pe_status_t *page);

static inline hy_exit_step_t hy_pe_status_exit_step(const hy_pe_status_t *page)
{
    return atomic_load_explicit(&page->exit_step, memory_order_acquire);
}

/* How long the PEs have for that. A job that has failed waits less. */
static inline uint64_t hy_flush_timeout(int status)
{
    return (status == 0 ? 5 : 2) * HY_SECOND;
}

/* Takes the PE, its host and that time in seconds. */
#define HY_NOT_FLUSHED                                                                             \
    "PE %d on %s did not flush its output within %d s of shmem_global_exit, so some may be lost; " \
    "check whether it was stopped, or writes to something that does not take data"

#endif
