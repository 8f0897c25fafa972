/* No thread that starts with the library takes a signal that the program blocks later. */
#include "../support/check.h"

#include <glob.h>
#include <shmem.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static unsigned long long blocked_by(const char *status_path)
{
    FILE *status = fopen(status_path, "r");
    unsigned long long mask = 0;
    char line[256];

    CHECK(status != NULL);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "SigBlk:", strlen("SigBlk:")) == 0)
            mask = strtoull(line + strlen("SigBlk:"), NULL, 16);
    CHECK(fclose(status) == 0);
    return mask;
}

int main(void)
{
    const unsigned long long before = blocked_by("/proc/self/status");
    sigset_t set;
    glob_t threads;
    int number;

    shmem_init();
    CHECK(blocked_by("/proc/self/status") == before);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    CHECK(glob("/proc/self/task/*/status", 0, NULL, &threads) == 0 && threads.gl_pathc > 1);
    for (size_t i = 0; i < threads.gl_pathc; i++)
        CHECK(blocked_by(threads.gl_pathv[i]) >> (SIGUSR2 - 1) & 1);
    globfree(&threads);
    CHECK(kill(getpid(), SIGUSR2) == 0 && sigwait(&set, &number) == 0);
    shmem_finalize();
    return 0;
}
