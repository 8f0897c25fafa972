/* cuSPARSE's product of one square matrix, if the program is built with CG_HAS_CUSPARSE. */
#ifndef CG_SPARSE_LIBRARY_H
#define CG_SPARSE_LIBRARY_H

#include "system.h"

#ifdef __cplusplus
extern "C" {
#endif

bool sparse_library_exists(void);

/* All arrays are on the GPU. Each multiplication then enqueues product = csr vector. */
void sparse_library_prepare(const csr_t *csr, double *vector, double *product,
                            struct CUstream_st *stream);
void sparse_library_multiply(void);
void sparse_library_finish(void);

#ifdef __cplusplus
}
#endif

#endif
