/* w = A r and its sums, as launches on the stream. The persistent kernel has its own. */
#ifndef CG_PRODUCT_CUH
#define CG_PRODUCT_CUH

#include "gpu.cuh"

struct product_plan_t {
    product_t kind;
    bool may_join; /* The two parts may be one launch, if overlapping them would not pay. */
    bool
        sums_for_cpu; /* Each block's sums go to pinned memory, and the GPU does not add them up. */
    const double *ghosts;
    const state_t *state; /* Unless NULL, kernels do nothing once it has stopped running. */
    sums_t *total;        /* Where the GPU leaves the PE's sums. */
};

void product_prepare(product_plan_t plan);
void product_finish();

/* The first needs no ghosts. */
void product_begin();
void product_end();

bool product_is_joined();

/* With `sums_for_cpu`, once the stream has been synchronized. */
sums_t product_sums();

#endif
