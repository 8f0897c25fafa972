/*
 * What streams wait for with memory operations, of which nothing else tells the CPU. A stream sets
 * a mark in pinned memory before such a wait, and clears it after.
 *
 * Reading the awaited words may have to wait for the program, so a thread of its own does that.
 */
#include "attachment.h"

#include "core/job.h"
#include "core/watch.h"
#include "util/worker.h"

#include <stdio.h>

/* A set mark is the wanted value, flipped so that a wait for 0 shows too. */
#define FLIP UINT64_C(0x9a3c5e71b2d48f63)

enum { MOST_PROBES = 16 };

/* Graphs replay their marks, so each kind of wait keeps its entry until the GPU is detached. */
typedef struct {
    _Atomic uint64_t key;
    const char *_Atomic call; /* Written last. */
    hy_stream_wait_t wait;
} entry_t;

static entry_t entries[HY_MARKS];
static atomic_bool has_entries, is_reading;
static hy_worker_t *reader;
static CUstream stream;
static uint64_t rung_at, posted_at;

static uint64_t key_of(const char *call, const hy_stream_wait_t *wait)
{
    const uint64_t parts[] = {(uintptr_t)wait->words, wait->count, (uint64_t)wait->cmp,
                              wait->element, wait->party.tag};
    uint64_t key = (uintptr_t)call;

    for (size_t i = 0; i < HY_COUNT(parts); i++)
        key = hy_mix(key, parts[i]);
    return key | 1;
}

static _Atomic uint64_t *find_mark(const char *call, const hy_stream_wait_t *wait)
{
    const uint64_t key = key_of(call, wait);

    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        const size_t index = (key / 2 + probe) % HY_MARKS;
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

void *hy_mark_set(hy_batch_t *batch, const hy_stream_wait_t *wait, uint64_t wanted)
{
    _Atomic uint64_t *mark = find_mark(batch->call, wait);

    if (mark)
        hy_batch_write(batch, (uintptr_t)mark, wanted ^ FLIP, sizeof *mark);
    return (void *)mark;
}

void hy_mark_clear(hy_batch_t *batch, void *mark)
{
    if (mark)
        hy_batch_write(batch, (uintptr_t)mark, 0, sizeof(uint64_t));
}

/* Into the pinned room. A failure only costs a line of a report. */
static bool fetch(size_t room_offset, const void *words, size_t bytes)
{
    hy_cuda_visit_t visit;
    CUresult result = hy_cuda_visit(hy_cuda_context, &visit);

    if (result != CUDA_SUCCESS)
        return false;
    if (!stream)
        result = hy_cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (result == CUDA_SUCCESS)
        result = hy_cuda.cuMemcpyAsync(hy_cuda_address(hy_gpu.marks->room + room_offset),
                                       hy_cuda_address(words), bytes, stream);
    if (result == CUDA_SUCCESS)
        result = hy_cuda.cuStreamSynchronize(stream);
    return hy_cuda_depart(visit, result) == CUDA_SUCCESS;
}

static hy_memo_t memo_for(const char *call, hy_memo_kind_t kind, uint64_t owner)
{
    hy_memo_t memo = hy_memo_of(NULL, kind, call);

    memo.is_on_gpu = true;
    memo.owner = owner;
    return memo;
}

/* Shows the first word that falls short. Returns false if none does. */
static bool describe_words(const hy_stream_wait_t *wait, uint64_t wanted, bool may_fetch,
                           hy_memo_t *memo)
{
    const size_t size = halyard_element_size(wait->element);
    const bool is_on_gpu = hy_is_on_gpu(wait->words);
    const char *copy = is_on_gpu ? (const char *)hy_gpu.marks->room : wait->words;
    hy_look_t look = {
        wait->words,   wait->cmp,
        wanted,        0,
        wait->element, is_on_gpu && !(may_fetch && fetch(0, wait->words, wait->count * size))};

    for (size_t i = 0; i < wait->count; i++) {
        look.word = (const char *)wait->words + i * size;
        look.seen = look.is_unseen ? 0 : hy_shm_load(copy + i * size, size);
        if (look.is_unseen || !halyard_compare(look.seen, look.cmp, wanted, look.element)) {
            hy_look_describe(&look, "the word", memo);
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
    hy_memo_t memo =
        memo_for(call, wait->party.size > 0 ? HY_MEMO_MEETING : HY_MEMO_WORD, hy_mix(index, mark));
    memo.party = wait->party;
    if (wait->what)
        snprintf(memo.what, sizeof memo.what, "%s", wait->what);
    if (wait->count == 0 || describe_words(wait, mark ^ FLIP, may_fetch, &memo))
        hy_memo_post(&memo, -1);
}

/* A mark would slow the barrier of two, and its counts tell who is ahead anyway. */
static void post_if_ahead(uint32_t slot, bool may_fetch)
{
    const hy_pair_t *pair = &hy_gpu.pairs[slot];
    const char *call = atomic_load_explicit(&pair->call, memory_order_acquire);
    const uint64_t *counts = hy_gpu.marks->room;

    if (!call)
        return;

    hy_memo_t memo = memo_for(call, HY_MEMO_MEETING, slot);
    memo.party = hy_gpu_party(slot, HALYARD_STREAM_LANE);
    if (!may_fetch) {
        memo.kind = HY_MEMO_TRAFFIC;
        snprintf(memo.what, sizeof memo.what, "its team, perhaps; a blocking CUDA call hides that");
        hy_memo_post(&memo, -1);
    } else if (fetch(0, (void *)pair->to_other, sizeof *counts) &&
               fetch(1, (void *)pair->from_other, sizeof *counts) && counts[0] > counts[1]) {
        memo.owner = hy_mix(slot, counts[0]);
        hy_memo_post(&memo, -1);
    }
}

static void post_all(bool may_fetch)
{
    for (size_t index = 0; index < HY_MARKS; index++)
        post_if_set(index, may_fetch);
    for (uint32_t slot = 0; slot < HALYARD_TEAM_SLOTS; slot++)
        post_if_ahead(slot, may_fetch);
}

static void read_and_post(void *unused)
{
    (void)unused;
    post_all(true);
    atomic_store_explicit(&is_reading, false, memory_order_release);
}

void hy_marks_expect_pairs(void)
{
    atomic_store_explicit(&has_entries, true, memory_order_relaxed);
}

/* In a process that exits, CUDA may be gone. */
void hy_marks_attend(uint64_t now)
{
    if (!hy_memos_are_asked_for(now) || now - posted_at < HY_MEMO_PERIOD_NS ||
        !atomic_load_explicit(&has_entries, memory_order_relaxed) ||
        hy_page_phase(hy_memos_page()) != HY_PHASE_RUNNING)
        return;
    posted_at = now;
    if (!reader)
        reader = hy_worker_try_hire("the proxy", read_and_post, NULL, NULL);
    if (reader && !atomic_exchange_explicit(&is_reading, true, memory_order_acquire)) {
        rung_at = now;
        hy_worker_ring("the proxy", reader);
    } else if (now - rung_at > 3 * HY_MEMO_PERIOD_NS) {
        post_all(false);
    }
}

void hy_marks_stop(const char *call)
{
    if (reader)
        hy_worker_dismiss(call, reader);
    if (stream && hy_gpu_context_lives())
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(stream));
    reader = NULL;
    stream = NULL;
    atomic_store_explicit(&is_reading, false, memory_order_relaxed);
    if (atomic_exchange_explicit(&has_entries, false, memory_order_relaxed))
        memset(entries, 0, sizeof entries);
}
