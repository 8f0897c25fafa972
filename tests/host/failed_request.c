/* A UCX request of PE 0 fails while its connection stays up. network.sh checks the message. */
#include "../support/check.h"
#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/progress.h"

#include <shmem.h>

int main(void)
{
    const char *call = "the test";
    _Atomic int awaited = 0;

    shmem_init();
    if (shmem_my_pe() == 0) {
        hy_network_lock(call);
        hy_outstanding_track(hy_outstanding_new(call, hy_peer_connected(call, 1), 0, &awaited),
                             UCS_STATUS_PTR(UCS_ERR_IO_ERROR));
        hy_progress_await_count(call, &awaited, NULL);
        CHECK(!"a failed request must not complete");
    }
    shmem_finalize();
    return EXIT_SUCCESS;
}
