#include "runtime/local_buffers.h"

#include "boot/job.h"
#include "gpu/gpu.h"
#include "runtime/lifecycle.h"
#include "util/thread.h"

#include <stdlib.h>

typedef struct buffer {
    void *start;
    size_t bytes;
    bool is_pinned_here;
    struct buffer *next;
} buffer_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static buffer_t *buffers;

/* The caller holds the lock, as it does for the next two. */
static buffer_t **link_to_overlap(const void *start, size_t bytes)
{
    buffer_t **link = &buffers;

    while (*link && !halyard_overlap((*link)->start, (*link)->bytes, start, bytes))
        link = &(*link)->next;
    return link;
}

static int add(const char *call, buffer_t added, hy_reason_t *why)
{
    if (!added.start || added.bytes == 0 || *link_to_overlap(added.start, added.bytes)) {
        hy_fail(why, "buffer %p (%zu bytes) is NULL, empty or registered in part; pass another",
                added.start, added.bytes);
        return SHMEMX_ERROR_ARGUMENT;
    }
    if (!hy_gpu_pin_local(call, added.start, added.bytes, &added.is_pinned_here, why))
        return SHMEMX_ERROR_FAILED;
    added.next = buffers;
    buffers = hy_allocate(call, 1, sizeof *buffers);
    *buffers = added;
    return 0;
}

static void drop(const char *call, buffer_t **link)
{
    buffer_t *buffer = *link;

    if (buffer->is_pinned_here)
        hy_gpu_unpin_local(call, buffer->start);
    *link = buffer->next;
    free(buffer);
}

int hy_local_buffer_add(const char *call, void *start, size_t bytes)
{
    static hy_finalizer_t finalizer = {.forget = hy_local_buffers_clear};
    hy_reason_t why;

    hy_job_require(call);
    hy_at_finalize(&finalizer);
    hy_lock(call, &lock);

    const int status = add(call, (buffer_t){.start = start, .bytes = bytes}, &why);
    hy_unlock(call, &lock);
    if (status != 0)
        hy_warn(call, "%s", why.text);
    return status;
}

int hy_local_buffer_remove(const char *call, void *start)
{
    hy_lock(call, &lock);

    buffer_t **link = link_to_overlap(start, 1);
    const bool is_known = *link && (*link)->start == start;
    if (is_known)
        drop(call, link);
    hy_unlock(call, &lock);
    if (!is_known)
        hy_warn(call, "%p is not registered; pass the start of a registered buffer, and only once",
                start);
    return is_known ? 0 : SHMEMX_ERROR_ARGUMENT;
}

void hy_local_buffers_clear(const char *call)
{
    hy_lock(call, &lock);
    while (buffers)
        drop(call, &buffers);
    hy_unlock(call, &lock);
}
