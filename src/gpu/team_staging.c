#include "gpu/team_staging.h"

#include "cuda/mapping.h"
#include "memory/memfd.h"
#include "util/system.h"
#include "util/thread.h"

#include <halyard/device/layout.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A team's buffer grows by powers of this, so those that it has outgrown add little. */
enum { GROWTH = 4 };

typedef struct buffer {
    struct buffer *outgrown;
    char *memory;
    size_t bytes;
} buffer_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static buffer_t *buffers[HALYARD_GPU_TEAMS];

/* Pinning would otherwise end a capture that any thread has begun. */
static void pin(const char *call, const buffer_t *buffer)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    hy_reason_t why;

    hy_cuda_swap_capture_mode(call, &mode);
    if (!hy_cuda_pin_unrecorded(buffer->memory, buffer->bytes, &why))
        hy_fatal(call, "%s", why.text);
    hy_cuda_swap_capture_mode(call, &mode);
}

static buffer_t *new_buffer(const char *call, buffer_t *outgrown, size_t least)
{
    buffer_t *buffer = hy_allocate(call, 1, sizeof *buffer);
    size_t bytes = 2 * hy_page_bytes();

    while (bytes < least)
        bytes *= GROWTH;
    *buffer = (buffer_t){
        outgrown, mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        bytes};
    hy_check_system(call, "allocate memory to stage a reduction",
                    buffer->memory == MAP_FAILED ? -1 : 0);
    pin(call, buffer);
    return buffer;
}

char *hy_team_staging(const char *call, uint32_t gpu_index, size_t bytes)
{
    hy_lock(call, &lock);
    if (!buffers[gpu_index] || buffers[gpu_index]->bytes < bytes)
        buffers[gpu_index] = new_buffer(call, buffers[gpu_index], bytes);

    char *memory = buffers[gpu_index]->memory;
    hy_unlock(call, &lock);
    return memory;
}

void hy_team_staging_close(const char *call, bool context_lives)
{
    for (buffer_t **newest = buffers; newest < buffers + HALYARD_GPU_TEAMS; newest++) {
        for (buffer_t *buffer; (buffer = *newest); free(buffer)) {
            *newest = buffer->outgrown;
            if (context_lives)
                hy_cuda_unpin(call, buffer->memory);
            hy_unreserve(call, buffer->memory, buffer->bytes);
        }
    }
}
