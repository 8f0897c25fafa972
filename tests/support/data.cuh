/* Data without a period, which CPUs and kernels can check in any kind of memory. */
#ifndef TESTS_SUPPORT_DATA_CUH
#define TESTS_SUPPORT_DATA_CUH

#include "steps.cuh"

#include <algorithm>
#include <vector>

/* A seed's data is a range of one table, which has room for the largest transfer at any seed. */
constexpr size_t MIB = size_t(1) << 20, SEED_BYTES = 65536, TABLE_BYTES = 34 * MIB + SEED_BYTES;

#define VERIFY_DATA(memory, bytes, seed) \
    verify_bytes(__FILE__, __LINE__, #memory, memory, data_of(seed), bytes)

struct Memory {
    const char *name;
    char *start;
};

static inline __host__ __device__ size_t offset_of(int seed)
{
    return (size_t)seed * 272 % SEED_BYTES;
}

static inline __host__ __device__ char byte_of(int seed, size_t index)
{
    const uint32_t mixed = (uint32_t)(offset_of(seed) + index + 1) * 0x9e3779b1U;

    return (char)((mixed ^ mixed >> 15) * 0x85ebca6bU >> 24);
}

static inline const char *data_of(int seed)
{
    static std::vector<char> table;

    if (table.empty()) {
        table.resize(TABLE_BYTES);
        for (size_t i = 0; i < TABLE_BYTES; i++)
            table[i] = byte_of(0, i);
    }
    return table.data() + offset_of(seed);
}

/* Gives all PEs the same seed. Add a number below 64 to it for data of each use or PE. */
static inline int next_seed()
{
    static int seed;

    return seed += 67;
}

/* It uses CUDA alone, so that a fault of the library cannot hide itself. */
static inline void copy_bytes(void *dest, const void *source, size_t bytes)
{
    CUDA(cudaMemcpy(dest, source, bytes, cudaMemcpyDefault));
    CUDA(cudaStreamSynchronize(nullptr));
}

template <class T>
static inline T read_value(const T *memory)
{
    T value;

    copy_bytes(&value, memory, sizeof value);
    return value;
}

template <class T>
static inline void write_value(T *memory, T value)
{
    copy_bytes(memory, &value, sizeof value);
}

/* Returns the index of the first byte that differs, or `bytes`. */
static inline size_t find_difference(const void *memory, const char *expected, size_t bytes)
{
    static std::vector<char> found;

    found.resize(std::max(bytes, found.size()));
    copy_bytes(found.data(), memory, bytes);
    if (memcmp(found.data(), expected, bytes) == 0)
        return bytes;
    return (size_t)(std::mismatch(expected, expected + bytes, found.data()).first - expected);
}

static inline void verify_bytes(const char *file, int line, const char *name, const void *memory,
                                const char *expected, size_t bytes)
{
    const size_t index = find_difference(memory, expected, bytes);

    if (index < bytes)
        report(file, line, "byte %zu of %zu at %s is wrong", index, bytes, name);
}

/* The block's threads share the work. They begin at the end, which usually arrives last. */
static inline __device__ bool has_data(const volatile char *memory, size_t bytes, int seed,
                                       size_t first = 0)
{
    bool is_same = true;

    for (size_t i = rank(); i < bytes; i += size())
        is_same &= memory[bytes - 1 - i] == byte_of(seed, first + bytes - 1 - i);
    return is_same;
}

static inline char *allocate(shmemx_space_t space, size_t bytes)
{
    char *block = static_cast<char *>(shmemx_space_malloc(space, bytes));

    CHECK(block != nullptr);
    return block;
}

#endif
