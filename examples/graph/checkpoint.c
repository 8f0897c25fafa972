/*
 * All PEs write their parts of one file, while the next step is being computed.
 *
 *     checkpoint FILE
 */
#include "example.h"

#include <fcntl.h>

enum { CELLS = 1 << 16, STEPS = 5 };

static uint64_t fields[2][CELLS];

static void compute(uint64_t *next, const uint64_t *now)
{
    for (int i = 0; i < CELLS; i++)
        next[i] = now[i] + 1;
}

static bool is_checkpoint_of(const char *path, uint64_t step)
{
    FILE *file = fopen(path, "rb");
    uint64_t header = 0, cell, cells = 0;

    if (!file)
        return false;
    if (fread(&header, sizeof header, 1, file) == 1)
        while (fread(&cell, sizeof cell, 1, file) == 1 && cell == cells + step)
            cells++;
    return fclose(file) == 0 && header == step && cells >= (uint64_t)shmem_n_pes() * CELLS;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE\n", argv[0]);
        return 2;
    }
    shmem_init();

    const int me = shmem_my_pe();
    uint64_t step = 0;

    shmemx_graph_t g = new_graph(0);
    const shmemx_val_t field = shmemx_graph_param(g, 0);
    const shmemx_val_t file = shmemx_graph_open(g, NOW, V(argv[1]), O_WRONLY | O_CREAT);
    const shmemx_val_t writes[] = {
        me == 0 ? shmemx_graph_write(g, NOW, file, V(&step), V(sizeof step), V(0)) : NOW,
        shmemx_graph_write(g, NOW, file, field, V(sizeof fields[0]),
                           V(sizeof step + me * sizeof fields[0]))};
    const shmemx_val_t closed = shmemx_graph_close(g, shmemx_graph_join(g, 2, writes), file);
    const shmemx_val_t all_on_disk = shmemx_graph_sync(g, closed);

    for (int i = 0; i < CELLS; i++)
        fields[0][i] = (uint64_t)me * CELLS + i;
    for (; step < STEPS; step++) {
        const uint64_t now = (uintptr_t)fields[step % 2];

        check(shmemx_graph_launch(g, &now));
        compute(fields[(step + 1) % 2], fields[step % 2]);
        check(shmemx_graph_wait(g, all_on_disk, NULL));
    }
    return finish(g, "A checkpoint beside each step", is_checkpoint_of(argv[1], STEPS - 1));
}
