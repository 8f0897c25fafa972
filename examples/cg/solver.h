/*
 * Conjugate gradients in the form of Chronopoulos and Gear, which needs one halo exchange and one
 * sum over the PEs for each iteration. Every mode does these steps, and they differ in who drives
 * them:
 *
 *     exchange the ghosts of r;  w = A r;  add up r.r and r.w;  advance;  update_row for each row
 */
#ifndef CG_SOLVER_H
#define CG_SOLVER_H

#include "system.h"

#ifdef __CUDACC__
#define ANYWHERE static inline __host__ __device__
#else
#define ANYWHERE static inline
#endif

typedef struct {
    double rr, rw;
} sums_t;

typedef enum { RUNNING, CONVERGED, OUT_OF_ITERATIONS, BROKEN_DOWN } outcome_t;

/* The same on all PEs. */
typedef struct {
    double rr, goal;  /* The square of the residual, and what it must fall to. */
    double curvature; /* p.Ap */
    double alpha, beta;
    int iterations, most_iterations;
    outcome_t outcome;
} state_t;

/* s is A p. r has room for the ghosts. */
typedef struct {
    double *x, *r, *p, *s, *w;
} vectors_t;

ANYWHERE state_t advance(state_t state, sums_t sums)
{
    state.beta = state.iterations > 0 ? sums.rr / state.rr : 0;
    state.curvature = sums.rw - state.beta * state.beta * state.curvature;
    state.alpha = sums.rr / state.curvature;
    state.rr = sums.rr;
    if (sums.rr <= state.goal)
        state.outcome = CONVERGED;
    else if (state.iterations == state.most_iterations)
        state.outcome = OUT_OF_ITERATIONS;
    else if (state.curvature > 0)
        state.iterations++;
    else
        state.outcome = BROKEN_DOWN;
    return state;
}

/* Returns the row's new residual. All loads come first, so that a GPU has them in flight at once.
 */
ANYWHERE double update_row(vectors_t v, int row, double alpha, double beta)
{
    const double p = v.r[row] + beta * v.p[row], s = v.w[row] + beta * v.s[row];
    const double x = v.x[row] + alpha * p, r = v.r[row] - alpha * s;

    v.p[row] = p;
    v.s[row] = s;
    v.x[row] = x;
    v.r[row] = r;
    return r;
}

typedef enum { PRODUCT_AUTO, PRODUCT_OWN, PRODUCT_CUSPARSE } product_t;

/* All of these are collective. Only `solve` is timed. */
typedef struct {
    void (*prepare)(const system_t *system, product_t product);
    void (*reset)(void); /* To x = 0. */
    state_t (*solve)(state_t start);
    void (*finish)(double *x);
} solver_t;

#ifdef __cplusplus
extern "C" {
#endif

/* A program without the .cu files has only the first. */
extern const solver_t cpu_solver;
extern const solver_t sync_solver __attribute__((weak)), stream_solver __attribute__((weak)),
    graph_solver __attribute__((weak)), kernel_solver __attribute__((weak));

/* progress.c. PE 0 shows it if standard error is a terminal. Calls can be frequent. */
bool progress_is_shown(void);
void progress_start(double first_rr);
void progress_show(int iterations, double rr);
void progress_clear(void);

#ifdef __cplusplus
}
#endif

#endif
