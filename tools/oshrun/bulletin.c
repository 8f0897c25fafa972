#include "bulletin.h"

#include "message.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file in the folder would send every long wait to the disk. */
hy_bulletin_t *bulletin_create(const char *folder, const char *name, int npes)
{
    const char *action = "create shared memory (see ulimit -f)";
    const size_t bytes = hy_bulletin_bytes(npes);
    const int fd = must(action, memfd_create("halyard-bulletin", MFD_CLOEXEC));

    must(action, fchmod(fd, S_IRUSR | S_IWUSR));
    must(action, ftruncate(fd, (off_t)bytes));

    hy_bulletin_t *bulletin = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(action, bulletin == MAP_FAILED ? -1 : 0);
    bulletin->magic = HY_BULLETIN_MAGIC;
    atomic_store_explicit(&bulletin->count, npes, memory_order_relaxed);
    for (int pe = 0; pe < npes; pe++)
        hy_page_introduce(&bulletin->pages[pe], pe, 0);

    char *target = formatted("/proc/%ld/fd/%d", (long)getpid(), fd),
         *link = formatted("%s/%s", folder, name);
    /* Where the folder can hold no link, the PEs do without. */
    (void)!symlink(target, link);
    free(target);
    free(link);
    return bulletin;
}
