/* Each call with a bad alignment gives NULL, and the heap works afterwards. */
#include "../support/check.h"

#include <shmemx.h>

int main(void)
{
    shmem_init();
    CHECK(!shmem_align(48, 8) && !shmem_align(0, 8) && !shmemalign(SIZE_MAX, 8));
    CHECK(!shmemx_space_align(SHMEMX_SPACE_HOST, 3, 8));
    CHECK(!shmemx_space_align(SHMEMX_SPACE_DEVICE, 257, 8));

    char *block = shmem_align(4096, 8);
    CHECK(block && (uintptr_t)block % 4096 == 0);
    shmem_free(block);
    shmem_finalize();
    return 0;
}
