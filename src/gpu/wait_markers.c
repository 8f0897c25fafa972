#include "gpu/wait_markers.h"

#include "boot/job.h"
#include "cuda/batch.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "rma/wait_until.h"
#include "util/thread.h"
#include "util/worker.h"

#include <stdio.h>

#define REPORTING "reporting the waits of streams"

/* A marker that is set holds the wanted value XOR this, so that a wait for 0 shows too. */
#define FLIP UINT64_C(0x9a3c5e71b2d48f63)

enum { MOST_PROBES = 16 };

/*
 * CUDA graphs replay the writes to their markers, so each distinct wait keeps its entry until the
 * GPU is detached.
 */
typedef struct {
    _Atomic uint64_t key;
    const char *_Atomic call; /* Stored last, with release, to publish `wait` to the reader. */
    hy_stream_wait_t wait;
} entry_t;

static entry_t entries[HY_WAIT_MARKERS];
static const char *_Atomic barriers[HALYARD_GPU_TEAMS]; /* The latest call of each team. */
static pthread_mutex_t teams_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_entries, is_reading;
static hy_worker_t *reader;
static CUstream stream;
static uint64_t woken_at, posted_at;

static uint64_t key_of(const char *call, const hy_stream_wait_t *wait)
{
    const uint64_t fields[] = {(uintptr_t)wait->words, wait->count, (uint64_t)wait->cmp,
                               wait->element};
    uint64_t key = (uintptr_t)call;

    for (size_t i = 0; i < HY_COUNT(fields); i++)
        key = hy_mix(key, fields[i]);
    return key | 1;
}

static _Atomic uint64_t *find_marker(const char *call, const hy_stream_wait_t *wait)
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
            return &hy_gpu.wait_markers->markers[index];
    }
    return NULL;
}

void *hy_wait_marker_set(hy_batch_t *batch, const hy_stream_wait_t *wait, uint64_t wanted)
{
    _Atomic uint64_t *marker = find_marker(batch->call, wait);

    if (marker)
        hy_batch_write(batch, (uintptr_t)marker, wanted ^ FLIP, sizeof *marker);
    return (void *)marker;
}

void hy_wait_marker_clear(hy_batch_t *batch, void *marker)
{
    if (marker)
        hy_batch_write(batch, (uintptr_t)marker, 0, sizeof(uint64_t));
}

/* Copies GPU words into the pinned scratch. A failure only costs a line of a report. */
static bool fetch(size_t scratch_offset, const void *words, size_t bytes)
{
    hy_cuda_guard_t guard;
    CUresult result = hy_cuda_guard_enter(hy_cuda_context, &guard);

    if (result != CUDA_SUCCESS)
        return false;
    if (!stream)
        result = hy_cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (result == CUDA_SUCCESS)
        result =
            hy_cuda.cuMemcpyAsync(hy_cuda_address(hy_gpu.wait_markers->scratch + scratch_offset),
                                  hy_cuda_address(words), bytes, stream);
    if (result == CUDA_SUCCESS)
        result = hy_cuda.cuStreamSynchronize(stream);
    return hy_cuda_guard_leave(guard, result) == CUDA_SUCCESS;
}

static hy_wait_record_t wait_record_for(const char *call, hy_wait_kind_t kind, uint64_t owner)
{
    hy_wait_record_t record = hy_wait_record_make(NULL, kind, call);

    record.is_on_gpu = true;
    record.owner = owner;
    return record;
}

/* Describes the first word that fails the comparison. Returns false if all satisfy it. */
static bool describe_words(const hy_stream_wait_t *wait, uint64_t wanted, bool may_fetch,
                           hy_wait_record_t *record)
{
    const size_t size = halyard_element_size(wait->element);
    const bool is_on_gpu = hy_is_on_gpu(wait->words);
    const char *copy = is_on_gpu ? (const char *)hy_gpu.wait_markers->scratch : wait->words;
    hy_word_wait_t word_wait = {
        wait->words,   wait->cmp,
        wanted,        0,
        wait->element, is_on_gpu && !(may_fetch && fetch(0, wait->words, wait->count * size))};

    for (size_t i = 0; i < wait->count; i++) {
        word_wait.word = (const char *)wait->words + i * size;
        word_wait.seen = word_wait.is_unseen ? 0 : hy_shm_load(copy + i * size, size);
        if (word_wait.is_unseen ||
            !halyard_compare(word_wait.seen, word_wait.cmp, wanted, word_wait.element)) {
            hy_word_wait_describe(&word_wait, "the word", record);
            return true;
        }
    }
    return false;
}

static void post_if_set(size_t index, bool may_fetch)
{
    const entry_t *entry = &entries[index];
    const uint64_t marker =
        atomic_load_explicit(&hy_gpu.wait_markers->markers[index], memory_order_relaxed);
    const char *call = marker ? atomic_load_explicit(&entry->call, memory_order_acquire) : NULL;

    if (!call)
        return;

    const hy_stream_wait_t *wait = &entry->wait;
    hy_wait_record_t record = wait_record_for(call, HY_WAIT_WORD, hy_mix(index, marker));
    if (wait->what)
        snprintf(record.what, sizeof record.what, "%s", wait->what);
    if (wait->count == 0 || describe_words(wait, marker ^ FLIP, may_fetch, &record))
        hy_wait_record_post(&record, -1);
}

/* The words by which this PE and one other member of a team signal a stream barrier. */
typedef struct {
    const char *call; /* NULL if there is no such member, or its team has had no such barrier. */
    uint64_t outgoing, incoming; /* This PE's word on the member, and the member's word here. */
    bool are_counts;
} barrier_words_t;

static barrier_words_t barrier_words_with(uint32_t gpu_index, int step)
{
    barrier_words_t peer = {0};

    hy_lock(REPORTING, &teams_lock);

    const char *call = atomic_load_explicit(&barriers[gpu_index], memory_order_acquire);
    const hy_team_t *team = call ? hy_team_at_gpu_index(gpu_index) : NULL;
    if (team && step < team->size) {
        const int member = (team->me + step) % team->size;

        peer = (barrier_words_t){
            call,
            hy_gpu_in_block_of(
                team, member,
                halyard_psync_word(&hy_gpu.state, gpu_index, HALYARD_PSYNC_FLAGS, team->me)),
            halyard_psync_word(&hy_gpu.state, gpu_index, HALYARD_PSYNC_FLAGS, member),
            !hy_gpu.plan.waits_with_memops};
    }
    hy_unlock(REPORTING, &teams_lock);
    return peer;
}

/*
 * Posts a wait record if a member has not reached the barrier that this PE is in. Such a member is
 * behind in its count, or has not lowered this PE's flag.
 */
static void post_if_ahead(uint32_t gpu_index, bool may_fetch)
{
    const uint64_t *words = hy_gpu.wait_markers->scratch;
    barrier_words_t peer;

    for (int step = 1; (peer = barrier_words_with(gpu_index, step)).call; step++) {
        hy_wait_record_t record =
            wait_record_for(peer.call, may_fetch ? HY_WAIT_COLLECTIVE : HY_WAIT_TRAFFIC, gpu_index);

        if (!may_fetch) {
            snprintf(record.what, sizeof record.what,
                     "its team, perhaps; a blocking CUDA call hides that");
        } else if (fetch(0, (void *)peer.outgoing, sizeof *words) &&
                   fetch(1, (void *)peer.incoming, sizeof *words) &&
                   words[0] > (peer.are_counts ? words[1] : 0)) {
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

/*
 * A process that is exiting posts nothing, because CUDA may have shut down. If the reader stays
 * blocked in CUDA, the proxy thread posts what is known without the words.
 */
void hy_wait_markers_poll(uint64_t now)
{
    if (!hy_status_is_dump_requested(now) || now - posted_at < HY_WAIT_RECORD_PERIOD_NS ||
        !atomic_load_explicit(&has_entries, memory_order_relaxed) ||
        hy_pe_status_phase(hy_own_status()) != HY_PHASE_RUNNING)
        return;
    posted_at = now;
    if (!reader)
        reader = hy_worker_try_spawn(REPORTING, read_and_post, NULL, NULL);
    if (reader && !atomic_exchange_explicit(&is_reading, true, memory_order_acquire)) {
        woken_at = now;
        hy_worker_wake(REPORTING, reader);
    } else if (now - woken_at > 3 * HY_WAIT_RECORD_PERIOD_NS) {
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
