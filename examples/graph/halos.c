/*
 * PE 0 decides how wide the next step's halos are. A graph broadcasts that, and exchanges halos of
 * that size. With an argument, PE 0 also draws the graph in that file.
 */
#include "example.h"

enum { CELLS = 4096, STEPS = 20 };

static double cells[CELLS], from_left[CELLS], from_right[CELLS];
static uint64_t halo_bytes, arrivals;

static void draw(shmemx_graph_t graph, const char *path)
{
    FILE *file = fopen(path, "w");

    if (!file)
        perror(path);
    check(!file || shmemx_graph_dot(graph, file) != 0 || fclose(file) != 0);
}

int main(int argc, char **argv)
{
    shmem_init();

    const int me = shmem_my_pe(), npes = shmem_n_pes();
    const int left = (me + npes - 1) % npes, right = (me + 1) % npes;
    uint64_t decided = 0;
    bool is_right = true;

    shmemx_graph_t g = new_graph(0);
    const shmemx_val_t bytes =
        shmemx_graph_broadcast(g, NOW, V(&halo_bytes), V(&decided), V(sizeof decided), V(0));
    const shmemx_val_t last_cells = shmemx_graph_offset(g, V(cells + CELLS), bytes, V(-1));
    const shmemx_val_t halos_free = shmemx_graph_sync(g, NOW);
    shmemx_graph_put_signal(g, halos_free, V(from_right), V(cells), bytes, V(&arrivals), V(1),
                            SHMEM_SIGNAL_ADD, V(left));
    shmemx_graph_put_signal(g, halos_free, V(from_left), last_cells, bytes, V(&arrivals), V(1),
                            SHMEM_SIGNAL_ADD, V(right));
    shmemx_graph_wait_until(g, NOW, V(&arrivals), SHMEM_CMP_GE, shmemx_graph_param(g, 0));

    for (int step = 1; step <= STEPS; step++) {
        const uint64_t arrivals_by_now = 2 * (uint64_t)step;

        for (int i = 0; i < CELLS; i++)
            cells[i] = step + me * CELLS + i;
        if (me == 0)
            decided = (size_t)(1 + step * 997 % CELLS) * sizeof(double);
        check(shmemx_graph_launch(g, &arrivals_by_now));

        /* Work that needs no halo goes here. */

        check(shmemx_graph_wait(g, SHMEMX_ALL, NULL));

        const int width = (int)(halo_bytes / sizeof(double));
        for (int i = 0; i < width; i++)
            is_right &= from_right[i] == step + right * CELLS + i &&
                        from_left[i] == step + left * CELLS + CELLS - width + i;
    }
    if (me == 0 && argc > 1)
        draw(g, argv[1]);
    return finish(g, "Halos of a broadcast size", is_right);
}
