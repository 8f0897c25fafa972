/* What programs do with CUDA's runtime around the library's calls. The argument names the case. */
#include "../support/gpu.cuh"

#include <initializer_list>
#include <signal.h>
#include <unistd.h>
#include <vector>

enum { ROUNDS = 100 };

static int me, next;

__global__ void send(int *word, int value, int pe)
{
    shmem_int_p(word, value, pe);
}

__global__ void await(int *word)
{
    shmem_int_wait_until(word, SHMEM_CMP_NE, 0);
}

/* Each instance is first launched when a wait needs it. */
template <int VALUE>
__global__ void store(volatile int *word)
{
    *word = VALUE;
}

static void start()
{
    shmem_init();
    me = shmem_my_pe();
    next = (me + 1) % shmem_n_pes();
}

static int *allocate(size_t count)
{
    int *array = (int *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, count, sizeof(int));

    CHECK(array != nullptr);
    return array;
}

static int load(const int *word)
{
    int value;

    CUDA(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;

    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static bool has_sync_memops()
{
    unsigned flags;

    CUDA(cudaGetDeviceFlags(&flags));
    return flags & 0x80;
}

/* ---- Writes that CUDA may leave under way ---- */

static void check_memset(size_t count)
{
    int *array = allocate(count), *last = array + count - 1;

    for (int round = 1; round <= ROUNDS; round++) {
        CUDA(cudaMemset(array, 0, count * sizeof *array));
        shmem_barrier_all();
        shmem_int_p(last, round, next);
        shmem_barrier_all();
        CHECK(load(last) == round);
    }
    shmem_free(array);
}

static void check_memcpy(size_t count, bool from_gpu)
{
    const size_t bytes = count * sizeof(int);
    int *source = allocate(count), *dest = allocate(count), *staged;

    CUDA(cudaMalloc(&staged, bytes));
    for (int round = 1; round <= ROUNDS; round++) {
        const std::vector<int> values(count, round);

        CUDA(cudaMemcpy(from_gpu ? staged : source, values.data(), bytes, cudaMemcpyDefault));
        if (from_gpu)
            CUDA(cudaMemcpy(source, staged, bytes, cudaMemcpyDeviceToDevice));
        CHECK(shmem_int_broadcast(SHMEM_TEAM_WORLD, dest, source, count, round % shmem_n_pes()) ==
              0);
        CHECK(load(dest + count - 1) == round);
    }
    CUDA(cudaFree(staged));
    shmem_free(source);
    shmem_free(dest);
}

static void check_barrier_passes_kernel()
{
    int *word = allocate(1);

    await<<<1, 1>>>(word);
    shmem_barrier_all();
    shmem_int_p(word, 1, next);
    shmem_quiet();
    FINISH_KERNELS();
}

static void test_writes()
{
    start();
    CUDA(cudaSetDeviceFlags(cudaDeviceScheduleYield));
    for (const size_t count : {1, 1 << 12, 1 << 22})
        check_memset(count);
    for (const size_t count : {16, 1 << 12, 200000})
        for (const bool from_gpu : {false, true})
            check_memcpy(count, from_gpu);
    check_barrier_passes_kernel();

    /* The program keeps its own flags, and gets the context back as it was. */
    unsigned flags;
    shmem_finalize();
    CUDA(cudaGetDeviceFlags(&flags));
    CHECK((flags & cudaDeviceScheduleMask) == cudaDeviceScheduleYield && !has_sync_memops());
}

/* ---- Lazy loading ---- */

static void test_first_launches()
{
    start();

    cudaStream_t waiting = new_stream(), other = new_stream();
    int *words = allocate(2);
    await<<<1, 1, 0, waiting>>>(&words[0]);
    store<1><<<1, 1, 0, other>>>(&words[0]);
    FINISH_KERNELS();
    shmemx_int_wait_until_on_stream(&words[1], SHMEM_CMP_EQ, 2, waiting);
    store<2><<<1, 1, 0, other>>>(&words[1]);
    FINISH_KERNELS();
    CHECK(load(&words[0]) == 1 && load(&words[1]) == 2);
    shmem_finalize();
}

/* ---- Resets ---- */

static int *exchange(shmem_team_t team)
{
    int *word = allocate(1);

    send<<<1, 1>>>(word, 100 + me, next);
    CHECK(shmemx_team_barrier_on_stream(team, nullptr) == 0);
    CHECK(load(word) == 100 + (me + shmem_n_pes() - 1) % shmem_n_pes());
    return word;
}

static shmem_team_t split()
{
    shmem_team_t team;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), nullptr, 0, &team) == 0);
    return team;
}

static size_t free_memory()
{
    size_t free_bytes, all_bytes;

    CUDA(cudaMemGetInfo(&free_bytes, &all_bytes));
    return free_bytes;
}

/* A call of the runtime makes the context anew, with the handle that it had. */
static void reset(bool revives)
{
    CUDA(cudaDeviceReset());
    if (revives)
        CUDA(cudaFree(nullptr));
}

static void test_resets(bool revives)
{
    CUDA(cudaSetDevice(0));
    reset(revives);
    start();
    exchange(SHMEM_TEAM_WORLD);
    shmem_finalize();
    reset(revives);

    /* One PE's reset is enough for all to attach again, with the teams from before and after it. */
    start();

    shmem_team_t before = split(), destroyed = split();
    if (me == 0)
        reset(revives);
    shmem_team_destroy(destroyed);

    shmem_team_t after = split();
    shmem_free(exchange(before));
    reset(revives);

    int *word = exchange(after);
    reset(revives);
    shmem_free(word);
    shmem_finalize();
}

/* GPU memory belongs to no context, so a reset does not free it. */
static void test_memory_is_returned()
{
    const size_t before = free_memory(), bytes = before / 4;

    start();
    CHECK(shmemx_space_malloc(SHMEMX_SPACE_DEVICE, bytes) != nullptr);
    reset(false);
    shmem_finalize();
    CHECK(free_memory() + bytes / 2 > before);
}

/* Each of these ends the job. */
static void use_after_reset(const char *user)
{
    start();

    int *word = allocate(1);
    reset(strstr(user, "revived") != nullptr);
    if (strstr(user, "cpu"))
        shmem_int_g(word, me);
    else if (strstr(user, "stream"))
        shmemx_int_p_on_stream(word, 1, me, nullptr);
    else if (strstr(user, "growth"))
        allocate(size_t(1) << 26);
    else
        send<<<1, 1>>>(word, 1, me);
    if (cudaDeviceSynchronize() != cudaSuccess && strstr(user, "exit"))
        exit(EXIT_FAILURE);
    shmem_finalize();
}

/* ---- Threads ---- */

static void test_blocked_signal()
{
    sigset_t set;
    int number;

    start();
    exchange(SHMEM_TEAM_WORLD);
    CHECK(sigemptyset(&set) == 0 && sigaddset(&set, SIGUSR2) == 0 &&
          pthread_sigmask(SIG_BLOCK, &set, nullptr) == 0 && kill(getpid(), SIGUSR2) == 0);
    usleep(100000);
    CHECK(sigwait(&set, &number) == 0 && number == SIGUSR2);
    shmem_finalize();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);

    const auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
    if (is("writes"))
        test_writes();
    else if (is("first_launches"))
        test_first_launches();
    else if (is("resets") || is("resets_revived"))
        test_resets(is("resets_revived"));
    else if (is("memory"))
        test_memory_is_returned();
    else if (is("signal"))
        test_blocked_signal();
    else
        use_after_reset(argv[1]);
    return 0;
}
