/*
 * A kernel that lacks the headers, as Numba's do, is linked with a library that NVRTC makes of
 * nvshmem.h. The arguments are NVRTC's options, of which the first is -arch.
 */
#include "../support/check.h"

#include <nvJitLink.h>
#include <nvrtc.h>
#include <nvshmem.h>

static const char library[] = "#define __NVSHMEM_NUMBA_SUPPORT__\n"
                              "#include <nvshmem.h>\n";

static const char kernel[] =
    "extern \"C\" {\n"
    "__device__ int nvshmem_my_pe(), nvshmem_n_pes();\n"
    "__device__ void nvshmem_int_atomic_add(int *, int, int), nvshmemx_barrier_all_block();\n"
    "__global__ void count(int *word)\n"
    "{\n"
    "    nvshmem_int_atomic_add(word, nvshmem_my_pe() + 1, nvshmem_n_pes() - 1);\n"
    "    nvshmemx_barrier_all_block();\n"
    "}\n"
    "}\n";

static void add(nvJitLinkHandle linker, const char *source, int count, const char **options)
{
    nvrtcProgram program;
    size_t bytes = 0;

    CHECK(nvrtcCreateProgram(&program, source, NULL, 0, NULL, NULL) == NVRTC_SUCCESS);
    CHECK(nvrtcCompileProgram(program, count, options) == NVRTC_SUCCESS);
    CHECK(nvrtcGetLTOIRSize(program, &bytes) == NVRTC_SUCCESS);

    char *code = malloc(bytes);
    CHECK(code && nvrtcGetLTOIR(program, code) == NVRTC_SUCCESS);
    CHECK(nvJitLinkAddData(linker, NVJITLINK_INPUT_LTOIR, code, bytes, "code") ==
          NVJITLINK_SUCCESS);
    CHECK(nvrtcDestroyProgram(&program) == NVRTC_SUCCESS);
    free(code);
}

static char *build(int count, const char **options)
{
    const char *link_options[] = {options[0], "-lto"};
    nvJitLinkHandle linker;
    size_t bytes = 0;

    CHECK(nvJitLinkCreate(&linker, 2, link_options) == NVJITLINK_SUCCESS);
    add(linker, library, count, options);
    add(linker, kernel, count, options);
    CHECK(nvJitLinkComplete(linker) == NVJITLINK_SUCCESS);
    CHECK(nvJitLinkGetLinkedCubinSize(linker, &bytes) == NVJITLINK_SUCCESS);

    char *cubin = malloc(bytes);
    CHECK(cubin && nvJitLinkGetLinkedCubin(linker, cubin) == NVJITLINK_SUCCESS);
    CHECK(nvJitLinkDestroy(&linker) == NVJITLINK_SUCCESS);
    return cubin;
}

int main(int argc, char **argv)
{
    enum { THREADS = 64 };
    char *cubin = build(argc - 1, (const char **)argv + 1);
    CUmodule module;
    CUfunction function;

    nvshmem_init();

    const int npes = nvshmem_n_pes();
    int *word = nvshmem_calloc(1, sizeof *word);
    void *args[] = {&word};

    CHECK(word && cuModuleLoadData(&module, cubin) == CUDA_SUCCESS);
    CHECK(nvshmemx_cumodule_init(module) == 0);
    CHECK(cuModuleGetFunction(&function, module, "count") == CUDA_SUCCESS);
    CHECK(cuLaunchKernel(function, 1, 1, 1, THREADS, 1, 1, 0, NULL, args, NULL) == CUDA_SUCCESS);
    CHECK(cuCtxSynchronize() == CUDA_SUCCESS);
    CHECK(nvshmem_int_g(word, npes - 1) == THREADS * npes * (npes + 1) / 2);
    CHECK(nvshmemx_cumodule_finalize(module) == 0);
    nvshmem_finalize();
    free(cubin);
    return 0;
}
