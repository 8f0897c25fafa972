/* Takes steps in turn: init, finalize, exec with the remaining arguments, or a shell command. */
#include "../support/check.h"

#include <shmem.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (char **step = argv + 1; step < argv + argc; step++) {
        if (strcmp(*step, "init") == 0) {
            shmem_init();
            printf("%d of %d\n", shmem_my_pe(), shmem_n_pes());
            CHECK(fflush(stdout) == 0);
        } else if (strcmp(*step, "finalize") == 0) {
            shmem_finalize();
        } else if (strcmp(*step, "exec") == 0) {
            CHECK(execvp(step[1], step + 1) == 0);
        } else {
            CHECK(system(*step) == 0); // NOLINT(cert-env33-c)
        }
    }
    return 0;
}
