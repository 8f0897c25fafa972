#include "gpu.cuh"

#include <string.h>
#include <vector>

gpu_t gpu;

static std::vector<void *> gpu_blocks, pinned_blocks;

void check(cudaError_t error)
{
    if (error != cudaSuccess)
        die("CUDA: %s", cudaGetErrorString(error));
}

void *on_gpu(const void *data, size_t bytes)
{
    void *block;

    check(cudaMalloc(&block, bytes + sizeof(double)));
    gpu_blocks.push_back(block);
    check(cudaMemsetAsync(block, 0, bytes + sizeof(double), gpu.stream));
    if (data)
        check(cudaMemcpyAsync(block, data, bytes, cudaMemcpyHostToDevice, gpu.stream));
    check(cudaStreamSynchronize(gpu.stream));
    return block;
}

void *pinned(size_t bytes)
{
    void *block;

    check(cudaMallocHost(&block, bytes + 1));
    pinned_blocks.push_back(block);
    return memset(block, 0, bytes);
}

csr_t csr_on_gpu(const csr_t &csr)
{
    return {csr.nrows,
            csr.nonzeros,
            csr.rows ? (int *)on_gpu(csr.rows, csr.nrows * sizeof(int)) : nullptr,
            (int *)on_gpu(csr.starts, (csr.nrows + 1) * sizeof(int)),
            (int *)on_gpu(csr.columns, csr.nonzeros * sizeof(int)),
            (double *)on_gpu(csr.values, csr.nonzeros * sizeof(double))};
}

void gpu_prepare(const system_t *system)
{
    int device = 0, multiprocessors = 0;

    gpu.system = system;
    gpu.v.r = (double *)allocate_symmetric(SHMEMX_SPACE_DEVICE,
                                           (size_t)system->nrows + system->nghosts, sizeof(double));
    check(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking));
    check(cudaGetDevice(&device));
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    gpu.most_blocks = multiprocessors * BLOCKS_ON_A_MULTIPROCESSOR;
    for (double **vector : {&gpu.v.x, &gpu.v.p, &gpu.v.s, &gpu.v.w})
        *vector = (double *)on_gpu(nullptr, system->nrows * sizeof(double));
    gpu.report = (report_t *)pinned(sizeof *gpu.report);
}

void gpu_reset()
{
    const size_t bytes = gpu.system->nrows * sizeof(double);

    for (double *vector : {gpu.v.x, gpu.v.p, gpu.v.s})
        check(cudaMemsetAsync(vector, 0, bytes, gpu.stream));
    check(cudaMemcpyAsync(gpu.v.r, gpu.system->b, bytes, cudaMemcpyHostToDevice, gpu.stream));
    check(cudaStreamSynchronize(gpu.stream));
    gpu.report->steps_taken = 0;
    gpu.report->iterations = 0;
}

void gpu_finish(double *x)
{
    check_halyard(shmemx_memcpy(x, gpu.v.x, gpu.system->nrows * sizeof *x));
    shmem_free(gpu.v.r);
    for (void *block : gpu_blocks)
        check(cudaFree(block));
    for (void *block : pinned_blocks)
        check(cudaFreeHost(block));
    check(cudaStreamDestroy(gpu.stream));
}
