/* One graph, launched in every step with another partner, row and length. */
#include "example.h"

enum { ROWS = 8, COLUMNS = 256, STEPS = 100 };
enum { PARTNER, ROW, BYTES, STEP, PARAMS };

static uint64_t table[ROWS][COLUMNS], inbox[COLUMNS], arrived, total;

int main(void)
{
    shmem_init();

    const int me = shmem_my_pe(), npes = shmem_n_pes();
    bool is_right = true;

    shmemx_graph_t g = new_graph(0);
    const shmemx_val_t step = shmemx_graph_param(g, STEP);
    const shmemx_val_t row =
        shmemx_graph_offset(g, V(table), shmemx_graph_param(g, ROW), V(sizeof table[0]));
    shmemx_graph_put_signal(g, shmemx_graph_sync(g, NOW), V(inbox), row,
                            shmemx_graph_param(g, BYTES), V(&arrived), step, SHMEM_SIGNAL_SET,
                            shmemx_graph_param(g, PARTNER));
    const shmemx_val_t received = shmemx_graph_wait_until(g, NOW, V(&arrived), SHMEM_CMP_EQ, step);
    const shmemx_val_t sum = shmemx_graph_reduce(g, received, V(&total), V(inbox), V(1),
                                                 SHMEMX_TYPE_UINT64, SHMEMX_OP_SUM);

    for (int i = 0; i < ROWS * COLUMNS; i++)
        table[i / COLUMNS][i % COLUMNS] = (uint64_t)me + i;
    for (int n = 1; n <= STEPS; n++) {
        const int first = n % ROWS * COLUMNS, sender = (me + npes - n % npes) % npes;
        const uint64_t params[PARAMS] = {[PARTNER] = (me + n) % npes,
                                         [ROW] = n % ROWS,
                                         [BYTES] = (n + 1) * sizeof inbox[0],
                                         [STEP] = n};
        uint64_t of_first_cells;

        check(shmemx_graph_launch(g, params));
        check(shmemx_graph_wait(g, sum, &of_first_cells));
        is_right &= inbox[n] == (uint64_t)sender + first + n &&
                    of_first_cells == (uint64_t)npes * first + (uint64_t)npes * (npes - 1) / 2;
    }
    return finish(g, "One graph for every step", is_right);
}
