/*
 * Kernels and streams, in NVSHMEM's names so that both libraries can be timed. Run with 2 or more
 * PEs. Each row is the median of five rounds, and its data is checked.
 *
 * Two arguments are for PEs that time-slice a GPU. "barrier" times the stream barrier, which is all
 * that NVSHMEM allows there, and "hops" times hops on a stream.
 */
#include <nvshmem.h>
#include <nvshmemx.h>

#include <algorithm>
#include <chrono>
#include <cstring>

constexpr size_t MIB = size_t(1) << 20, ARRAY_BYTES = 256 * MIB;
constexpr int ROUNDS = 5, CALLS = 500;

#define FOR_EACH(i, count) \
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += gridDim.x * blockDim.x)

static int me, npes;
static float *source, *dest; /* PE p's source is all p + 1. */
static uint64_t *signals, hops;
static cudaStream_t stream;
static __device__ bool is_wrong;

static void require(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "PE %d: failed: %s\n", me, what);
        nvshmem_global_exit(1);
    }
}

static void finish()
{
    require(cudaGetLastError() == cudaSuccess && cudaStreamSynchronize(stream) == cudaSuccess,
            "the GPU's work");
}

/* A round calls `enqueue` so many times, for so many operations in all. One more warms up. */
template <class Enqueue>
static double microseconds(int calls, int operations, Enqueue enqueue)
{
    double times[1 + ROUNDS];

    for (double &time : times) {
        nvshmem_barrier_all();

        const auto start = std::chrono::steady_clock::now();
        for (int call = 0; call < calls; call++)
            enqueue();
        finish();
        time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
                   .count();
    }
    std::sort(times + 1, times + 1 + ROUNDS);
    return times[1 + ROUNDS / 2] / operations;
}

static void print(const char *name, size_t size, double figure, const char *unit = "us")
{
    if (me == 0)
        printf("%s/%zu %.3f %s\n", name, size, figure, unit);
}

/* Of `calls` puts by PE 0. */
template <class Enqueue>
static void print_bandwidth(const char *name, size_t size, size_t bytes, int calls, Enqueue enqueue)
{
    print(name, size, (double)bytes / 1000 / microseconds(me == 0 ? calls : 0, calls, enqueue),
          "GB/s");
}

__global__ void fill(float *array, size_t count, float value)
{
    FOR_EACH (i, count)
        array[i] = value;
}

__global__ void compare_and_clear(float *array, size_t count, float value)
{
    FOR_EACH (i, count) {
        if (array[i] != value)
            is_wrong = true;
        array[i] = 0;
    }
}

static void expect(bool on_this_pe, size_t bytes, int value)
{
    bool was_wrong = true;

    nvshmem_barrier_all();
    compare_and_clear<<<256, 256, 0, stream>>>(dest, bytes / sizeof(float),
                                               on_this_pe ? (float)value : 0);
    finish();
    require(cudaMemcpyFromSymbol(&was_wrong, is_wrong, sizeof was_wrong) == cudaSuccess &&
                !was_wrong,
            "the data arrived");
}

static __device__ void await(uint64_t *word, uint64_t hop)
{
    if (threadIdx.x == 0)
        nvshmem_signal_wait_until(word, NVSHMEM_CMP_GE, hop);
    __syncthreads();
}

__global__ void ping_pong(float *to, const float *from, size_t bytes, uint64_t *word, uint64_t done,
                          int pe)
{
    for (uint64_t hop = done + 1; hop <= done + CALLS; hop++) {
        if (pe == 1)
            await(word, hop);
        nvshmemx_putmem_signal_nbi_block(to, from, bytes, word, hop, NVSHMEM_SIGNAL_SET, 1 - pe);
        if (pe == 0)
            await(word, hop);
    }
}

/* With no bytes, a hop is a bare signal. */
static void time_stream_hop(const char *name, size_t bytes, int cmp, int calls)
{
    print(name, bytes, microseconds(me < 2 ? calls : 0, 2 * calls, [&] {
              hops++;
              if (me == 1)
                  nvshmemx_signal_wait_until_on_stream(signals, cmp, hops, stream);
              if (bytes > 0)
                  nvshmemx_putmem_signal_on_stream(dest, source, bytes, signals, hops,
                                                   NVSHMEM_SIGNAL_SET, 1 - me, stream);
              else
                  nvshmemx_signal_op_on_stream(signals, hops, NVSHMEM_SIGNAL_SET, 1 - me, stream);
              if (me == 0)
                  nvshmemx_signal_wait_until_on_stream(signals, cmp, hops, stream);
          }));
    expect(me < 2, bytes, 2 - me);
}

static void time_hops(size_t bytes)
{
    const bool playing = me < 2;
    const int threads = bytes > 8 ? 256 : 32;

    print("kernel-hop", bytes, microseconds(playing, 2 * CALLS, [&] {
              ping_pong<<<1, threads, 0, stream>>>(dest, source, bytes, signals, hops, me);
              hops += CALLS;
          }));
    expect(playing, bytes, 2 - me);
    time_stream_hop("stream-hop", bytes, NVSHMEM_CMP_GE, CALLS);
}

__global__ void barriers(int calls)
{
    for (int call = 0; call < calls; call++)
        nvshmemx_barrier_all_block();
}

static void time_stream_barrier(int calls)
{
    print("stream-barrier", 0,
          microseconds(calls, calls, [] { nvshmemx_barrier_all_on_stream(stream); }));
}

static void time_barriers()
{
    print("kernel-barrier", 0,
          microseconds(1, CALLS, [] { barriers<<<1, 32, 0, stream>>>(CALLS); }));
    time_stream_barrier(CALLS);
    print("cpu-barrier", 0, microseconds(CALLS, CALLS, [] { nvshmem_barrier_all(); }));
}

__global__ void sums(float *to, const float *from, size_t count, int calls)
{
    for (int call = 0; call < calls; call++)
        nvshmemx_float_sum_reduce_block(NVSHMEM_TEAM_WORLD, to, from, count);
}

static void time_sums(size_t bytes)
{
    const size_t count = bytes / sizeof(float);
    const int calls = bytes < MIB ? CALLS : 10, sum = npes * (npes + 1) / 2;

    if (bytes < MIB) {
        print("kernel-sum", bytes, microseconds(1, calls, [&] {
                  sums<<<1, 256, 0, stream>>>(dest, source, count, calls);
              }));
        expect(true, bytes, sum);
    }
    print("stream-sum", bytes, microseconds(calls, calls, [&] {
              nvshmemx_float_sum_reduce_on_stream(NVSHMEM_TEAM_WORLD, dest, source, count, stream);
          }));
    expect(true, bytes, sum);
}

/* Each atomic needs the result of the last. */
__global__ void fetch_adds(uint64_t *counter, int calls, int pe)
{
    uint64_t old = 0;

    for (int call = 0; call < calls; call++)
        old = nvshmem_uint64_atomic_fetch_add(counter + (old >> 63), 1, pe);
    counter[1] = old;
}

/* The time depends on where in the GPU's cache the word falls, so this is a mean over many. */
static void time_atomics()
{
    const int words = 16, calls = 2000;
    double total = 0;

    for (size_t word = 1; word <= words; word++) {
        uint64_t *counter = signals + word * 4104;

        total += microseconds(me == 0, calls,
                              [&] { fetch_adds<<<1, 1, 0, stream>>>(counter, calls, 1); });
        require(me != 0 || nvshmem_uint64_g(counter, 1) == (1 + ROUNDS) * calls, "the count");
    }
    print("kernel-fetch-add", sizeof(uint64_t), total / words);
}

__global__ void put_elements(float *to, size_t count, int pe)
{
    FOR_EACH (i, count)
        nvshmem_float_p(to + i, 1, pe);
}

__global__ void put_blocks(float *to, const float *from, size_t each, int pe)
{
    nvshmemx_float_put_nbi_block(to + blockIdx.x * each, from + blockIdx.x * each, each, pe);
}

static void time_puts()
{
    print_bandwidth("kernel-p", ARRAY_BYTES, ARRAY_BYTES, 4, [] {
        put_elements<<<1056, 256, 0, stream>>>(dest, ARRAY_BYTES / sizeof(float), 1);
    });
    expect(me == 1, ARRAY_BYTES, 1);
    for (const int blocks : {1, 16, 1024}) {
        const size_t bytes = blocks == 1 ? 16 * MIB : ARRAY_BYTES;

        print_bandwidth("kernel-put-blocks", blocks, bytes, 2, [&] {
            put_blocks<<<blocks, 512, 0, stream>>>(dest, source, bytes / sizeof(float) / blocks, 1);
        });
        expect(me == 1, bytes, 1);
    }
    print("stream-put", 8, microseconds(me == 0 ? CALLS : 0, CALLS, [] {
              nvshmemx_putmem_on_stream(dest, source, 8, 1, stream);
          }));
    expect(me == 1, 8, 1);
    print_bandwidth("stream-put", ARRAY_BYTES, ARRAY_BYTES, 4,
                    [] { nvshmemx_putmem_on_stream(dest, source, ARRAY_BYTES, 1, stream); });
    expect(me == 1, ARRAY_BYTES, 1);
    print("cpu-p-and-quiet", sizeof(float), microseconds(me == 0 ? CALLS : 0, CALLS, [] {
              nvshmem_float_p(dest, 1, 1);
              nvshmem_quiet();
          }));
    expect(me == 1, sizeof(float), 1);
}

int main(int argc, char **argv)
{
    if (cudaSetDevice(0) != cudaSuccess ||
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess) {
        fputs("this needs a GPU\n", stderr);
        return 1;
    }
    nvshmem_init();
    me = nvshmem_my_pe();
    npes = nvshmem_n_pes();
    source = (float *)nvshmem_malloc(ARRAY_BYTES);
    dest = (float *)nvshmem_calloc(1, ARRAY_BYTES);
    signals = (uint64_t *)nvshmem_calloc(1, MIB);
    require(npes >= 2 && source && dest && signals,
            "run this with 2 or more PEs, and 1 GiB for each");
    fill<<<256, 256, 0, stream>>>(source, ARRAY_BYTES / sizeof(float), (float)me + 1);
    finish();
    if (argc > 1 && strcmp(argv[1], "barrier") == 0) {
        time_stream_barrier(20);
    } else if (argc > 1) {
        time_stream_hop("stream-hop", 8, NVSHMEM_CMP_GE, 100);
        time_stream_hop("stream-signal-eq", 0, NVSHMEM_CMP_EQ, 100);
        time_stream_hop("stream-signal-ge", 0, NVSHMEM_CMP_GE, 100);
    } else {
        for (const size_t bytes : {8, 4096, 65536})
            time_hops(bytes);
        time_barriers();
        for (const size_t bytes : {size_t(8), size_t(4096), MIB, 64 * MIB})
            time_sums(bytes);
        time_atomics();
        time_puts();
    }
    nvshmem_barrier_all();
    nvshmem_finalize();
    return 0;
}
