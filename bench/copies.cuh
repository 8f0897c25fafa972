/*
 * Times blocking copies between pageable memory and the GPU. Each copy has new data, which is
 * checked.
 */
#ifndef BENCH_COPIES_CUH
#define BENCH_COPIES_CUH

#include "timing.h"

#include <algorithm>
#include <sched.h>
#include <shmemx.h>
#include <string>
#include <unistd.h>
#include <utility>
#include <vector>

constexpr size_t KIB = 1024, MIB = KIB * KIB, POOL_BYTES = 96 * MIB;

enum Direction { TO_GPU, FROM_GPU };
enum Method { CUDA_MEMCPY, SHMEMX_MEMCPY, PUT_OR_GET };

enum Pattern {
    BACK_TO_BACK, /* Each copy has a host buffer of its own, written or read outside the round. */
    IN_USE,       /* The caller writes or reads one host buffer between the copies. */
    ISOLATED      /* Likewise, and then sleeps for 10 ms. */
};

struct Copies {
    Direction direction;
    Pattern pattern;
    size_t bytes; /* A multiple of 8. */
};

using Settings = std::vector<std::pair<std::string, std::string>>;

static __host__ __device__ inline uint64_t word_at(uint64_t seed, size_t index)
{
    return seed * 0x9e3779b97f4a7c15U + index;
}

/* Block y has slot y, whose seed is y more than the first's. */
static __global__ void fill_or_check(uint64_t *pool, size_t step, size_t words, uint64_t seed,
                                     bool *is_wrong)
{
    uint64_t *slot = pool + blockIdx.y * step;

    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < words;
         i += (size_t)gridDim.x * blockDim.x) {
        if (!is_wrong)
            slot[i] = word_at(seed + blockIdx.y, i);
        else if (slot[i] != word_at(seed + blockIdx.y, i))
            *is_wrong = true;
    }
}

/* The library, running with some settings, and memory to copy. */
class Session
{
  public:
    explicit Session(Settings chosen) : settings(std::move(chosen))
    {
        for (const auto &setting : settings)
            require(setenv(setting.first.c_str(), setting.second.c_str(), 1) == 0, "setenv");
        shmem_init();
        require(shmem_n_pes() == 1, "running as one PE");
        gpu = static_cast<uint64_t *>(shmemx_space_malloc(SHMEMX_SPACE_DEVICE, POOL_BYTES));
        require(gpu && cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess &&
                    cudaMallocHost(&is_wrong, sizeof *is_wrong) == cudaSuccess,
                "setting up the GPU");
        *is_wrong = false;
    }

    Session(const Session &) = delete;
    Session &operator=(const Session &) = delete;

    ~Session()
    {
        require(cudaStreamDestroy(stream) == cudaSuccess && cudaFreeHost(is_wrong) == cudaSuccess,
                "cleaning up");
        shmem_free(gpu);
        shmem_finalize();
        for (const auto &setting : settings)
            unsetenv(setting.first.c_str());
    }

    /* The mean of one round's copies, in microseconds, so that rare slow calls count too. */
    double time_round(const Copies &copies, Method method, size_t round_bytes = POOL_BYTES)
    {
        const size_t words = copies.bytes / 8, step = (words + 31) / 32 * 32;
        const size_t repeats =
            copies.pattern == ISOLATED ? 1 : std::clamp<size_t>(round_bytes / (8 * step), 1, 1000);
        const bool is_upload = copies.direction == TO_GPU,
                   reuses_buffer = copies.pattern != BACK_TO_BACK;
        double total = 0;

        if (!is_upload)
            on_gpu(step, words, repeats, nullptr);
        for (size_t i = 0; is_upload && !reuses_buffer && i < repeats; i++)
            fill(host() + i * step, words, seed + i);
        for (size_t i = 0; i < repeats; i++) {
            uint64_t *buffer = host() + (reuses_buffer ? 0 : i * step);

            if (is_upload && reuses_buffer)
                fill(buffer, words, seed + i);
            if (copies.pattern == ISOLATED)
                usleep(10000);

            const double start = nanoseconds();
            copy(method, is_upload, buffer, gpu + i * step, copies.bytes);
            total += nanoseconds() - start;
            if (!is_upload && reuses_buffer)
                check(buffer, words, seed + i);
        }
        for (size_t i = 0; !is_upload && !reuses_buffer && i < repeats; i++)
            check(host() + i * step, words, seed + i);
        if (is_upload)
            on_gpu(step, words, repeats, is_wrong);
        seed += repeats;
        return total / (double)repeats / 1e3;
    }

    /* Millions of 8-byte puts a second, to consecutive words, with one quiet at the end. */
    double put_rate(bool by_value)
    {
        constexpr size_t COUNT = 200000;
        const double start = nanoseconds();

        for (size_t i = 0; i < COUNT; i++) {
            const uint64_t word = word_at(seed, i);

            if (by_value)
                shmem_uint64_p(&gpu[i], word, 0);
            else
                shmem_putmem(&gpu[i], &word, sizeof word, 0);
        }
        shmem_quiet();

        const double rate = COUNT / (nanoseconds() - start) * 1e3;
        on_gpu(0, COUNT, 1, is_wrong);
        seed++;
        return rate;
    }

  private:
    static uint64_t *host()
    {
        static std::vector<uint64_t> pool(POOL_BYTES / 8, 1);

        return pool.data();
    }

    static void fill(uint64_t *buffer, size_t words, uint64_t its_seed)
    {
        for (size_t i = 0; i < words; i++)
            buffer[i] = word_at(its_seed, i);
    }

    static void check(const uint64_t *buffer, size_t words, uint64_t its_seed)
    {
        uint64_t differences = 0;

        for (size_t i = 0; i < words; i++)
            differences |= buffer[i] ^ word_at(its_seed, i);
        require(differences == 0, "the data from the GPU");
    }

    void on_gpu(size_t step, size_t words, size_t slots, bool *mismatch)
    {
        const dim3 grid((unsigned)std::min<size_t>(words / 1024 + 1, 1024), (unsigned)slots);

        fill_or_check<<<grid, 256, 0, stream>>>(gpu, step, words, seed, mismatch);
        require(cudaGetLastError() == cudaSuccess && cudaStreamSynchronize(stream) == cudaSuccess &&
                    !*is_wrong,
                "the data on the GPU");
    }

    void copy(Method method, bool is_upload, void *on_host, void *on_device, size_t bytes)
    {
        void *dest = is_upload ? on_device : on_host;
        const void *source = is_upload ? on_host : on_device;

        if (method == CUDA_MEMCPY) {
            require(cudaMemcpyAsync(dest, source, bytes,
                                    is_upload ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                                    stream) == cudaSuccess &&
                        cudaStreamSynchronize(stream) == cudaSuccess,
                    "cudaMemcpyAsync");
        } else if (method == SHMEMX_MEMCPY) {
            require(shmemx_memcpy(dest, source, bytes) == 0, "shmemx_memcpy");
        } else if (is_upload) {
            shmem_putmem(dest, source, bytes, 0);
            shmem_quiet();
        } else {
            shmem_getmem(dest, source, bytes, 0);
        }
    }

    Settings settings;
    uint64_t *gpu = nullptr;
    bool *is_wrong = nullptr;
    cudaStream_t stream = nullptr;
    static inline uint64_t seed = 1;
};

static inline double median_of(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

static inline std::string size_name(size_t bytes)
{
    return bytes % MIB == 0   ? std::to_string(bytes / MIB) + "M"
           : bytes % KIB == 0 ? std::to_string(bytes / KIB) + "K"
                              : std::to_string(bytes);
}

static inline int count_cores()
{
    cpu_set_t own;

    require(sched_getaffinity(0, sizeof own, &own) == 0, "sched_getaffinity");
    return CPU_COUNT(&own);
}

#endif
