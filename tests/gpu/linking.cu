/* Kernels of two files, two shared libraries and a late plug-in all put to the next PE. */
#include "../support/check.h"

#include <dlfcn.h>
#include <shmemx.h>

extern "C" void greet_from_other_file(int *word);
extern "C" void greet_from_first(int *word);
extern "C" void greet_from_second(int *word);

__global__ void greet(int *word, shmem_team_t team)
{
    shmem_int_p(word, 100 + shmem_team_my_pe(team), (shmem_my_pe() + 1) % shmem_n_pes());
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
    int *words = (int *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 5, sizeof(int));
    void *plugin = dlopen(plugin_path, RTLD_NOW | RTLD_LOCAL);
    CHECK(words != nullptr && plugin != nullptr);

    auto *greet_from_plugin = (void (*)(int *))dlsym(plugin, "greet_from_other_file");
    CHECK(greet_from_plugin != nullptr && greet_from_plugin != greet_from_other_file);
    greet<<<1, 1>>>(&words[0], team);
    greet_from_other_file(&words[1]);
    greet_from_plugin(&words[2]);
    greet_from_first(&words[3]);
    greet_from_second(&words[4]);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(dlclose(plugin) == 0);
    shmem_barrier_all();
    for (int i = 0; i < 5; i++)
        CHECK(shmem_int_g(&words[i], me) == (i == 0 ? 100 : 200) + previous);
    shmem_finalize();
}

int main(int argc, char **argv)
{
    const int value = 5;
    int *private_memory, back = 0;

    /* The program chooses its GPU first, and copies before any is attached. */
    CHECK(argc == 2 && cudaSetDevice(0) == cudaSuccess &&
          cudaMalloc(&private_memory, sizeof value) == cudaSuccess);
    CHECK(shmemx_memcpy(private_memory, &value, sizeof value) == 0 &&
          shmemx_memcpy(&back, private_memory, sizeof back) == 0);
    CHECK(back == value);

    run_job(argv[1], false);
    run_job(argv[1], true);
    return 0;
}
