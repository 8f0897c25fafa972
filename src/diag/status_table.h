/*
 * Where the PEs of a host say what they are doing, for each other and for oshrun. Each has a page.
 * A thread in a long wait keeps a memo of it there, and nothing removes a memo: it grows stale.
 */
#ifndef HY_DIAG_STATUS_TABLE_H
#define HY_DIAG_STATUS_TABLE_H

#include "util/base.h"

#include <semaphore.h>

/* oshrun's folder. In it, a link named after the PMIx namespace leads to the bulletin. */
#define HY_JOB_VARIABLE "HALYARD_JOB"

/* Change it with the layout. A library does without the bulletin of another release's oshrun. */
#define HY_STATUS_TABLE_MAGIC UINT64_C(0x68616c7962756c02)

enum { HY_MOST_PES_ON_A_HOST = 4096 };

/* As timeout(1) has it. */
enum { HY_EXIT_CODE_TIMED_OUT = 124 };

#define HY_WAIT_RECORD_PERIOD_NS (50 * HY_MILLISECOND)
#define HY_WAIT_RECORD_LIFE_NS (250 * HY_MILLISECOND)

/* PEs that meet, or that a wait depends on. */
typedef struct {
    uint64_t tag; /* Waits with one tag are for each other. 0 if that is so for no other. */
    int start, stride, size;
    bool is_intra_node; /* What each has done for the others is in their memory at once. */
} hy_wait_group_t;

typedef enum {
    HY_WAIT_WORD,       /* For the program: a PE of the party, or any if that is empty. */
    HY_WAIT_COLLECTIVE, /* For the program on all of the party. */
    HY_WAIT_TRAFFIC,    /* For work that is under way. */
    HY_WAIT_TEST,       /* The program looks again and again, and may work in between. */
    HY_WAIT_PROGRESS /* No wait: the thread has just made the call, while a report was asked for. */
} hy_wait_kind_t;

typedef struct {
    uint64_t owner;
    uint64_t began, stamp; /* The waiter has looked in vain at both times, or just after. */
    hy_wait_group_t wait_group;
    hy_wait_kind_t kind;
    bool is_on_gpu;
    char call[80];
    char what[176];  /* Follows "waits for". The same on PEs that are in the same state. */
    char detail[96]; /* What is not, such as an address. */
} hy_wait_record_t;

typedef struct {
    _Atomic uint64_t version; /* Odd while it is written. */
    _Atomic uint64_t stamp;
    _Atomic uint64_t words[sizeof(hy_wait_record_t) / sizeof(uint64_t)];
} hy_wait_record_entry_t;

typedef enum {
    HY_PHASE_ABSENT,
    HY_PHASE_STARTING,
    HY_PHASE_RUNNING,
    HY_PHASE_OTHER_TABLE, /* Running, in a job that has a bulletin of its own. */
    HY_PHASE_FINALIZING,  /* In the job's last meeting. */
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
    _Atomic uint64_t idle_from, idle_to; /* See stillness.h. */
    atomic_bool has_background;          /* Work of the program's goes on beside its threads. */
    hy_wait_record_entry_t records[HY_WAIT_RECORDS_OF_A_PE]; /* The CPU's, then the GPU's. */
    _Atomic hy_gpu_loading_t gpu;
    _Atomic hy_exit_step_t exit_step;
    sem_t ending_changed; /* Wakes the PE's thread that flushes its output. */
} hy_pe_status_t;

typedef struct {
    uint64_t magic;
    _Atomic uint32_t ending; /* See ending.h. */
    _Atomic uint64_t
        inquiry_ends; /* Finding the GPU's waits takes work, so it is done on demand. */
    atomic_uint progress_requests; /* After each, threads leave a memo of their next call. */
    atomic_bool has_exits;
    atomic_bool is_timed_out;
    atomic_int count;
    hy_pe_status_t pages[]; /* By ascending PE. */
} hy_status_table_t;

static inline size_t hy_status_table_bytes(int count)
{
    return sizeof(hy_status_table_t) + (size_t)count * sizeof(hy_pe_status_t);
}

static inline int hy_status_table_count(const hy_status_table_t *status_table)
{
    return atomic_load_explicit(&status_table->count, memory_order_relaxed);
}

static inline int hy_pe_status_pe(const hy_pe_status_t *page)
{
    return atomic_load_explicit(&page->pe, memory_order_relaxed);
}

static inline hy_phase_t hy_pe_status_phase(const hy_pe_status_t *page)
{
    return atomic_load_explicit(&page->phase, memory_order_acquire);
}

static inline hy_gpu_loading_t hy_pe_status_gpu(const hy_pe_status_t *page)
{
    return atomic_load_explicit(&page->gpu, memory_order_relaxed);
}

static inline bool hy_wait_record_blocks(const hy_wait_record_t *record)
{
    return record->kind == HY_WAIT_WORD || record->kind == HY_WAIT_COLLECTIVE;
}

/* NULL for a PE on another host. */
const hy_pe_status_t *hy_status_table_find(const hy_status_table_t *status_table, int pe);

void hy_pe_status_init(hy_pe_status_t *page, int pe, int pid);
void hy_pe_status_set_phase(hy_pe_status_t *page, hy_phase_t phase);

/* Replaces the owner's memo. With `began` 0 it goes on from that. A full page drops it. */
void hy_pe_status_write(hy_pe_status_t *page, hy_wait_record_t *record);

/* Copies the memos that have a stamp from `since` on, and returns how many. */
int hy_pe_status_read(const hy_pe_status_t *page, uint64_t since,
                      hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE]);

/* For so long, the PEs post their GPUs' waits too. */
void hy_status_table_request_dump(hy_status_table_t *status_table, uint64_t nanoseconds);

#endif
