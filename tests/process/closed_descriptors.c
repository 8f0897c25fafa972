/* The standard descriptors are closed: by the caller, or here if there is an argument. */
#include "../support/check.h"

#include <errno.h>
#include <shmem.h>
#include <unistd.h>

static void check_unusable(void)
{
    char byte = 0;

    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        CHECK(write(fd, &byte, 1) < 0 && errno == EBADF);
        CHECK(read(fd, &byte, 1) < 0 && errno == EBADF);
    }
}

int main(int argc, char **argv)
{
    static int word = 7;

    (void)argv;
    for (int life = 0; life < 2; life++) {
        for (int fd = 0; fd <= STDERR_FILENO && argc > 1; fd++)
            CHECK(close(fd) == 0);
        shmem_init();
        CHECK(shmem_int_g(&word, (shmem_my_pe() + 1) % shmem_n_pes()) == 7);
        check_unusable();
        shmem_finalize();
    }
    return 0;
}
