#include "status_table.h"

#include "message.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The table is a memfd, because the records of long waits would keep dirtying a file on disk. */
hy_status_table_t *status_table_create(const char *folder, const char *name, int npes)
{
    const char *action = "create shared memory (see ulimit -f)";
    const size_t bytes = hy_status_table_bytes(npes);
    const int fd = must(action, memfd_create("halyard-status", MFD_CLOEXEC));

    must(action, fchmod(fd, S_IRUSR | S_IWUSR));
    must(action, ftruncate(fd, (off_t)bytes));

    hy_status_table_t *status_table = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(action, status_table == MAP_FAILED ? -1 : 0);
    status_table->magic = HY_STATUS_TABLE_MAGIC;
    atomic_store_explicit(&status_table->count, npes, memory_order_relaxed);
    for (int pe = 0; pe < npes; pe++)
        hy_pe_status_init(&status_table->pes[pe], pe, 0);

    char *target = formatted("/proc/%ld/fd/%d", (long)getpid(), fd),
         *link = formatted("%s/%s", folder, name);
    /* If the folder cannot hold a link, the PEs do without this table. */
    (void)!symlink(target, link);
    free(target);
    free(link);
    return status_table;
}
