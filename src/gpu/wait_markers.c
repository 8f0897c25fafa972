/*
 * What streams wait for with memory operations, of which nothing else tells the CPU. A stream sets
 * a mark in pinned memory before such a wait, and clears it after.
 *
 * Reading the awaited words may have to wait for the program, so a thread of its own does that.
 */
#include "gpu/attachment.h"

#include "boot/job.h"
#include "rma/wait_until.h"
#include "util/thread.h"
#include "util/worker.h"

#include <stdio.h>

#define WATCHING "watching streams"

/* A set mark is the wanted value, flipped so that a wait for 0 shows too. */
#define FLIP UINT64_C(0x9a3c5e71b2d48f63)

enum { MOST_PROBES = 16 };

/* Graphs replay their marks, so each kind of wait keeps its entry until the GPU is detached. */
typedef struct {
    _Atomic uint64_t key;
    const char *_Atomic call; /* Written last. */
    hy_stream_wait_t wait;
} entry_t;

static entry_t entries[HY_WAIT_MARKERS];
static const char *_Atomic barriers[HALYARD_GPU_TEAMS]; /* The latest call of each team. */
static pthread_mutex_t teams_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_entries, is_reading;
static hy_worker_t *reader;
static CUstream stream;
static uint64_t rung_at, posted_at;

static uint64_t key_of(const char *call, const hy_stream_wait_t *wait)
{
    const uint64_t parts[] = {(uintptr_t)wait->words, wait->count, (uint64_t)wait->cmp,
                              wait->element};
    uint64_t key = (uintptr_t)call;

    for (size_t i = 0; i < HY_COUNT(parts); i++)
        key = hy_mix(key, parts[i]);
    return key | 1;
}

static _Atomic uint64_t *find_mark(const char *call, const hy_stream_wait_t *wait)
{
    const uint64_t key = key_of(call, wait);

    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        const size_t index = (key / 2 + probe) % HY_WAIT_MARKERS;
        uint64_t found = atomic_load_explicit(&entries[index].key, memory_order_relaxed);

        if (found == 0 &&
            atomic_compare_exchange_strong_explicit(&entries[index].key, &found, key,
                                                    memory_order_relaxed, memory_order_relaxed)) {
            entries[index].wait = *wait;
            atomic_store_explicit(&entries[index].call, call, memory_order_release);
            atomic_store_explicit(&has_entries, true, memory_order_relaxed);
            found = key;
        }
        if (found == key)
            return &hy_gpu.marks->marks[index];
    }
    return NULL;
}

void *hy_wait_marker_set(hy_batch_t *batch, const hy_stream_wait_t *wait, uint64_t wanted)
{
    _Atomic uint64_t *mark = find_mark(batch->call, wait);

    if (mark)
        hy_batch_write(batch, (uintptr_t)mark, wanted ^ FLIP, sizeof *mark);
    return (void *)mark;
}

void hy_wait_marker_clear(hy_batch_t *batch, void *mark)
{
    if (mark)
        hy_batch_write(batch, (uintptr_t)mark, 0, sizeof(uint64_t));
}

/* Into the pinned room. A failure only costs a line of a report. */
static bool fetch(size_t room_offset, const void *words, size_t bytes)
{
    hy_cuda_guard_t visit;
    CUresult result = hy_cuda_guard_enter(hy_cuda_context, &visit);

    if (result != CUDA_SUCCESS)
        return false;
    if (!stream)
        result = hy_cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (result == CUDA_SUCCESS)
        result = hy_cuda.cuMemcpyAsync(hy_cuda_address(hy_gpu.marks->room + room_offset),
                                       hy_cuda_address(words), bytes, stream);
    if (result == CUDA_SUCCESS)
        result = hy_cuda.cuStreamSynchronize(stream);
    return hy_cuda_guard_leave(visit, result) == CUDA_SUCCESS;
}

static hy_wait_record_t memo_for(const char *call, hy_wait_kind_t kind, uint64_t owner)
{
    hy_wait_record_t record = hy_wait_record_make(NULL, kind, call);

    record.is_on_gpu = true;
    record.owner = owner;
    return record;
}

/* Shows the first word that falls short. Returns false if none does. */
static bool describe_words(const hy_stream_wait_t *wait, uint64_t wanted, bool may_fetch,
                           hy_wait_record_t *record)
{
    const size_t size = halyard_element_size(wait->element);
    const bool is_on_gpu = hy_is_on_gpu(wait->words);
    const char *copy = is_on_gpu ? (const char *)hy_gpu.marks->room : wait->words;
    hy_word_wait_t look = {
        wait->words,   wait->cmp,
        wanted,        0,
        wait->element, is_on_gpu && !(may_fetch && fetch(0, wait->words, wait->count * size))};

    for (size_t i = 0; i < wait->count; i++) {
        look.word = (const char *)wait->words + i * size;
        look.seen = look.is_unseen ? 0 : hy_shm_load(copy + i * size, size);
        if (look.is_unseen || !halyard_compare(look.seen, look.cmp, wanted, look.element)) {
            hy_word_wait_describe(&look, "the word", record);
            return true;
        }
    }
    return false;
}

static void post_if_set(size_t index, bool may_fetch)
{
    const entry_t *entry = &entries[index];
    const uint64_t mark = atomic_load_explicit(&hy_gpu.marks->marks[index], memory_order_relaxed);
    const char *call = mark ? atomic_load_explicit(&entry->call, memory_order_acquire) : NULL;

    if (!call)
        return;

    const hy_stream_wait_t *wait = &entry->wait;
    hy_wait_record_t record = memo_for(call, HY_WAIT_WORD, hy_mix(index, mark));
    if (wait->what)
        snprintf(record.what, sizeof record.what, "%s", wait->what);
    if (wait->count == 0 || describe_words(wait, mark ^ FLIP, may_fetch, &record))
        hy_wait_record_post(&record, -1);
}

typedef struct {
    const char *call; /* NULL if there is no such member, or its team has had no such barrier. */
    uint64_t told, heard; /* The addresses of this PE's word there, and of its word here. */
    bool are_counts;
} tie_t;

static tie_t tie_to(uint32_t gpu_index, int step)
{
    tie_t tie = {0};

    hy_lock(WATCHING, &teams_lock);

    const char *call = atomic_load_explicit(&barriers[gpu_index], memory_order_acquire);
    const hy_team_t *team = call ? hy_team_at_gpu_index(gpu_index) : NULL;
    if (team && step < team->size) {
        const int member = (team->me + step) % team->size;

        tie = (tie_t){call,
                      hy_gpu_in_block_of(team, member,
                                         halyard_psync_word(&hy_gpu.state, gpu_index,
                                                            HALYARD_PSYNC_FLAGS, team->me)),
                      halyard_psync_word(&hy_gpu.state, gpu_index, HALYARD_PSYNC_FLAGS, member),
                      !hy_gpu.plan.waits_with_memops};
    }
    hy_unlock(WATCHING, &teams_lock);
    return tie;
}

/* A member that has not come is behind in its count, or has not lowered this PE's flag. */
static void post_if_ahead(uint32_t gpu_index, bool may_fetch)
{
    const uint64_t *words = hy_gpu.marks->room;
    tie_t tie;

    for (int step = 1; (tie = tie_to(gpu_index, step)).call; step++) {
        hy_wait_record_t record =
            memo_for(tie.call, may_fetch ? HY_WAIT_COLLECTIVE : HY_WAIT_TRAFFIC, gpu_index);

        if (!may_fetch) {
            snprintf(record.what, sizeof record.what,
                     "its team, perhaps; a blocking CUDA call hides that");
        } else if (fetch(0, (void *)tie.told, sizeof *words) &&
                   fetch(1, (void *)tie.heard, sizeof *words) &&
                   words[0] > (tie.are_counts ? words[1] : 0)) {
            record.owner = hy_mix(gpu_index, words[0]);
        } else {
            continue;
        }
        record.wait_group = hy_gpu_wait_group(gpu_index, HALYARD_STREAM_CHANNEL);
        hy_wait_record_post(&record, -1);
        return;
    }
}

static void post_all(bool may_fetch)
{
    for (size_t index = 0; index < HY_WAIT_MARKERS; index++)
        post_if_set(index, may_fetch);
    for (uint32_t gpu_index = 0; gpu_index < HALYARD_GPU_TEAMS; gpu_index++)
        post_if_ahead(gpu_index, may_fetch);
}

static void read_and_post(void *unused)
{
    (void)unused;
    post_all(true);
    atomic_store_explicit(&is_reading, false, memory_order_release);
}

void hy_wait_markers_note_barrier(const char *call, const hy_team_t *team)
{
    if (atomic_load_explicit(&barriers[team->gpu_index], memory_order_relaxed) == call)
        return;
    atomic_store_explicit(&barriers[team->gpu_index], call, memory_order_release);
    atomic_store_explicit(&has_entries, true, memory_order_relaxed);
}

void hy_wait_markers_forget_team(const char *call, const hy_team_t *team)
{
    hy_lock(call, &teams_lock);
    atomic_store_explicit(&barriers[team->gpu_index], NULL, memory_order_relaxed);
    hy_unlock(call, &teams_lock);
}

/* In a process that exits, CUDA may be gone. */
void hy_wait_markers_attend(uint64_t now)
{
    if (!hy_status_is_dump_requested(now) || now - posted_at < HY_WAIT_RECORD_PERIOD_NS ||
        !atomic_load_explicit(&has_entries, memory_order_relaxed) ||
        hy_pe_status_phase(hy_own_status()) != HY_PHASE_RUNNING)
        return;
    posted_at = now;
    if (!reader)
        reader = hy_worker_try_spawn(WATCHING, read_and_post, NULL, NULL);
    if (reader && !atomic_exchange_explicit(&is_reading, true, memory_order_acquire)) {
        rung_at = now;
        hy_worker_wake(WATCHING, reader);
    } else if (now - rung_at > 3 * HY_WAIT_RECORD_PERIOD_NS) {
        post_all(false);
    }
}

void hy_wait_markers_stop(const char *call)
{
    if (reader)
        hy_worker_join(call, reader);
    if (stream && hy_cuda_context_lives())
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(stream));
    reader = NULL;
    stream = NULL;
    atomic_store_explicit(&is_reading, false, memory_order_relaxed);
    if (!atomic_exchange_explicit(&has_entries, false, memory_order_relaxed))
        return;
    memset(entries, 0, sizeof entries);
    memset((void *)barriers, 0, sizeof barriers);
}
