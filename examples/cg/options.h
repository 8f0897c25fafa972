/* The command line. */
#ifndef CG_OPTIONS_H
#define CG_OPTIONS_H

#include "solver.h"

typedef struct {
    const char *path; /* NULL for a Poisson problem. */
    int side;
    const char *mode;
    const solver_t *solver;
    product_t product;
    double tolerance;
    int most_iterations, repeats;
} options_t;

/* Collective. It exits after --help or a mistake. */
options_t options_parse(int argc, char **argv);

#endif
