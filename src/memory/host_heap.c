#include "memory/host_heap.h"

#include "boot/ring.h"
#include "memory/memfd.h"
#include "util/settings.h"
#include "util/thread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* The internal part takes only address space until teams use it. */
#define INTERNAL_BYTES (18 * HY_MIB)
#define INTERNAL_STEP_BYTES (256 * HY_KIB)

/* From this size on, a block is zeroed by giving its pages back. */
#define LARGE_BLOCK_BYTES (32 * HY_MIB)

/* An eighth of the 47 bits of address that every supported processor has. */
#define LARGEST_SPAN ((size_t)1 << 44)

/*
 * Each part is a file that is mapped whole, but is only as long as the part in use. mlockall
 * makes all of a mapping resident up to the end of its file.
 */
typedef struct {
    char *start;
    size_t bytes;
    hy_memfd_t files[HY_HEAP_PARTS];
    size_t file_bytes[HY_HEAP_PARTS];
} reservation_t;

static reservation_t reservations[HY_SPACE_COUNT];

/* Copies of the callers' backings, with `extend` added: only this file knows the heaps' files. */
static hy_backing_t backings[HY_SPACE_COUNT];

static pthread_mutex_t extension_lock = PTHREAD_MUTEX_INITIALIZER;

static bool keeps_pages;

void hy_host_heap_keep_pages(bool keep)
{
    keeps_pages = keep;
}

void hy_host_heap_extend(const char *call, shmemx_space_t space, hy_heap_part_t part, size_t bytes)
{
    static const size_t steps[] = {[HY_PART_SYMMETRIC] = 1,
                                   [HY_PART_TEAMS] = HY_TEAM_CHUNK,
                                   [HY_PART_INTERNAL] = INTERNAL_STEP_BYTES};
    reservation_t *heap = &reservations[space];

    if (!heap->start)
        return;
    bytes = hy_round_up(bytes, steps[part]);
    hy_lock(call, &extension_lock);
    if (bytes > heap->file_bytes[part]) {
        hy_check_system(call, "extend the heap's memory (see ulimit -f)",
                        hy_memfd_resize(heap->files[part].fd, bytes));
        heap->file_bytes[part] = bytes;
    }
    hy_unlock(call, &extension_lock);
}

static bool grow(const char *call, size_t offset, size_t bytes)
{
    hy_check_system(call, "let the heap into core dumps",
                    madvise(hy_regions[SHMEMX_SPACE_HOST].base + offset, bytes, MADV_DODUMP));
    return true;
}

void hy_host_zero(const char *call, void *address, size_t bytes)
{
    (void)call;
    memset(address, 0, bytes);
}

/* Returns false where the system refuses, as it does for a program that has locked its memory. */
static bool free_pages(size_t begin, size_t end)
{
    return begin >= end || (!keeps_pages && madvise(hy_regions[SHMEMX_SPACE_HOST].base + begin,
                                                    end - begin, MADV_REMOVE) == 0);
}

static void release_pages(const char *call, size_t offset, size_t bytes)
{
    (void)call;
    (void)free_pages(hy_round_up(offset, hy_page_bytes()),
                     hy_round_down(offset + bytes, hy_page_bytes()));
}

static void zero(const char *call, void *address, size_t bytes)
{
    char *base = hy_regions[SHMEMX_SPACE_HOST].base;
    const size_t offset = (size_t)((char *)address - base);
    const size_t begin = hy_round_up(offset, hy_page_bytes());
    const size_t end = hy_round_down(offset + bytes, hy_page_bytes());

    if (bytes < LARGE_BLOCK_BYTES || !free_pages(begin, end)) {
        hy_host_zero(call, address, bytes);
        return;
    }
    hy_host_zero(call, address, begin - offset);
    hy_host_zero(call, base + end, offset + bytes - end);
}

size_t hy_host_heap_resident(const char *call)
{
    size_t bytes = 0;

    for (int part = 0; part < HY_HEAP_PARTS; part++) {
        struct stat file;

        hy_check_system(call, "read the size of the heap's memory",
                        fstat(reservations[SHMEMX_SPACE_HOST].files[part].fd, &file));
        bytes += (size_t)file.st_blocks * S_BLKSIZE;
    }
    return bytes;
}

const hy_backing_t hy_host_backing = {
    .grow = grow,
    .zero = zero,
    .release_pages = release_pages,
    .granule = HY_CACHE_LINE,
    .least_growth = HY_HEAP_PAGE,
    .when_full = "free blocks, or raise SHMEM_SYMMETRIC_SIZE",
};

static bool can_reserve(const char *call, size_t capacity)
{
    const hy_heap_shape_t shape = hy_heap_shape(capacity, INTERNAL_BYTES);
    const size_t span = hy_heap_span(shape);
    char *trial = shape.stride <= hy_memfd_limit() ? hy_reserve(span) : NULL;

    if (trial)
        hy_unreserve(call, trial, span);
    return trial != NULL;
}

/* The machine's memory, or what address limits allow while leaving most to the program. */
static size_t default_capacity(const char *call)
{
    struct sysinfo machine;
    struct rlimit addresses;

    hy_check_system(call, "read the size of memory", sysinfo(&machine));
    hy_check_system(call, "read the limit on addresses", getrlimit(RLIMIT_AS, &addresses));

    const size_t memory = (machine.totalram + machine.totalswap) * machine.mem_unit;
    const size_t span = hy_min(LARGEST_SPAN, addresses.rlim_cur / 4);
    const size_t beside_team_region = span / (size_t)hy_node.size / 3 * 2;
    size_t capacity = hy_round_up(hy_min(memory, beside_team_region), HY_HEAP_PAGE);
    while (capacity > HY_HEAP_PAGE && !can_reserve(call, capacity))
        capacity = hy_round_up(capacity / 2, HY_HEAP_PAGE);
    return capacity;
}

static size_t agree_on_capacity(const char *call, size_t size)
{
    size_t capacity =
        size == HY_SIZE_UNSET ? default_capacity(call) : hy_round_up(size, hy_page_bytes());
    size_t *all = hy_allocate(call, (size_t)hy_host.size, sizeof *all);

    hy_ring_allgather(call, &capacity, all, sizeof capacity);
    for (int rank = 0; rank < hy_host.size; rank++)
        capacity = hy_min(capacity, all[rank]);
    free(all);
    return capacity;
}

void hy_host_heap_open(const char *call, shmemx_space_t space, const hy_backing_t *backing,
                       size_t size)
{
    if (space == SHMEMX_SPACE_PINNED)
        size = hy_min(size, default_capacity(call));

    const hy_heap_shape_t shape = hy_heap_shape(agree_on_capacity(call, size), INTERNAL_BYTES);
    const size_t span = hy_heap_span(shape);
    char *reservation = shape.stride <= hy_memfd_limit() ? hy_reserve(span) : NULL;

    if (!reservation)
        hy_fatal(call,
                 "cannot reserve a %s of %zu bytes for each of %d PEs; lower SHMEM_SYMMETRIC_SIZE, "
                 "or raise ulimit -v and ulimit -f",
                 hy_region_name((int)space), shape.capacity, hy_node.size);
    backings[space] = *backing;
    backings[space].extend = hy_host_heap_extend;
    hy_heap_open(call, space, &backings[space], shape, reservation);

    const size_t sizes[] = {[HY_PART_SYMMETRIC] =
                                shape.stride - shape.team_bytes - shape.internal_bytes,
                            [HY_PART_TEAMS] = shape.team_bytes,
                            [HY_PART_INTERNAL] = shape.internal_bytes};
    reservations[space] = (reservation_t){.start = reservation, .bytes = span};
    for (int part = 0; part < HY_HEAP_PARTS; part++)
        reservations[space].files[part] =
            (hy_memfd_t){(int)hy_check_system(call, "create the heap's memory",
                                              hy_memfd_create("halyard-heap", 0)),
                         sizes[part]};
    /* The first sync reads the others' first blocks, which they may not have taken yet. */
    hy_host_heap_extend(call, space, HY_PART_INTERNAL, INTERNAL_STEP_BYTES);
    hy_memfd_map_all(call, reservations[space].files, HY_HEAP_PARTS, hy_regions[space].first);
}

void hy_host_heap_close(const char *call, shmemx_space_t space)
{
    hy_heap_close(space);
    hy_unreserve(call, reservations[space].start, reservations[space].bytes);
    for (int part = 0; part < HY_HEAP_PARTS; part++)
        hy_check_system(call, "close a descriptor", close(reservations[space].files[part].fd));
    reservations[space].start = NULL;
}
