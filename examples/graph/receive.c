/* Each PE gets a message of a size that it does not know, into a buffer that a graph allocates. */
#include "example.h"

#include <string.h>

enum { LONGEST = 100000 };

static char outbox[LONGEST];
static uint64_t announced_bytes;

static size_t compose(char *message, int sender)
{
    const size_t bytes = 2 + (size_t)(sender + 1) * 7919 % (LONGEST - 2);

    memset(message, 'a' + sender % 26, bytes - 1);
    message[bytes - 1] = '\0';
    return bytes;
}

int main(void)
{
    shmem_init();

    const int me = shmem_my_pe(), npes = shmem_n_pes();
    const int sender = (me + npes - 1) % npes, receiver = (me + 1) % npes;

    shmemx_graph_t g = new_graph(0);
    const shmemx_val_t bytes =
        shmemx_graph_wait_until(g, NOW, V(&announced_bytes), SHMEM_CMP_NE, V(0));
    const shmemx_val_t buffer = shmemx_graph_alloc(g, NOW, bytes, SHMEMX_GRAPH_PRIVATE);
    const shmemx_val_t received = shmemx_graph_get(g, NOW, buffer, V(outbox), bytes, V(sender));
    check(shmemx_graph_launch(g, NULL));

    /* The receive is posted. Sending takes ordinary calls. */
    shmem_signal_set(&announced_bytes, compose(outbox, me), receiver);

    uint64_t message;
    check(shmemx_graph_wait(g, received, NULL));
    check(shmemx_graph_wait(g, buffer, &message));

    static char expected[LONGEST];
    compose(expected, sender);
    return finish(g, "Messages of unknown size", strcmp((const char *)message, expected) == 0);
}
