/*
 * Finds out what streams wait for with memory operations, which the CPU cannot otherwise see. A
 * stream sets a wait marker in pinned memory before such a wait, and clears it afterwards.
 *
 * Copying the awaited words from the GPU may block behind the program's own CUDA calls, so a worker
 * thread does that.
 */
#ifndef HY_GPU_WAIT_MARKERS_H
#define HY_GPU_WAIT_MARKERS_H

#include "cuda/batch.h"
#include "team/team.h"

#include <halyard/operations.h>

/* A wait for `count` words, or else for what the text `what` describes. */
typedef struct {
    const void *words;
    size_t count;
    int cmp;
    halyard_element_t element;
    const char *what;
} hy_stream_wait_t;

/*
 * These go before and after the operations of a wait. Setting returns NULL if no marker is free.
 * That is harmless, and clearing accepts it.
 */
void *hy_wait_marker_set(hy_batch_t *batch, const hy_stream_wait_t *wait, uint64_t wanted);
void hy_wait_marker_clear(hy_batch_t *batch, void *marker);

/*
 * Markers would slow a barrier by a third. Instead, reports read the barrier's own words, from the
 * team's first barrier until the team is forgotten.
 */
void hy_wait_markers_note_barrier(const char *call, const hy_team_t *team);
void hy_wait_markers_forget_team(const char *call, const hy_team_t *team);

/* Only the proxy thread calls this. It posts wait records while a dump is requested. */
void hy_wait_markers_poll(uint64_t now);

/* The proxy thread has stopped. */
void hy_wait_markers_stop(const char *call);

#endif
