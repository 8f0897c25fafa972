/* PE 0 waits on the GPU in the way that the argument names. stuck.sh checks the report. */
#include "../support/leaving.h"

#include <shmemx.h>
#include <string.h>
#include <unistd.h>

static const char *way;

static bool has(const char *word)
{
    return strstr(way, word) != nullptr;
}

__global__ void await(long *word)
{
    shmem_long_wait_until(word, SHMEM_CMP_GE, 42);
}

__global__ void await_int(int *word)
{
    shmem_int_wait_until(word, SHMEM_CMP_GE, 42);
}

__global__ void enter_barrier()
{
    shmem_barrier_all();
}

/* It takes about two seconds. */
__global__ void compute_and_signal(long *word)
{
    for (const long long start = clock64(); clock64() - start < 3000000000LL;)
        continue;
    shmem_long_p(word, 42, shmem_my_pe());
}

/* In stuck_other.cu, which knows nothing of the library. */
void launch_foreign_store(long *word, long value, cudaStream_t stream);

static void enqueue_wait(long *word, cudaStream_t stream)
{
    if (has("kernel_word"))
        await<<<4, 32, 0, stream>>>(word);
    if (has("kernel_int"))
        await_int<<<1, 1, 0, stream>>>((int *)word);
    if (has("kernel_barrier"))
        enter_barrier<<<1, 1, 0, stream>>>();
    if (has("stream_word"))
        shmemx_long_wait_until_on_stream(word, SHMEM_CMP_GE, 42, stream);
    if (has("stream_barrier"))
        shmemx_barrier_all_on_stream(stream);
    if (has("computing")) {
        compute_and_signal<<<1, 1, 0, stream>>>(word);
        shmem_long_wait_until(word, SHMEM_CMP_GE, 42);
    }
    if (has("foreign")) {
        cudaStream_t other;

        CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking) == cudaSuccess);
        launch_foreign_store(word, 42, other);
    }
}

/* The last PE waits until there is a file named go, or exits without finalizing. */
int main(int argc, char **argv)
{
    CHECK(argc == 2);
    way = argv[1];
    shmem_init();

    const int me = shmem_my_pe(), last = shmem_n_pes() - 1;
    long *words = (long *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 2, sizeof(long)), seen = 0;

    /* A wait that is over, and whose word has changed since, must not be reported. */
    CHECK(words != nullptr);
    shmemx_long_wait_until_on_stream(&words[0], SHMEM_CMP_EQ, 0, nullptr);
    shmemx_barrier_all_on_stream(nullptr);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    shmem_long_p(&words[0], 1, me);
    shmem_long_p(&words[1], has("kernel_int") ? -5 : 5, me);
    shmem_barrier_all();
    if (me == last) {
        usleep(100000);
        printf("ready %ld\n", (long)getpid());
        if (has("early_exit")) {
            print_time();
            return 0;
        }
        while (access("go", F_OK) != 0)
            usleep(10000);
        for (int pe = 0; pe <= last; pe++)
            shmem_signal_set((uint64_t *)&words[1], 42, pe);
        shmem_quiet();
    }
    enqueue_wait(&words[1], nullptr);
    CHECK((has("in_memcpy") ? cudaMemcpy(&seen, words, sizeof seen, cudaMemcpyDeviceToHost)
                            : cudaDeviceSynchronize()) == cudaSuccess);
    shmem_finalize();
    return 0;
}
