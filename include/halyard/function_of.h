/* Finds the driver's handle for a kernel that CUDA's runtime knows. Not an API. */
#ifndef HALYARD_FUNCTION_OF_H
#define HALYARD_FUNCTION_OF_H

/* NULL, which the library explains, if `kernel` is none. */
static __inline__ struct CUfunc_st *halyard_function_of(const void *kernel)
{
    cudaFunction_t function = NULL;

    return cudaGetFuncBySymbol(&function, kernel) == cudaSuccess ? function : NULL;
}

#endif
