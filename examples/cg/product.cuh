/* w = A r and its sums, as launches on the stream. The persistent kernel has its own. */
#ifndef CG_PRODUCT_CUH
#define CG_PRODUCT_CUH

#include "gpu.cuh"

struct product_plan_t {
    product_t kind;
    bool sums_for_cpu; /* The CPU adds up the blocks' sums, from pinned memory. */
    const double *ghosts;
    const bool *has_stopped; /* Unless NULL, kernels do nothing once it is true. */
    sums_t *total;           /* Where the GPU leaves the PE's sums. */
};

void product_prepare(product_plan_t asked);
void product_finish();

/* The first needs no ghosts. Where a second launch would not pay, the last does it all. */
void product_begin();
void product_end();

bool product_is_joined();

/* With `sums_for_cpu`, once the stream has been synchronized. */
sums_t product_sums();

#endif
