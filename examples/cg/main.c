/*
 * A conjugate gradient solver with five ways to drive its communication. solver.h has the method.
 *
 *     oshcc -O2 *.c *.cu -DCG_HAS_CUSPARSE -lcusparse -lm -o cg     or, for CPUs alone,
 *     oshcc -O2 *.c -lm -o cg
 */
#include "options.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The residual that the iteration tracks drifts from the true one, but not by more than this. */
#define MOST_DRIFT 100

static double squared_norm(const double *vector, int count)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += vector[i] * vector[i];
    return sum_over_pes(sum);
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

/* Returns the median of the slowest PE's times. A first short solve loads the kernels. */
static double time_solves(const options_t *options, double bb, state_t *end)
{
    const solver_t *solver = options->solver;
    const double goal = bb * options->tolerance * options->tolerance;
    double *times = allocate((size_t)options->repeats, sizeof *times);

    solver->reset();
    shmem_barrier_all();
    *end = solver->solve((state_t){.goal = goal, .most_iterations = 1});
    progress_start(bb);
    for (int i = 0; i < options->repeats; i++) {
        shmem_barrier_all();
        solver->reset();
        shmem_barrier_all();

        const double start = seconds();
        *end = solver->solve((state_t){.goal = goal, .most_iterations = options->most_iterations});
        times[i] = max_over_pes(seconds() - start);
    }
    progress_clear();
    qsort(times, (size_t)options->repeats, sizeof *times, ascending);

    const double median = times[options->repeats / 2];
    free(times);
    return median;
}

/* Of b - A x, worked out afresh on the CPUs. */
static double squared_residual(const system_t *system, double *x)
{
    shmemx_sf_t halo = system_forest(system, SHMEMX_SPACE_HOST);
    double *residual = allocate((size_t)system->nrows, sizeof *residual);

    system_multiply(system, halo, x, residual);
    for (int row = 0; row < system->nrows; row++)
        residual[row] -= system->b[row];

    const double square = squared_norm(residual, system->nrows);
    free(residual);
    shmemx_sf_destroy(halo);
    return square;
}

static double largest_error(const system_t *system, const double *x)
{
    double error = 0;

    for (int row = 0; row < system->nrows; row++)
        error = fmax(error, fabs(x[row] - known_solution(system->first + row)));
    return max_over_pes(error);
}

/* What an iteration reads and writes if each array passes once through each of its two steps. */
static double bytes_in_an_iteration(double rows, double nonzeros)
{
    return nonzeros * (sizeof(double) + sizeof(int)) + rows * (11 * sizeof(double) + sizeof(int));
}

static void check_convergence(const options_t *options, const state_t *end, double residual)
{
    char text[200] = "";

    if (end->outcome == BROKEN_DOWN)
        snprintf(text, sizeof text,
                 "breakdown in iteration %d, where p'Ap is not positive: the matrix is indefinite "
                 "or nearly singular; pass a positive definite one",
                 end->iterations + 1);
    else if (end->outcome == OUT_OF_ITERATIONS)
        snprintf(text, sizeof text,
                 "no convergence in %d iterations; raise --max-iterations or --tolerance",
                 end->iterations);
    else if (!(residual <= MOST_DRIFT * options->tolerance))
        snprintf(text, sizeof text,
                 "rounding keeps the true residual far above the tolerance; raise --tolerance");
    agree(text[0] ? text : NULL);
}

int main(int argc, char **argv)
{
    shmem_init();

    const options_t options = options_parse(argc, argv);
    matrix_t matrix = options.path ? matrix_read(options.path) : matrix_poisson(options.side);
    system_t system = system_create(&matrix);
    const double nonzeros = sum_over_pes(system.whole.nonzeros);
    const double bb = squared_norm(system.b, system.nrows);
    double *x = allocate((size_t)system.nrows + (size_t)system.nghosts, sizeof *x);
    state_t end;

    agree(bb > 0 ? NULL : "the matrix is singular; pass a positive definite one");
    options.solver->prepare(&system, options.product);

    const double each = time_solves(&options, bb, &end) / fmax(end.iterations, 1);
    options.solver->finish(x);

    const double residual = sqrt(squared_residual(&system, x) / bb);
    const double error = largest_error(&system, x);
    if (shmem_my_pe() == 0) {
        printf("%" PRId64 " rows, %.0f nonzeros, %d PEs, mode %s\n", system.size, nonzeros,
               shmem_n_pes(), options.mode);
        printf("iterations          %d\ntrue residual       %.3e\nlargest error       %.3e\n",
               end.iterations, residual, error);
        printf("time per iteration  %.2f us\nmemory traffic      %.1f GB/s\n", each * 1e6,
               bytes_in_an_iteration((double)system.size, nonzeros) / each * 1e-9);
    }
    free(x);
    system_destroy(&system);
    check_convergence(&options, &end, residual);
    shmem_finalize();
    return EXIT_SUCCESS;
}
