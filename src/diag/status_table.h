/*
 * The status table: shared memory in which the PEs of a host publish what they are doing, for each
 * other and for oshrun. It has a header, and a status for each PE.
 *
 * A thread in a long wait keeps refreshing a wait record in its PE's status. Nothing removes a
 * record; readers ignore one whose stamp is too old.
 */
#ifndef HY_DIAG_STATUS_TABLE_H
#define HY_DIAG_STATUS_TABLE_H

#include "util/base.h"

#include <semaphore.h>

/* This names oshrun's folder, where a link named after the PMIx namespace leads to the table. */
#define HY_JOB_VARIABLE "HALYARD_JOB"

/* Change this with the layout. The library ignores a table whose magic number differs. */
#define HY_STATUS_TABLE_MAGIC UINT64_C(0x68616c7962756c02)

enum { HY_MOST_PES_ON_A_HOST = 4096 };

/* This is the exit status of timeout(1). */
enum { HY_EXIT_CODE_TIMED_OUT = 124 };

/* How often a waiter refreshes its record, and how long a record counts as current. */
#define HY_WAIT_RECORD_PERIOD_NS (50 * HY_MILLISECOND)
#define HY_WAIT_RECORD_LIFE_NS (250 * HY_MILLISECOND)

/* A wait group: the members of a collective, or the PEs that a wait depends on. */
typedef struct {
    uint64_t tag; /* Waits with the same tag are for each other. 0 matches no other wait. */
    int start, stride, size; /* The stride is 0 for a list of PEs, until a record is posted. */
    bool is_intra_node;      /* A member's writes to the others arrive at once. */
} hy_wait_group_t;

/* Kernels and streams each wait for a team under a tag that follows from that of its CPUs. */
HY_INLINE uint64_t hy_channel_tag(uint64_t tag, unsigned channel)
{
    return hy_mix(~tag, channel);
}

typedef enum {
    HY_WAIT_WORD,       /* For a write by a PE of the wait group, or by any if that is empty. */
    HY_WAIT_COLLECTIVE, /* For all PEs of the wait group to make the call. */
    HY_WAIT_TRAFFIC,    /* For work that is under way. */
    HY_WAIT_TEST,       /* The program polls, and may work in between. */
    HY_WAIT_PROGRESS    /* No wait: the thread has just made the call, during a report. */
} hy_wait_kind_t;

typedef struct {
    uint64_t owner;
    uint64_t began, stamp; /* The waiter has polled in vain at both times, or just after. */
    hy_wait_group_t wait_group;
    hy_wait_kind_t kind;
    bool is_on_gpu;
    char call[80];
    char what[176];  /* It follows "waits for", and is the same on PEs in the same state. */
    char detail[96]; /* What differs between those PEs, such as an address. */
} hy_wait_record_t;

typedef struct {
    _Atomic uint64_t version; /* A sequence lock: it is odd while a writer changes the entry. */
    _Atomic uint64_t stamp;
    _Atomic uint64_t words[sizeof(hy_wait_record_t) / sizeof(uint64_t)];
} hy_wait_record_entry_t;

typedef enum {
    HY_PHASE_ABSENT,
    HY_PHASE_STARTING,
    HY_PHASE_RUNNING,
    HY_PHASE_OTHER_TABLE, /* Running, in a job that has a status table of its own. */
    HY_PHASE_FINALIZING,  /* In the finalize barrier. */
    HY_PHASE_EXITING,     /* The same, because the program has exited without finalizing. */
    HY_PHASE_FINALIZED,
    HY_PHASE_GONE
} hy_phase_t;

/* How far a PE has got after a shmem_global_exit. */
typedef enum { HY_EXIT_NOT_FLUSHED, HY_EXIT_IN_HANDLERS, HY_EXIT_FLUSHED } hy_exit_step_t;

/* Whether a PE has a GPU, and which of its kernels CUDA may still load at their first launch. */
typedef enum {
    HY_GPU_ABSENT,
    HY_GPU_ALL_LOADED,
    HY_GPU_OTHER_FILES_LAZY, /* Those of files that do not include shmem.h. */
    HY_GPU_ALL_FILES_LAZY
} hy_gpu_loading_t;

enum { HY_WAIT_RECORDS_OF_A_KIND = 8, HY_WAIT_RECORDS_OF_A_PE = 2 * HY_WAIT_RECORDS_OF_A_KIND };

typedef struct {
    _Alignas(HY_CACHE_PAIR) atomic_int pe, pid;
    _Atomic hy_phase_t phase;
    _Atomic uint64_t phase_began;
    _Atomic uint64_t idle_from, idle_to; /* See stall.h. */
    atomic_bool has_background;          /* The library is running work for the program. */
    hy_wait_record_entry_t records[HY_WAIT_RECORDS_OF_A_PE]; /* The CPU's, then the GPU's. */
    _Atomic hy_gpu_loading_t gpu;
    _Atomic hy_exit_step_t exit_step;
    sem_t abort_word_changed; /* It wakes the PE's exit watcher (exit_handshake.h). */
} hy_pe_status_t;

typedef struct {
    uint64_t magic;
    _Atomic uint32_t abort_word;        /* See abort_word.h. */
    _Atomic uint64_t dump_request_ends; /* PEs post their GPUs' waits until this time. */
    atomic_uint progress_requests;      /* After each increment, threads record their next call. */
    atomic_bool has_exits;
    atomic_bool is_timed_out;
    atomic_int count;
    hy_pe_status_t pes[]; /* By ascending PE. */
} hy_status_table_t;

static inline size_t hy_status_table_bytes(int count)
{
    return sizeof(hy_status_table_t) + (size_t)count * sizeof(hy_pe_status_t);
}

static inline int hy_status_table_count(const hy_status_table_t *status_table)
{
    return atomic_load_explicit(&status_table->count, memory_order_relaxed);
}

static inline int hy_pe_status_pe(const hy_pe_status_t *pe_status)
{
    return atomic_load_explicit(&pe_status->pe, memory_order_relaxed);
}

static inline hy_phase_t hy_pe_status_phase(const hy_pe_status_t *pe_status)
{
    return atomic_load_explicit(&pe_status->phase, memory_order_acquire);
}

static inline hy_gpu_loading_t hy_pe_status_gpu(const hy_pe_status_t *pe_status)
{
    return atomic_load_explicit(&pe_status->gpu, memory_order_relaxed);
}

static inline bool hy_wait_record_blocks(const hy_wait_record_t *record)
{
    return record->kind == HY_WAIT_WORD || record->kind == HY_WAIT_COLLECTIVE;
}

/* Returns NULL for a PE on another host. */
const hy_pe_status_t *hy_status_table_find(const hy_status_table_t *status_table, int pe);

void hy_pe_status_init(hy_pe_status_t *pe_status, int pe, int pid);
void hy_pe_status_set_phase(hy_pe_status_t *pe_status, hy_phase_t phase);

/*
 * Replaces the current record of `record->owner`, or else takes a stale entry. If `began` is 0, it
 * is carried over from the replaced record. The record is dropped if all entries are in use.
 */
void hy_pe_status_write(hy_pe_status_t *pe_status, hy_wait_record_t *record);

/* Copies the records whose stamps are `since` or later, and returns their number. */
int hy_pe_status_read(const hy_pe_status_t *pe_status, uint64_t since,
                      hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE]);

/*
 * Asks the PEs to post their GPUs' waits too, for the next `nanoseconds`. Finding those takes work,
 * so it is done only on request.
 */
void hy_status_table_request_dump(hy_status_table_t *status_table, uint64_t nanoseconds);

#endif
