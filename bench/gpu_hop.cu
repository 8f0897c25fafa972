/*
 * One hop: a put of 8 bytes with a signal, and the wait for it. Run with 2 PEs.
 *
 * A token goes back and forth, each hop forwarding what the last one delivered into a fresh slot,
 * so a signal that overtook its data would lose the token. Beside each row, bare CUDA does the
 * same.
 */
#include "timing.h"

#include <shmemx.h>

constexpr int HOPS = 2000;

struct Buffers {
    uint64_t signal;
    char rest_of_its_line[248];
    uint64_t slots[HOPS + 1]; /* Hop h reads slot h of PE h % 2. */
};

static Buffers *mine, *theirs;
static cudaStream_t stream;
static int me;

static __device__ void bare_send(const Buffers *from, Buffers *to, int hop)
{
    to->slots[hop + 1] = from->slots[hop];
    asm volatile("st.release.gpu.u64 [%0], %1;" ::"l"(&to->signal), "l"(uint64_t(hop + 1))
                 : "memory");
}

static __device__ uint64_t bare_poll(const Buffers *buffers)
{
    uint64_t seen;

    asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(&buffers->signal) : "memory");
    return seen;
}

static __device__ void bare_wait(const Buffers *buffers, int hop)
{
    while (bare_poll(buffers) < (uint64_t)hop)
        continue;
}

__global__ void hop_bare(Buffers *buffers, Buffers *peer, int pe)
{
    for (int hop = pe; hop < HOPS; hop += 2) {
        bare_wait(buffers, hop);
        bare_send(buffers, peer, hop);
    }
}

__global__ void hop_by_thread(Buffers *buffers, int pe)
{
    for (int hop = pe; hop < HOPS; hop += 2) {
        shmem_signal_wait_until(&buffers->signal, SHMEM_CMP_GE, hop);
        shmem_putmem_signal(&buffers->slots[hop + 1], &buffers->slots[hop], 8, &buffers->signal,
                            hop + 1, SHMEM_SIGNAL_SET, 1 - pe);
    }
}

/* The size is not a constant here, so the whole copy is in the kernel. */
__global__ void hop_by_block(Buffers *buffers, int pe, size_t bytes)
{
    for (int hop = pe; hop < HOPS; hop += 2) {
        if (threadIdx.x == 0)
            shmem_signal_wait_until(&buffers->signal, SHMEM_CMP_GE, hop);
        shmemx_putmem_signal_block(&buffers->slots[hop + 1], &buffers->slots[hop], bytes,
                                   &buffers->signal, hop + 1, SHMEM_SIGNAL_SET, 1 - pe);
    }
}

__global__ void send_once(Buffers *buffers, Buffers *peer, int hop)
{
    bare_send(buffers, peer, hop);
}

__global__ void wait_once(Buffers *buffers, int hop)
{
    bare_wait(buffers, hop);
}

static void hop_on_stream()
{
    for (int hop = me; hop < HOPS; hop += 2) {
        shmemx_signal_wait_until_on_stream(&mine->signal, SHMEM_CMP_GE, hop, stream);
        shmemx_putmem_signal_on_stream(&mine->slots[hop + 1], &mine->slots[hop], 8, &mine->signal,
                                       hop + 1, SHMEM_SIGNAL_SET, 1 - me, stream);
    }
}

static void hop_on_stream_bare()
{
    for (int hop = me; hop < HOPS; hop += 2) {
        wait_once<<<1, 1, 0, stream>>>(mine, hop);
        send_once<<<1, 1, 0, stream>>>(mine, theirs, hop);
    }
}

static double time_round(void (*enqueue)(), uint64_t token)
{
    require(cudaMemset(mine, 0, sizeof *mine) == cudaSuccess &&
                cudaDeviceSynchronize() == cudaSuccess,
            "clearing");
    shmem_uint64_p(&mine->slots[0], token, me);
    shmem_barrier_all();

    const double start = nanoseconds();
    enqueue();
    require(cudaGetLastError() == cudaSuccess && cudaStreamSynchronize(stream) == cudaSuccess,
            "the GPU's work");
    shmem_barrier_all();

    const double took = nanoseconds() - start;
    require(shmem_uint64_g(&mine->slots[HOPS - me], me) == token, "the token arrived");
    return took / HOPS / 1000;
}

static void measure(const char *name, void (*enqueue)(), void (*floor)())
{
    double times[ROUNDS], floors[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        times[round] = time_round(enqueue, 0x1234567890 + round);
        floors[round] = time_round(floor, 0x9876543210 + round);
    }
    if (me == 0)
        printf("%-20s %8.3f %8.3f\n", name, median(times), median(floors));
}

int main()
{
    cudaDeviceProp gpu;
    int device = 0;

    shmem_init();
    me = shmem_my_pe();
    mine = static_cast<Buffers *>(shmemx_space_malloc(SHMEMX_SPACE_DEVICE, sizeof(Buffers)));
    require(shmem_n_pes() == 2 && mine, "run this with 2 PEs that share a GPU");
    theirs = static_cast<Buffers *>(shmemx_device_ptr(mine, 1 - me));
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess &&
                cudaGetDevice(&device) == cudaSuccess &&
                cudaGetDeviceProperties(&gpu, device) == cudaSuccess,
            "set-up");
    if (me == 0)
        printf("%s\n%-20s %8s %8s\n", gpu.name, "microseconds a hop", "Halyard", "bare");

    const auto bare = [] { hop_bare<<<1, 1, 0, stream>>>(mine, theirs, me); };
    measure(
        "kernel, thread", [] { hop_by_thread<<<1, 1, 0, stream>>>(mine, me); }, bare);
    measure(
        "kernel, block of 32", [] { hop_by_block<<<1, 32, 0, stream>>>(mine, me, 8); }, bare);
    measure("stream", hop_on_stream, hop_on_stream_bare);
    shmem_finalize();
    return 0;
}
