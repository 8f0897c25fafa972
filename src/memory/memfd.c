#include "memory/memfd.h"

#include "boot/placement.h"
#include "boot/ring.h"
#include "util/descriptors.h"
#include "util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    char *first;
    size_t stride, bytes;
} layout_t;

size_t hy_memfd_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? (size_t)limit.rlim_cur : SIZE_MAX;
}

/* The kernel would answer a longer file with SIGXFSZ. This sets errno instead. */
static bool is_within_limit(size_t bytes)
{
    if (bytes <= hy_memfd_limit())
        return true;
    errno = EFBIG;
    return false;
}

int hy_memfd_resize(int fd, size_t bytes)
{
    return is_within_limit(bytes) ? ftruncate(fd, (off_t)bytes) : -1;
}

int hy_memfd_allocate(int fd, size_t offset, size_t bytes)
{
    if (!is_within_limit(offset + bytes))
        return -1;
    return (int)TEMP_FAILURE_RETRY(fallocate(fd, 0, (off_t)offset, (off_t)bytes));
}

int hy_memfd_create(const char *label, size_t bytes)
{
    hy_reserve_standard_descriptors();

    const int fd = memfd_create(label, MFD_CLOEXEC);
    if (fd >= 0 && hy_memfd_resize(fd, bytes) != 0) {
        const int error = errno;

        (void)close(fd);
        errno = error;
        return -1;
    }
    return fd;
}

char *hy_reserve(size_t bytes)
{
    void *range = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    return range == MAP_FAILED ? NULL : range;
}

void hy_unreserve(const char *call, char *reservation, size_t bytes)
{
    hy_check_system(call, "unmap shared memory", munmap(reservation, bytes));
}

static void map(const char *call, int fd, char *address, size_t bytes)
{
    void *at =
        mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_NORESERVE, fd, 0);

    hy_check_system(call, "map a PE's memory", at == MAP_FAILED ? -1 : 0);
}

/* A core dump would fill every hole of the files. */
static void keep_out_of_core_dumps(const char *call, char *address, size_t bytes)
{
    hy_check_system(call, "keep shared memory out of core dumps",
                    madvise(address, bytes, MADV_DONTDUMP));
}

static void map_one(const char *call, int pe, int fd, void *context)
{
    const layout_t *layout = context;
    const int rank = hy_node_rank(pe);

    if (rank >= 0)
        map(call, fd, layout->first + (size_t)rank * layout->stride, layout->bytes);
}

void hy_memfd_map_all(const char *call, const hy_memfd_t *files, int count, char *first)
{
    layout_t layouts[HY_MOST_SHARED_AT_ONCE];
    void *contexts[HY_MOST_SHARED_AT_ONCE];
    int fds[HY_MOST_SHARED_AT_ONCE];
    size_t stride = 0, offset = 0;

    for (int i = 0; i < count; i++)
        stride += files[i].mapped_bytes;
    for (int i = 0; i < count; offset += files[i++].mapped_bytes) {
        layouts[i] = (layout_t){first + offset, stride, files[i].mapped_bytes};
        contexts[i] = &layouts[i];
        fds[i] = files[i].fd;
    }
    hy_ring_share_several(call, fds, count, map_one, contexts);
    keep_out_of_core_dumps(call, first, stride * (size_t)hy_node.size);
}

static void map_first(const char *call, int pe, int fd, void *context)
{
    const layout_t *layout = context;

    if (pe == hy_host.pes[0])
        map(call, fd, layout->first, layout->bytes);
}

void *hy_memfd_map_common(const char *call, size_t bytes)
{
    layout_t layout = {.first = hy_reserve(bytes), .bytes = bytes};
    int fd = -1;

    hy_check_system(call, "reserve addresses", layout.first ? 0 : -1);
    if (hy_host.rank == 0)
        fd = (int)hy_check_system(call, "create shared memory (see ulimit -f)",
                                  hy_memfd_create("halyard-common", bytes));
    hy_ring_share(call, fd, map_first, &layout);
    keep_out_of_core_dumps(call, layout.first, bytes);
    if (fd >= 0)
        hy_check_system(call, "close a descriptor", close(fd));
    return layout.first;
}
