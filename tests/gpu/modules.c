/*
 * A C program whose kernel NVRTC compiles. The arguments are NVRTC's options. With COMPILE_ONLY it
 * does no more than that, and so needs no GPU. TEST_MODULE names a file to load in its place.
 */
#include "../support/check.h"

#include <cuda.h>
#include <nvrtc.h>
#include <shmemx.h>
#include <string.h>

#define CUDA(call) CHECK((call) == CUDA_SUCCESS)

static const char text[] =
    "#include <shmemx.h>\n"
    "extern \"C\" __global__ void add_up(long *words)\n"
    "{\n"
    "    if (threadIdx.x == 0)\n"
    "        shmem_p(words, shmem_my_pe() + 1L, (shmem_my_pe() + 1) % shmem_n_pes());\n"
    "    shmemx_barrier_all_block();\n"
    "    shmemx_long_sum_reduce_block(SHMEM_TEAM_WORLD, words + 1, words, 1);\n"
    "}\n";

static char *compile(const char *source, int count, char **options)
{
    nvrtcProgram program;
    size_t bytes = 0;

    CHECK(nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL) == NVRTC_SUCCESS);

    const nvrtcResult result = nvrtcCompileProgram(program, count, (const char *const *)options);
    CHECK(nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS);

    char *log = malloc(bytes);
    CHECK(log && nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS);
    fputs(log, stderr);
    CHECK(result == NVRTC_SUCCESS && log[0] == '\0' &&
          nvrtcGetPTXSize(program, &bytes) == NVRTC_SUCCESS);
    free(log);

    char *ptx = malloc(bytes);
    CHECK(ptx && nvrtcGetPTX(program, ptx) == NVRTC_SUCCESS &&
          nvrtcDestroyProgram(&program) == NVRTC_SUCCESS);
    return ptx;
}

#ifndef COMPILE_ONLY
static CUmodule load(const char *ptx, const char *path)
{
    CUmodule module;

    CUDA(path ? cuModuleLoad(&module, path) : cuModuleLoadData(&module, ptx));
    return module;
}

static void run(CUmodule module, long *words)
{
    const unsigned grid[3] = {1, 1, 1}, block[3] = {64, 1, 1};
    const long npes = shmem_n_pes();
    void *args[] = {&words};
    CUfunction kernel;

    CUDA(cuModuleGetFunction(&kernel, module, "add_up"));
    CHECK(shmemx_collective_launch_function(kernel, grid, block, args, 0, NULL) == 0);
    CUDA(cuCtxSynchronize());
    CHECK(shmem_long_g(words + 1, shmem_my_pe()) == npes * (npes + 1) / 2);
    CHECK(shmemx_module_finalize(module) == 0);
    CUDA(cuModuleUnload(module));
}

static void run_job(const char *ptx, const char *foreign)
{
    CUcontext context;

    shmem_init();
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxSetCurrent(context));

    /* One module comes before the GPU is attached, and one after. Then the heap grows. */
    const char *path = getenv("TEST_MODULE");
    CUmodule early = load(ptx, path), late = load(ptx, path);
    CHECK(shmemx_module_init(early) == 0);
    long *words = shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 2, sizeof *words);
    CHECK(shmemx_module_init(late) == 0);
    long *more = shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 8 << 20, sizeof *more);
    CHECK(words && more);
    run(early, words);
    run(late, more + (7 << 20));

    CHECK(shmemx_module_init(load(foreign, NULL)) < 0);
    shmem_finalize();
}
#endif

int main(int argc, char **argv)
{
    char *ptx = compile(text, argc - 1, argv + 1);
    char *foreign = compile("__global__ void other() {}", argc - 1, argv + 1);

    CHECK(strstr(ptx, "halyard_state") && strstr(ptx, "halyard_layout_version"));
#ifndef COMPILE_ONLY
    run_job(ptx, foreign);
#endif
    free(foreign);
    free(ptx);
    return 0;
}
