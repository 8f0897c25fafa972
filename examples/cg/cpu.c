/* --mode cpu: no GPU. */
#include "solver.h"

#include <stdlib.h>
#include <string.h>

static const system_t *problem;
static shmemx_sf_t halo;
static vectors_t v;
static size_t length; /* Of each vector. All are parts of one block, which starts with x. */

static void prepare(const system_t *system, product_t product)
{
    (void)product;
    problem = system;
    halo = system_forest(system, SHMEMX_SPACE_HOST);
    length = (size_t)system->nrows + (size_t)system->nghosts;

    double *all = allocate(length, 5 * sizeof *all);
    v = (vectors_t){all, all + length, all + 2 * length, all + 3 * length, all + 4 * length};
}

static void reset(void)
{
    memset(v.x, 0, 5 * length * sizeof *v.x);
    memcpy(v.r, problem->b, (size_t)problem->nrows * sizeof *v.r);
}

static state_t solve(state_t state)
{
    static sums_t own, all;

    for (;;) {
        sums_t sums = {0, 0};

        system_multiply(problem, halo, v.r, v.w);
        for (int row = 0; row < problem->nrows; row++) {
            sums.rr += v.r[row] * v.r[row];
            sums.rw += v.r[row] * v.w[row];
        }
        own = sums;
        check_halyard(shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &all.rr, &own.rr, 2));
        state = advance(state, all);
        if (state.outcome != RUNNING)
            return state;
        for (int row = 0; row < problem->nrows; row++)
            update_row(v, row, state.alpha, state.beta);
        progress_show(state.iterations, state.rr);
    }
}

static void finish(double *x)
{
    memcpy(x, v.x, (size_t)problem->nrows * sizeof *x);
    free(v.x);
    shmemx_sf_destroy(halo);
}

const solver_t cpu_solver = {prepare, reset, solve, finish};
