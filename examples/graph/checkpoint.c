/*
 * All PEs write their parts of one file, while the next step is being computed.
 *
 *     checkpoint FILE
 *
 * They write a draft, which replaces FILE only when all of it is on disk. So FILE is a whole
 * checkpoint, whenever the job is killed or the disk fills up.
 */
#include "example.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 1 << 16, STEPS = 5 };
enum { FIELD, DRAFT };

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
    return fclose(file) == 0 && header == step && cells == (uint64_t)shmem_n_pes() * CELLS;
}

/*
 * Returns the node that ends a checkpoint. A sync never ends if a member has failed before it, so
 * nothing is renamed then.
 */
static shmemx_val_t add_checkpoint(shmemx_graph_t g, const char *path, const uint64_t *step)
{
    const int me = shmem_my_pe();
    const shmemx_val_t field = shmemx_graph_param(g, FIELD), draft = shmemx_graph_param(g, DRAFT);

    /* PE 0 goes first, and empties any draft that an earlier job has left. */
    shmemx_val_t file =
        me == 0 ? shmemx_graph_open(g, NOW, draft, O_WRONLY | O_CREAT | O_TRUNC) : NOW;
    const shmemx_val_t created = shmemx_graph_sync(g, file);
    if (me != 0)
        file = shmemx_graph_open(g, created, draft, O_WRONLY);

    const shmemx_val_t writes[] = {
        me == 0 ? shmemx_graph_write(g, NOW, file, V(step), V(sizeof *step), V(0)) : NOW,
        shmemx_graph_write(g, NOW, file, field, V(sizeof fields[0]),
                           V(sizeof *step + me * sizeof fields[0]))};
    const shmemx_val_t closed = shmemx_graph_close(g, shmemx_graph_join(g, 2, writes), file);
    const shmemx_val_t all_on_disk = shmemx_graph_sync(g, closed);

    return shmemx_graph_sync(g, me == 0 ? shmemx_graph_rename(g, all_on_disk, draft, V(path))
                                        : all_on_disk);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE\n", argv[0]);
        return 2;
    }
    shmem_init();

    const size_t draft_bytes = strlen(argv[1]) + sizeof ".-2147483648.draft";
    char *draft = malloc(draft_bytes);
    uint64_t step = 0;

    shmemx_graph_t g = new_graph(0);
    const shmemx_val_t saved = add_checkpoint(g, argv[1], &step);

    if (!draft)
        shmem_global_exit(1);
    for (int i = 0; i < CELLS; i++)
        fields[0][i] = (uint64_t)shmem_my_pe() * CELLS + i;
    for (; step < STEPS; step++) {
        const uint64_t params[] = {
            [FIELD] = (uintptr_t)fields[step % 2], [DRAFT] = (uintptr_t)draft};

        /* Under NFS, other hosts might take a name that is used again for the renamed file. */
        snprintf(draft, draft_bytes, "%s.%d.draft", argv[1], (int)step);
        check(shmemx_graph_launch(g, params));
        compute(fields[(step + 1) % 2], fields[step % 2]);
        check(shmemx_graph_wait(g, saved, NULL));
    }
    free(draft);
    return finish(g, "A checkpoint beside each step", is_checkpoint_of(argv[1], STEPS - 1));
}
