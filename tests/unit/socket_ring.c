/* The ring of sockets hands each process the descriptors of all, and says whose each is. */
#include "../support/processes.h"

#include "boot/ring.h"

#include <stdbool.h>
#include <sys/stat.h>

enum { MOST_PES = 53 };

static int npes, pes[MOST_PES];
static hy_ring_address_t *addresses;

static bool has_file(int pe)
{
    return pe % 5 != 3;
}

/* A file is as long as its PE's number. */
static void receive(const char *call, int pe, int fd, void *received_from)
{
    uint64_t *set = received_from;
    struct stat file;

    (void)call;
    CHECK(!(*set & UINT64_C(1) << pe));
    *set |= UINT64_C(1) << pe;
    CHECK(!has_file(pe) ? fd == -1 : fstat(fd, &file) == 0 && file.st_size == pe);
}

static void run_pe(int rank)
{
    hy_ring_t ring = {.pes = pes, .size = npes, .rank = rank};
    const int listener = hy_ring_listen("test", &addresses[rank]);
    const int fd = memfd_create("test", 0);

    CHECK(fd >= 0 && ftruncate(fd, pes[rank]) == 0);
    process_barrier();
    hy_ring_join("test", &ring, listener, &addresses[(rank + 1) % npes],
                 &addresses[(rank + npes - 1) % npes]);
    for (int round = 0; round < 20; round++) {
        uint64_t received_from = 0;

        hy_ring_share_in("test", &ring, has_file(pes[rank]) ? fd : -1, receive, &received_from);
        for (int i = 0; i < npes; i++)
            CHECK(received_from & UINT64_C(1) << pes[i]);
    }
    process_barrier();
    hy_ring_leave("test", &ring);
}

/* The larger rings pass batches, of which the last is short. */
int main(void)
{
    static const int sizes[] = {1, 2, 4, 33, MOST_PES};

    addresses = shared_memory(MOST_PES * sizeof *addresses);
    for (int rank = 0; rank < MOST_PES; rank++)
        pes[rank] = rank + 2;
    for (size_t i = 0; i < COUNT(sizes); i++)
        run_processes(npes = sizes[i], run_pe);
    return 0;
}
