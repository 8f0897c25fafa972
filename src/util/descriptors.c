#include "util/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

/* If descriptors have run out, the caller's own open fails, and says so. */
void hy_reserve_standard_descriptors(void)
{
    int fd;

    do
        fd = open("/dev/null", O_PATH | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        (void)close(fd);
}
