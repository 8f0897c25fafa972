#include "gpu/team_staging.h"

#include "boot/ring.h"
#include "cuda/mapping.h"
#include "gpu/state.h"
#include "memory/memfd.h"
#include "team/sync.h"
#include "util/system.h"
#include "util/thread.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A team's buffer grows by powers of this, so those that it has outgrown add little. */
enum { GROWTH = 4 };

/* Few sizes are pinned, because small collectives use the first of them. */
#define LEAST_SHARED_BYTES (4 * HY_MIB)

typedef struct buffer {
    struct buffer *next;
    char *memory;
    size_t bytes;
    off_t offset; /* In the node's file, if it is shared. */
} buffer_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Each list starts with the newest, and goes on with those that were outgrown. */
static buffer_t *buffers[HY_STAGING_USES][HALYARD_GPU_TEAMS];

/* The node's PEs share a sparse file, of which each maps the parts that its teams have used. */
static int node_file = -1;
static buffer_t *shared_buffers;

static const char action[] = "allocate memory to stage a collective";

/* With a file of -1 the memory is the caller's own. */
static char *map_and_pin(const char *call, size_t bytes, int file, off_t offset)
{
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0), file, offset);
    hy_reason_t why;

    hy_check_system(call, action, memory == MAP_FAILED ? -1 : 0);
    if (!hy_cuda_pin_unrecorded(memory, bytes, &why))
        hy_fatal(call, "%s", why.text);
    return memory;
}

/* Unless the mode is relaxed, allocating ends a capture that any thread has begun. */
static void add_buffer(const char *call, buffer_t **list, size_t bytes, bool is_on_gpu, int file,
                       off_t offset)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    buffer_t *buffer = hy_allocate(call, 1, sizeof *buffer);
    CUdeviceptr on_gpu = 0;

    hy_cuda_swap_capture_mode(call, &mode);
    if (is_on_gpu)
        hy_cuda_check(call, action, hy_cuda.cuMemAlloc(&on_gpu, bytes));
    *buffer = (buffer_t){
        *list, is_on_gpu ? (char *)(uintptr_t)on_gpu : map_and_pin(call, bytes, file, offset),
        bytes, offset};
    hy_cuda_swap_capture_mode(call, &mode);
    *list = buffer;
}

static size_t grown_to(size_t least, size_t bytes)
{
    while (bytes < least)
        bytes *= GROWTH;
    return bytes;
}

char *hy_team_staging(const char *call, uint32_t gpu_index, hy_staging_use_t use, size_t bytes)
{
    buffer_t **list = &buffers[use][gpu_index];

    hy_lock(call, &lock);
    if (!*list || (*list)->bytes < bytes)
        add_buffer(call, list, grown_to(bytes, 2 * hy_page_bytes()), use == HY_PACKING_ON_GPU, -1,
                   0);

    char *memory = (*list)->memory;
    hy_unlock(call, &lock);
    return memory;
}

/*
 * No two live teams have the same first member and the same GPU index on that. So those two say
 * where a team's range of the file is, in which a buffer starts at an offset of its own size.
 */
hy_shared_staging_t hy_team_shared_staging(const char *call, const hy_team_t *team, size_t bytes)
{
    const size_t range = hy_team_gpu_index_on(team, 0) * (size_t)hy_node.size +
                         (size_t)hy_node_rank(hy_team_job_pe(team, 0));
    const size_t size = grown_to(bytes, LEAST_SHARED_BYTES);
    const off_t offset = (off_t)(range * 2 * HY_MOST_SHARED_STAGING + size);

    hy_lock(call, &lock);

    const buffer_t *buffer = shared_buffers;
    while (buffer && buffer->offset != offset)
        buffer = buffer->next;
    if (!buffer) {
        hy_check_system(call, "allocate memory to stage a collective (see ulimit -f)",
                        hy_memfd_allocate(node_file, (size_t)offset, size));
        add_buffer(call, &shared_buffers, size, false, node_file, offset);
        buffer = shared_buffers;
    }
    hy_unlock(call, &lock);
    return (hy_shared_staging_t){buffer->memory, size};
}

static void keep_node_file(const char *call, int pe, int fd, void *context)
{
    (void)context;
    if (pe == hy_node_pe(0) && fd >= 0)
        node_file = (int)hy_check_system(call, "keep a descriptor", fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

/* The ring is the host's, so its other nodes take part even if they need no file. */
void hy_team_staging_open(const char *call)
{
    const bool needs_file = hy_gpu.lowest_p2p_level < HALYARD_P2P_MAPPED;
    int fd = -1;

    if (!hy_sync_most(call, &hy_world, needs_file))
        return;
    if (needs_file && hy_node.rank == 0)
        fd = (int)hy_check_system(call, action, hy_memfd_create("halyard-staging", 0));
    hy_ring_share(call, fd, keep_node_file, NULL);
    if (fd >= 0)
        hy_check_system(call, "close a descriptor", close(fd));
}

static void free_buffers(const char *call, buffer_t **list, bool is_on_gpu, bool context_lives)
{
    for (buffer_t *buffer; (buffer = *list); free(buffer)) {
        *list = buffer->next;
        if (is_on_gpu && context_lives)
            hy_cuda_check_unless_gone(call, "free GPU memory",
                                      hy_cuda.cuMemFree(hy_cuda_address(buffer->memory)));
        if (!is_on_gpu && context_lives)
            hy_cuda_unpin(call, buffer->memory);
        if (!is_on_gpu)
            hy_unreserve(call, buffer->memory, buffer->bytes);
    }
}

void hy_team_staging_close(const char *call, bool context_lives)
{
    for (int use = 0; use < HY_STAGING_USES; use++)
        for (int gpu_index = 0; gpu_index < HALYARD_GPU_TEAMS; gpu_index++)
            free_buffers(call, &buffers[use][gpu_index], use == HY_PACKING_ON_GPU, context_lives);
    free_buffers(call, &shared_buffers, false, context_lives);
    if (node_file >= 0)
        hy_check_system(call, "close a descriptor", close(node_file));
    node_file = -1;
}
