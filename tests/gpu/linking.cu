/* Kernels of two files, two shared libraries and a late plug-in all put to the next PE. */
#include "../support/check.h"

#include <dlfcn.h>
#include <shmemx.h>

extern "C" void greet_from_other_file(int *slot);
extern "C" void greet_from_first(int *slot);
extern "C" void greet_from_second(int *slot);

__global__ void greet(int *slot, shmem_team_t team)
{
    shmem_int_p(slot, 100 + shmem_team_my_pe(team), (shmem_my_pe() + 1) % shmem_n_pes());
}

/* With one GPU, the nearest thing to a late cudaSetDevice. */
static void move_to_a_new_context()
{
    auto *create =
        (int (*)(void **, unsigned, int))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxCreate_v2");
    void *context;

    CHECK(create != nullptr && create(&context, 0, 0) == 0);
}

static void run_job(const char *plugin_path, bool moves_if_alone)
{
    shmem_team_t team;

    shmem_init();
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), nullptr, 0, &team) == 0);
    if (moves_if_alone && shmem_n_pes() == 1)
        move_to_a_new_context();

    const int me = shmem_my_pe(), previous = (me + shmem_n_pes() - 1) % shmem_n_pes();
    int *slots = (int *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 5, sizeof(int));
    void *plugin = dlopen(plugin_path, RTLD_NOW | RTLD_LOCAL);
    CHECK(slots != nullptr && plugin != nullptr);

    auto *greet_from_plugin = (void (*)(int *))dlsym(plugin, "greet_from_other_file");
    CHECK(greet_from_plugin != nullptr && greet_from_plugin != greet_from_other_file);
    greet<<<1, 1>>>(&slots[0], team);
    greet_from_other_file(&slots[1]);
    greet_from_plugin(&slots[2]);
    greet_from_first(&slots[3]);
    greet_from_second(&slots[4]);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(dlclose(plugin) == 0);
    shmem_barrier_all();
    for (int i = 0; i < 5; i++)
        CHECK(shmem_int_g(&slots[i], me) == (i == 0 ? 100 : 200) + previous);
    shmem_finalize();
}

int main(int argc, char **argv)
{
    const int value = 5;
    int *plain, back = 0;

    /* The program chooses its GPU first, and copies before any is attached. */
    CHECK(argc == 2 && cudaSetDevice(0) == cudaSuccess &&
          cudaMalloc(&plain, sizeof value) == cudaSuccess);
    CHECK(shmemx_memcpy(plain, &value, sizeof value) == 0 &&
          shmemx_memcpy(&back, plain, sizeof back) == 0);
    CHECK(back == value);

    run_job(argv[1], false);
    run_job(argv[1], true);
    return 0;
}
