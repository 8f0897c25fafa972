/* A ring of one PE, whose socket a process outside the job connects to or impersonates. */
#include "../support/check.h"
#include "boot/ring.h"

#include <grp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static const char *const call = "the test";

static void become_other_user(void)
{
    CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

/* Succeeds if the PE closes the connection without sending anything. */
static _Noreturn void connect_to(const hy_ring_address_t *address, int connected)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    char byte = 0;

    memcpy(name.sun_path, address->name, address->length);
    CHECK(connect(connection, (struct sockaddr *)&name, sizeof name.sun_family + address->length) ==
          0);
    CHECK(write(connected, &byte, 1) == 1);
    _exit(read(connection, &byte, 1) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void test_connection(bool is_other_user)
{
    hy_ring_t ring = {.pes = (int[]){0}, .size = 1};
    hy_ring_address_t address;
    const int listener = hy_ring_listen(call, &address);
    int connected[2], status = -1;
    char byte = 0;

    CHECK(pipe(connected) == 0);

    const pid_t outsider = fork();
    if (outsider == 0) {
        if (is_other_user)
            become_other_user();
        connect_to(&address, connected[1]);
    }
    CHECK(read(connected[0], &byte, 1) == 1);
    hy_ring_join(call, &ring, listener, &address, &address);
    CHECK(waitpid(outsider, &status, 0) == outsider && status == 0);
    CHECK(write(ring.to_next, "x", 1) == 1 && read(ring.from_previous, &byte, 1) == 1 &&
          byte == 'x');
}

/* As if PMIx had given a false address, which even names the outsider's process. It is fatal. */
static void test_impostor(void)
{
    hy_ring_t ring = {.pes = (int[]){0}, .size = 1};
    hy_ring_address_t own, false_one;
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0) {
        become_other_user();
        hy_ring_listen(call, &false_one);
        CHECK(close(ends[0]) == 0 && write(ends[1], &false_one, sizeof false_one) > 0);
        _exit((int)read(ends[1], &own, 1));
    }
    CHECK(read(ends[0], &false_one, sizeof false_one) == sizeof false_one);
    hy_ring_join(call, &ring, hy_ring_listen(call, &own), &false_one, &own);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "impostor") == 0)
        test_impostor();
    else
        test_connection(strcmp(argv[1], "other_user") == 0);
    return EXIT_SUCCESS;
}
