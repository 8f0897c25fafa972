/* The ring of sockets hands each process the descriptors of all, and says whose each is. */
#include "../support/processes.h"

#include "boot/ring.h"

#include <sys/stat.h>

enum { PES = 4, WITHOUT_FILE = 8 };

static const int pes[PES] = {2, 3, WITHOUT_FILE, 11};
static hy_ring_address_t *addresses;

/* A file is as long as its PE's number. */
static void receive(const char *call, int pe, int fd, void *received_from)
{
    unsigned *set = received_from;
    struct stat file;

    (void)call;
    CHECK(!(*set & 1U << pe));
    *set |= 1U << pe;
    CHECK(pe == WITHOUT_FILE ? fd == -1 : fstat(fd, &file) == 0 && file.st_size == pe);
}

static void run_pe(int rank)
{
    hy_ring_t ring = {.pes = pes, .size = PES, .rank = rank};
    const int listener = hy_ring_listen("test", &addresses[rank]);
    const int fd = memfd_create("test", 0);

    CHECK(fd >= 0 && ftruncate(fd, pes[rank]) == 0);
    process_barrier();
    hy_ring_join("test", &ring, listener, &addresses[(rank + 1) % PES],
                 &addresses[(rank + PES - 1) % PES]);
    for (int round = 0; round < 20; round++) {
        unsigned received_from = 0;

        hy_ring_share_in("test", &ring, pes[rank] == WITHOUT_FILE ? -1 : fd, receive,
                         &received_from);
        for (int i = 0; i < PES; i++)
            CHECK(received_from & 1U << pes[i]);
    }
    process_barrier();
    hy_ring_leave("test", &ring);
}

int main(void)
{
    addresses = shared_memory(PES * sizeof *addresses);
    run_processes(PES, run_pe);
    return 0;
}
