#include "memory/image.h"

#include "memory/memfd.h"
#include "util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGEMAP_BATCH = 2048 };
#define PRESENT_OR_SWAPPED ((uint64_t)3 << 62)

static hy_image_t image = {.fd = -1};
static size_t page;
static bool has_first_fork_handlers;

/* The copy that fork's handlers pass on. It is thread-local, because a global would be shared. */
static _Thread_local char *snapshot;

static uintptr_t end_of_relro(const struct dl_phdr_info *object)
{
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_GNU_RELRO)
            return object->dlpi_addr + object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz;
    return 0;
}

static int find_parts(struct dl_phdr_info *executable, size_t size, void *unused)
{
    const uintptr_t relro_end = end_of_relro(executable);
    bool seen_writable = false;

    (void)size;
    (void)unused;
    for (int i = 0; i < executable->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &executable->dlpi_phdr[i];
        const uintptr_t begin = executable->dlpi_addr + header->p_vaddr;
        const uintptr_t end = begin + header->p_memsz;

        if (header->p_type == PT_LOAD && !(header->p_flags & PF_W) && !seen_writable) {
            image.constants = image.constants ? image.constants : (char *)begin;
            image.constant_bytes = end - (uintptr_t)image.constants;
        }
        seen_writable |= header->p_type == PT_LOAD && (header->p_flags & PF_W);
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_W) || end <= relro_end ||
            image.nparts == HY_MOST_STATIC_REGIONS)
            continue;

        const uintptr_t start = hy_round_down(hy_max(begin, relro_end), page);
        const size_t bytes = hy_round_up(end, page) - start;
        const size_t from_file = hy_max(hy_round_up(begin + header->p_filesz, page), start) - start;
        image.parts[image.nparts++] =
            (hy_image_part_t){(char *)start, bytes, from_file, image.bytes};
        image.bytes += bytes;
    }
    return 1; /* The executable comes first; shared objects' data is not symmetric. */
}

/* The task folder has two links of its own, and one for each thread. */
static bool is_only_thread(void)
{
    struct stat tasks;

    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

/* Raw system calls, because sanitizers' wrappers would trip on the guard zones between globals. */
static bool transfer(long pread_or_pwrite, int fd, char *memory, size_t bytes, size_t offset)
{
    for (size_t done = 0; done < bytes;) {
        const long moved = TEMP_FAILURE_RETRY(
            syscall(pread_or_pwrite, fd, memory + done, bytes - done, offset + done));

        if (moved <= 0)
            return false;
        done += (size_t)moved;
    }
    return true;
}

__attribute__((no_sanitize("address", "thread"))) static bool is_zero_page(const char *start)
{
    const volatile uint64_t *words = (const volatile uint64_t *)start;

    for (size_t i = 0; i < page / sizeof *words; i++)
        if (words[i] != 0)
            return false;
    return true;
}

/* Skips the untouched pages of .bss. `pagemap` may be -1, which costs reading them. */
static bool copy_part(const hy_image_part_t *part, int fd, int pagemap)
{
    uint64_t states[PAGEMAP_BATCH] = {0};

    if (!transfer(SYS_pwrite64, fd, part->start, part->from_file, part->offset))
        return false;
    for (size_t at = part->from_file; at < part->bytes;) {
        const size_t pages = hy_min(PAGEMAP_BATCH, (part->bytes - at) / page);
        const bool known = transfer(SYS_pread64, pagemap, (char *)states, pages * sizeof *states,
                                    (uintptr_t)(part->start + at) / page * sizeof *states);

        for (size_t i = 0; i < pages; i++, at += page) {
            const bool used =
                known ? states[i] & PRESENT_OR_SWAPPED : !is_zero_page(part->start + at);

            if (used && !transfer(SYS_pwrite64, fd, part->start + at, page, part->offset + at))
                return false;
        }
    }
    return true;
}

/* This writes no global: with libhalyard.a, the library's globals are among those being moved. */
static bool move_parts(int fd)
{
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    bool copied = true;

    for (int i = 0; i < image.nparts && copied; i++)
        copied = copy_part(&image.parts[i], fd, pagemap);
    for (int i = 0; i < image.nparts && copied; i++) {
        const hy_image_part_t *part = &image.parts[i];
        void *moved = mmap(part->start, part->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                           fd, (off_t)part->offset);

        hy_check_system("start-up", "share static data", moved == MAP_FAILED ? -1 : 0);
    }
    if (pagemap >= 0)
        (void)close(pagemap);
    return copied;
}

/* A child would share the globals. Copy them before the fork, or it would see later writes. */
static void take_snapshot(void)
{
    if (image.fd < 0)
        return;
    snapshot = mmap(NULL, image.bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    hy_check_system("fork", "copy static data for the child", snapshot == MAP_FAILED ? -1 : 0);

    off_t data = 0;
    while ((data = lseek(image.fd, data, SEEK_DATA)) >= 0) {
        const off_t hole = lseek(image.fd, data, SEEK_HOLE);

        if (hole < 0 ||
            !transfer(SYS_pread64, image.fd, snapshot + data, (size_t)(hole - data), (size_t)data))
            break;
        data = hole;
    }
    if (data >= 0 || errno != ENXIO)
        hy_fatal("fork",
                 "cannot copy static data for the child; do not close the library's descriptors");
}

static void drop_snapshot(void)
{
    if (snapshot)
        hy_unreserve("fork", snapshot, image.bytes);
    snapshot = NULL;
}

static void adopt_snapshot(void)
{
    if (!snapshot)
        return;
    for (int i = 0; i < image.nparts; i++) {
        const hy_image_part_t *part = &image.parts[i];

        /*
         * The hook that older UCX puts on mremap drops the new address. After a failure, going on
         * would write into the parent's globals.
         */
        if (syscall(SYS_mremap, snapshot + part->offset, part->bytes, part->bytes,
                    MREMAP_MAYMOVE | MREMAP_FIXED, part->start) == -1)
            (void)raise(SIGKILL);
    }
    snapshot = NULL;
    (void)close(image.fd);
    image.fd = -1;
}

/* What pthread_atfork calls. NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *dso);

typedef bool predicate_t(void);

static bool read_has_first_fork_handlers(void)
{
    return has_first_fork_handlers;
}

/*
 * A child runs fork handlers in the order of their registration, and any before ours would write to
 * the parent's globals. So ours are registered by the resolver of an indirect function, which the
 * loader calls before any constructor. The C library has not set `environ` by then. It has if the
 * library is opened later, or if the program is fully static, which has the C library's own state
 * among its globals. In both cases the data stays where it is.
 */
__attribute__((used, no_sanitize("address", "thread", "undefined"))) static predicate_t *
register_fork_handlers(void)
{
    /* The procedure linkage table may not be usable yet. */
    __typeof__(__register_atfork) *volatile register_atfork = __register_atfork;

    has_first_fork_handlers =
        !environ && register_atfork(take_snapshot, drop_snapshot, adopt_snapshot, NULL) == 0;
    return read_has_first_fork_handlers;
}

static bool fork_handlers_run_first(void) __attribute__((ifunc("register_fork_handlers")));

const hy_image_t *hy_image_capture(void)
{
    if (page != 0)
        return &image;
    page = getauxval(AT_PAGESZ);
    dl_iterate_phdr(find_parts, NULL);

    if (!fork_handlers_run_first() || image.bytes == 0 || !is_only_thread())
        return &image;

    const int fd = hy_memfd_create("halyard-static", image.bytes);
    if (fd >= 0 && move_parts(fd))
        image.fd = fd;
    else if (fd >= 0)
        (void)close(fd);
    return &image;
}
