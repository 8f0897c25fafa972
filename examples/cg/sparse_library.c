#include "sparse_library.h"

#ifdef CG_HAS_CUSPARSE

#include <cuda_runtime_api.h>
#include <cusparse.h>

static const double one = 1, zero = 0;
static cusparseHandle_t handle;
static cusparseSpMatDescr_t matrix;
static cusparseDnVecDescr_t in, out;
static void *scratch;

/* The second algorithm is the one that gives the same bits in every run. */
#define OPERANDS                                                                        \
    handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, in, &zero, out, CUDA_R_64F, \
        CUSPARSE_SPMV_CSR_ALG2

static void check_cusparse(cusparseStatus_t status)
{
    if (status != CUSPARSE_STATUS_SUCCESS)
        die("cuSPARSE: %s; try --product own", cusparseGetErrorString(status));
}

bool sparse_library_exists(void)
{
    return true;
}

void sparse_library_prepare(const csr_t *csr, double *vector, double *product, cudaStream_t stream)
{
    size_t bytes = 0;

    check_cusparse(cusparseCreate(&handle));
    check_cusparse(cusparseSetStream(handle, stream));
    check_cusparse(cusparseCreateCsr(&matrix, csr->nrows, csr->nrows, csr->nonzeros, csr->starts,
                                     csr->columns, csr->values, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    check_cusparse(cusparseCreateDnVec(&in, csr->nrows, vector, CUDA_R_64F));
    check_cusparse(cusparseCreateDnVec(&out, csr->nrows, product, CUDA_R_64F));
    check_cusparse(cusparseSpMV_bufferSize(OPERANDS, &bytes));
    if (cudaMalloc(&scratch, bytes + 1) != cudaSuccess)
        die("no GPU memory for cuSPARSE's %zu bytes; try --product own", bytes);
#if CUSPARSE_VERSION >= 12300
    check_cusparse(cusparseSpMV_preprocess(OPERANDS, scratch));
#endif
    sparse_library_multiply(); /* Loads its kernels, before a graph captures them. */
}

void sparse_library_multiply(void)
{
    check_cusparse(cusparseSpMV(OPERANDS, scratch));
}

void sparse_library_finish(void)
{
    check_cusparse(cusparseDestroyDnVec(in));
    check_cusparse(cusparseDestroyDnVec(out));
    check_cusparse(cusparseDestroySpMat(matrix));
    check_cusparse(cusparseDestroy(handle));
    if (cudaFree(scratch) != cudaSuccess)
        die("cannot free cuSPARSE's memory");
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool sparse_library_exists(void)
{
    return false;
}

void sparse_library_prepare(const csr_t *csr, double *vector, double *product,
                            struct CUstream_st *stream)
{
}

void sparse_library_multiply(void)
{
}

void sparse_library_finish(void)
{
}

#endif
