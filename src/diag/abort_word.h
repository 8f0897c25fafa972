/*
 * The abort word: the field of the status table through which a host's PEs and oshrun tell each
 * other that the job is ending.
 */
#ifndef HY_DIAG_ABORT_WORD_H
#define HY_DIAG_ABORT_WORD_H

#include "diag/status_table.h"

/* The word holds one of these states. The last two have the exit status in their low byte. */
enum {
    HY_JOB_RUNS = 0,
    HY_JOB_CLAIMED = 1,  /* A PE is printing why the job fails. */
    HY_JOB_ENDS = 0x100, /* The PEs leave at once. */
    HY_JOB_EXITS = 0x200 /* After shmem_global_exit: exit handlers and flushes may finish first. */
};
enum { HY_EXIT_CODE_MASK = 0xff };

static inline uint32_t hy_abort_word(const hy_status_table_t *status_table)
{
    return atomic_load_explicit(&status_table->abort_word, memory_order_acquire);
}

/*
 * Stores `to` if the word holds `from`, and returns whether it did. Unless `to` is a claim, it also
 * wakes the exit watcher of every PE (exit_handshake.h).
 */
bool hy_abort_word_change(hy_status_table_t *status_table, uint32_t from, uint32_t to);

/*
 * Stores `to`, which is HY_JOB_ENDS or HY_JOB_EXITS with an exit status. It does nothing if the job
 * is in that state or a later one already, or if a PE has claimed the word.
 */
void hy_abort_word_advance(hy_status_table_t *status_table, uint32_t to);

/* Whether a PE is between init and finalize, and has yet to flush after a shmem_global_exit. */
bool hy_pe_status_owes_flush(const hy_pe_status_t *pe_status);

static inline hy_exit_step_t hy_pe_status_exit_step(const hy_pe_status_t *pe_status)
{
    return atomic_load_explicit(&pe_status->exit_step, memory_order_acquire);
}

/* The nanoseconds that the PEs have to flush their output. A job that has failed waits less. */
static inline uint64_t hy_flush_timeout(int status)
{
    return (status == 0 ? 5 : 2) * HY_SECOND;
}

/* This format takes the PE, its host and the flush timeout in seconds. */
#define HY_NOT_FLUSHED                                                                             \
    "PE %d on %s did not flush its output within %d s of shmem_global_exit, so some may be lost; " \
    "check whether it was stopped, or writes to something that does not take data"

#endif
