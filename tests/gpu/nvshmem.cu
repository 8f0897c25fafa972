/*
 * A program in NVSHMEM's idiom. Its arguments name the cases to run, and "mpi" before them starts
 * it from a communicator of Open MPI. It goes on after a wrong value, so one run shows them all.
 */
#include <nvshmem.h>
#include <nvshmemx.h>

#include "../support/check.h"
#include "../support/nodes.h"

#include <dlfcn.h>
#include <unistd.h>

#define CUDA(call) CHECK((call) == cudaSuccess)
#define EXPECT(condition) ((condition) ? (void)0 : note_failure(__LINE__))

static int me, npes, next, previous, host_failures;
static cudaStream_t stream;
static __device__ int kernel_failures;

static __host__ __device__ __noinline__ void note_failure(int line)
{
    printf("nvshmem.cu:%d: failed on PE %d\n", line, nvshmem_my_pe());
#ifdef __CUDA_ARCH__
    kernel_failures = 1;
#else
    host_failures = 1;
#endif
}

template <class T>
static T *allocate(size_t count = 1)
{
    T *block = static_cast<T *>(nvshmem_calloc(count, sizeof(T)));

    CHECK(block != nullptr);
    return block;
}

template <class T>
static T load(const T *on_gpu)
{
    T value;

    CUDA(cudaMemcpyAsync(&value, on_gpu, sizeof value, cudaMemcpyDeviceToHost, stream));
    CUDA(cudaStreamSynchronize(stream));
    return value;
}

static void finish_kernel()
{
    CUDA(cudaGetLastError());
    CUDA(cudaStreamSynchronize(stream));
}

/* ---- Basics ---- */

struct Shared {
    uint64_t arrivals, signal;
    int from_previous, pe, sum;
    half halves[2];
};

__global__ void shift(Shared *shared)
{
    const int own = nvshmem_team_translate_pe(
        NVSHMEMX_TEAM_NODE, nvshmem_team_my_pe(NVSHMEMX_TEAM_NODE), NVSHMEM_TEAM_WORLD);
    const int to = (own + 1) % nvshmem_n_pes();

    if (threadIdx.x == 0) {
        if (int *theirs = (int *)nvshmem_ptr(&shared->from_previous, to))
            *theirs = own;
        else
            nvshmem_int_p(&shared->from_previous, own, to);
        nvshmem_half_p(&shared->halves[0], half((float)own + 0.5F), to);
        shared->pe = own;
        nvshmem_fence();
        nvshmemx_signal_op(&shared->signal, 1, NVSHMEM_SIGNAL_ADD, to);
        nvshmem_signal_wait_until(&shared->signal, NVSHMEM_CMP_EQ, 1);
    }
    nvshmemx_int_sum_reduce_block(NVSHMEM_TEAM_WORLD, &shared->sum, &shared->pe, 1);
    nvshmemx_barrier_block(NVSHMEM_TEAM_WORLD);
}

/* Ends only if all blocks of all PEs run at once. */
__global__ void await_all_blocks(Shared *shared, uint64_t earlier)
{
    if ((int)threadIdx.x < nvshmem_n_pes())
        nvshmem_uint64_atomic_inc(&shared->arrivals, (int)threadIdx.x);
    if (threadIdx.x == 0)
        nvshmem_uint64_wait_until(&shared->arrivals, NVSHMEM_CMP_GE,
                                  earlier + (uint64_t)nvshmem_n_pes() * gridDim.x);
    cooperative_groups::this_grid().sync();
}

static void test_collective_launch(Shared *shared)
{
    uint64_t earlier = 0;
    void *args[] = {&shared, &earlier};
    const void *kernel = (const void *)await_all_blocks;
    int blocks = 0;

    CHECK(nvshmemx_collective_launch_query_gridsize(kernel, 512, args, 0, &blocks) == 0 &&
          blocks > 8);
    for (const int grid : {blocks, 0}) {
        CHECK(nvshmemx_collective_launch(kernel, grid, 512, args, 0, stream) == NVSHMEMX_SUCCESS);
        earlier += (uint64_t)nvshmem_n_pes() * blocks;
        nvshmemx_barrier_all_on_stream(stream);
    }
    EXPECT(nvshmemx_uint64_g_on_stream(&shared->arrivals, 0, stream) == earlier);

    /* The grid also waits for an atomic of the CPU's, whose kernel has to fit beside the grid. */
    nvshmem_barrier_all();
    earlier++;
    CHECK(nvshmemx_collective_launch(kernel, 0, 512, args, 0, stream) == NVSHMEMX_SUCCESS);
    usleep(20000);
    nvshmem_uint64_atomic_inc(&shared->arrivals, nvshmem_my_pe());
    CUDA(cudaStreamSynchronize(stream));

    EXPECT(nvshmemx_collective_launch(kernel, 2 * blocks, 512, args, 0, stream) ==
           NVSHMEMX_ERROR_COLLECTIVE_LAUNCH_FAILED);
    EXPECT(nvshmemx_collective_launch(kernel, 1, 2048, args, 0, stream) != 0);
}

static void basics()
{
    Shared *shared = allocate<Shared>();

    EXPECT(!nvshmem_ptr(shared, previous) == !maps_gpu_of(previous));
    shift<<<1, 64, 0, stream>>>(shared);
    nvshmemx_half_max_reduce_on_stream(NVSHMEM_TEAM_WORLD, &shared->halves[1], &shared->halves[0],
                                       1, stream);

    const Shared found = load(shared);
    EXPECT(found.from_previous == previous && found.sum == npes * (npes - 1) / 2);
    EXPECT((float)found.halves[0] == previous + 0.5 && (float)found.halves[1] == npes - 0.5);
    nvshmem_barrier_all();
    EXPECT((float)nvshmem_half_g(&shared->halves[1], previous) == npes - 0.5);
    test_collective_launch(shared);
    nvshmem_free(shared);
}

/* ---- Values and further names ---- */

enum { MOST_PES = 8 };

struct Names {
    double2 best;
    uint64_t signal, count;
    int five, by_qp, terms[MOST_PES], sum;
    half halves[2];
};

/* The numbers 0 to 5 are EQ, NE, GT, LE, LT and GE. */
__global__ void use_values(Names *data, nvshmem_team_t reversed, int node_size)
{
    const int own = nvshmem_my_pe(), size = nvshmem_n_pes();

    data->five = 5;
    for (int value = 4; value <= 6; value++) {
        const bool wanted[] = {5 == value, 5 != value, 5 > value,
                               5 <= value, 5 < value,  5 >= value};

        for (int cmp = 0; cmp < 6; cmp++) {
            EXPECT(nvshmem_int_test(&data->five, cmp, value) == wanted[cmp]);
            EXPECT((nvshmem_int_test_any(&data->five, 1, nullptr, cmp, value) == 0) == wanted[cmp]);
        }
    }
    EXPECT(nvshmem_signal_fetch(&data->count) == 0);
    EXPECT(nvshmem_team_n_pes(0) == size && nvshmem_team_n_pes(-1) == -1);
    EXPECT(nvshmem_team_n_pes(1) == node_size && nvshmem_team_n_pes(2) == node_size);
    EXPECT(nvshmem_team_translate_pe(3, nvshmem_team_my_pe(3), 0) == own);
    EXPECT(node_size < size || nvshmem_team_n_pes(NVSHMEMX_TEAM_SAME_MYPE_NODE) == 1);
    EXPECT(nvshmem_team_my_pe(reversed) == size - 1 - own && !nvshmemx_mc_ptr(reversed, data));
}

/* It runs in two warp groups, of which the second is short. */
__global__ void use_names(Names *data, nvshmem_team_t reversed, nvshmemx_qp_handle_t qp)
{
    const int own = nvshmem_my_pe(), size = nvshmem_n_pes(), to = (own + 1) % size;

    if (threadIdx.x == 0)
        data->best = {own == 0 ? -1.0 : 7.0, (double)own};
    if ((int)threadIdx.x < size)
        data->terms[threadIdx.x] = (int)threadIdx.x + 1;
    if (threadIdx.x < 8)
        nvshmemx_half_atomic_add(&data->halves[threadIdx.x % 2], half(1.0F), 0);
    nvshmemx_qp_int_put_signal_nbi_block(&data->by_qp, &data->five, 1, &data->signal, 1,
                                         NVSHMEM_SIGNAL_ADD, to, qp);
    nvshmemx_qp_quiet_block(NVSHMEMX_PE_ALL, &qp, 1);
    if (threadIdx.x >= 128) {
        nvshmemx_barrier_warpgroup(reversed);
        EXPECT(nvshmem_signal_fetch(&data->signal) == 1 && nvshmem_int_g(&data->by_qp, own) == 5);
        EXPECT((float)nvshmem_half_atomic_fetch(&data->halves[threadIdx.x % 2], 0) ==
               4.0F * (float)size);
    }
    nvshmemx_fence_block();
    nvshmemx_double2_maxloc_reduce_block(NVSHMEM_TEAM_WORLD, &data->best, &data->best, 1);
    nvshmemx_int_sum_reducescatter_block(reversed, &data->sum, data->terms, 1);
}

static nvshmem_team_t reversed_team()
{
    nvshmem_team_config_t config = NVSHMEM_TEAM_CONFIG_INITIALIZER;
    nvshmem_team_t team;

    CHECK(nvshmemx_team_get_uniqueid(&config.uniqueid) == 0);
    CHECK(nvshmem_uint64_broadcast(NVSHMEM_TEAM_WORLD, &config.uniqueid, &config.uniqueid, 1, 0) ==
          0);
    CHECK(nvshmemx_team_init(&team, &config, NVSHMEM_TEAM_CONFIG_MASK_UNIQUEID, npes,
                             npes - 1 - me) == 0);
    return team;
}

static void names()
{
    Names *data = allocate<Names>();
    nvshmem_team_t reversed = reversed_team();
    nvshmemx_collective_launch_attr_t attr = {};
    cudaLaunchAttribute priority = {};
    nvshmemx_qp_handle_t *qps;

    CHECK(npes >= 2 && npes <= MOST_PES && nvshmemx_qp_create(1, &qps) == 0);
    use_values<<<1, 1, 0, stream>>>(data, reversed, count_node_pes());
    finish_kernel();

    void *args[] = {&data, &reversed, qps};
    priority.id = cudaLaunchAttributePriority;
    attr.cuda_config = {dim3(1), dim3(192), 0, stream, &priority, 1};
    CHECK(nvshmemx_collective_launch_attr(&attr, (const void *)use_names, args) == 0);

    const Names found = load(data);
    EXPECT(found.best.x == 7 && found.best.y == 1);
    EXPECT(found.sum == npes * (npes - me));

    nvshmemx_int_max_reducescatter_on_stream(reversed, &data->sum, data->terms, 1, stream);
    nvshmemx_int_wait_until_on_stream(&data->five, NVSHMEM_CMP_LE, 6, stream);
    nvshmemx_flush_on_stream(stream);
    EXPECT(load(&data->sum) == npes - me);
    nvshmem_barrier_all();
    nvshmem_half_atomic_set(&data->halves[1], half(2.0F), next);
    EXPECT((float)nvshmemx_half_atomic_fetch_add(&data->halves[1], half(0.5F), next) == 2);
    nvshmem_barrier_all();
    EXPECT((float)load(&data->halves[1]) == 2.5);

    free(qps);
    nvshmem_team_destroy(reversed);
    nvshmem_free(data);
}

/* ---- Memory ---- */

enum { WORDS = 100 };

__global__ void use_own_memory(int *own, uint64_t *signal)
{
    const int pe = nvshmem_my_pe(), i = (int)threadIdx.x;

    nvshmem_int_p(&own[i], i + 1, pe);
    nvshmemx_int_put_nbi_block(&own[WORDS], own, WORDS, pe);
    nvshmemx_int_get_block(&own[2 * WORDS], &own[WORDS], WORDS, pe);
    nvshmemx_int_put_signal_block(&own[3 * WORDS], &own[2 * WORDS], WORDS, signal, 1,
                                  NVSHMEM_SIGNAL_SET, pe);
    nvshmem_signal_wait_until(signal, NVSHMEM_CMP_EQ, 1);
    EXPECT(nvshmem_int_g(&own[3 * WORDS + i], pe) == i + 1);
}

__global__ void put_from(int *dest, const int *source, int pe)
{
    nvshmem_int_put(dest, source, 1, pe);
}

static void test_own_memory()
{
    uint64_t *signal = allocate<uint64_t>();
    int *own, seven = 7;

    CUDA(cudaMalloc(&own, 4 * WORDS * sizeof *own));
    use_own_memory<<<1, WORDS, 0, stream>>>(own, signal);
    nvshmemx_int_put_on_stream(own, &own[4 * WORDS - 1], 1, me, stream);
    EXPECT(load(own) == WORDS);
    nvshmem_int_put(own, &seven, 1, me);
    nvshmem_int_p(&own[1], 8, me);
    EXPECT(nvshmem_int_g(own, me) == 7 && load(&own[1]) == 8);
    CUDA(cudaFree(own));
    nvshmem_free(signal);
}

static void memory()
{
    const int status = nvshmemx_init_status();
    char *small = (char *)nvshmem_align(8, 8);
    int *uneven = (int *)nvshmem_malloc((1000 + 1000 * (size_t)me) * sizeof(int));
    int *last = &uneven[1000 * npes - 1], *pageable = (int *)malloc(sizeof(int));

    EXPECT(status ==
           (getenv("TEST_WITHOUT_MPS") ? NVSHMEM_STATUS_LIMITED_MPG : NVSHMEM_STATUS_FULL_MPG));
    CHECK(small && uneven && pageable);
    EXPECT(((uintptr_t)small | (uintptr_t)uneven) % 512 == 0);
    test_own_memory();

    *pageable = 40 + me;
    CHECK(nvshmemx_buffer_register(pageable, sizeof *pageable) == 0);
    put_from<<<1, 1, 0, stream>>>(last, pageable, next);
    finish_kernel();
    nvshmem_barrier_all();
    EXPECT(load(last) == 40 + previous);
    EXPECT(nvshmemx_buffer_unregister(pageable) == 0);
    free(pageable);
    nvshmem_free(uneven);
    nvshmem_free(small);
}

/* ---- Barriers that CPUs and streams share ---- */

/* In each round the bits of its number say which PEs use their CPUs. Streams run ahead of those. */
static void barriers()
{
    const int rounds = 1 << npes;
    int *words = allocate<int>(2 * rounds), *copies = words + rounds;

    for (int round = 0; round < rounds; round++) {
        if (round >> me & 1) {
            nvshmem_int_p(&words[round], round + 1, next);
            nvshmem_barrier_all();
            nvshmem_int_p(&copies[round], nvshmem_int_g(&words[round], me), me);
        } else {
            nvshmemx_int_p_on_stream(&words[round], round + 1, next, stream);
            nvshmemx_barrier_all_on_stream(stream);
            nvshmemx_int_get_on_stream(&copies[round], &words[round], 1, me, stream);
        }
        if (round == rounds - 2)
            finish_kernel();
    }
    nvshmem_quiet();
    for (int round = 0; round < rounds; round++)
        EXPECT(load(&copies[round]) == round + 1);
    nvshmem_free(words);
}

/* ---- Starting ---- */

/* MPI is opened here, so that nothing has to be compiled with its headers. */
static void *start_with_mpi()
{
    void *mpi = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    nvshmemx_init_attr_t attr = NVSHMEMX_INIT_ATTR_INITIALIZER;

    CHECK(mpi && ((int (*)(int *, char ***))dlsym(mpi, "MPI_Init"))(nullptr, nullptr) == 0);

    void *world = dlsym(mpi, "ompi_mpi_comm_world");
    attr.mpi_comm = &world;
    attr.args.cuda_device_id = 0;
    CHECK(nvshmemx_init_attr(NVSHMEMX_INIT_WITH_MPI_COMM, &attr) == 0);
    EXPECT(nvshmemx_init_status() >= NVSHMEM_STATUS_IS_INITIALIZED);
    return mpi;
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {TEST_CASE(basics) TEST_CASE(names) TEST_CASE(memory)
                                            TEST_CASE(barriers)};
    void *mpi = argc > 1 && strcmp(argv[1], "mpi") == 0 ? start_with_mpi() : nullptr;
    int failures;

    if (!mpi) {
        nvshmem_init();
        EXPECT(nvshmemx_init_status() == NVSHMEM_STATUS_IS_BOOTSTRAPPED);
    }
    me = nvshmem_my_pe();
    npes = nvshmem_n_pes();
    next = (me + 1) % npes;
    previous = (me + npes - 1) % npes;
    CUDA(cudaSetDevice(0));
    CUDA(cudaStreamCreate(&stream));
    nvshmem_barrier_all();

    if (argc == 1)
        basics();
    for (int i = mpi ? 2 : 1; i < argc; i++)
        find_case(cases, COUNT(cases), argv[i])();
    CUDA(cudaMemcpyFromSymbol(&failures, kernel_failures, sizeof failures));
    nvshmem_finalize();
    CHECK(!mpi || ((int (*)())dlsym(mpi, "MPI_Finalize"))() == 0);
    return failures | host_failures;
}
