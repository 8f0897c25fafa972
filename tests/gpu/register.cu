/*
 * shmemx_register_symmetric. The argument is how many buffers to register one after the other, or
 * the name of a mistake that ends the job.
 */
#include "../support/resources.h"
#include "../support/symmetric.cuh"

#include <cuda.h>
#include <dlfcn.h>

constexpr int MAX_REGISTERED = 64;
/* Sizes are multiples of this, which a GPU's allocation granularity divides. */
constexpr size_t GRANULE = 2 * MIB;

/* The test does not link with the driver, so that it builds where there is none. */
#define DRIVER(name, ...) \
    CHECK(reinterpret_cast<decltype(&name)>(find_in_driver(#name))(__VA_ARGS__) == CUDA_SUCCESS)

struct Buffer {
    char *start;
    size_t bytes;
    std::vector<CUmemGenericAllocationHandle> handles;
};

struct Addresses {
    long *of[MAX_REGISTERED];
};

static Job job;

static void *find_in_driver(const char *name)
{
    static void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = driver ? dlsym(driver, name) : nullptr;

    CHECK(function != nullptr);
    return function;
}

static Buffer create_buffer(size_t allocations, size_t bytes_each)
{
    Buffer buffer = {nullptr, allocations * bytes_each, {}};
    CUmemAllocationProp properties = {};
    CUdeviceptr start = 0;

    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUDA(cudaGetDevice(&properties.location.id));
    DRIVER(cuMemAddressReserve, &start, buffer.bytes, GRANULE, 0, 0);
    buffer.handles.resize(allocations);
    for (size_t i = 0; i < allocations; i++) {
        DRIVER(cuMemCreate, &buffer.handles[i], bytes_each, &properties, 0);
        DRIVER(cuMemMap, start + i * bytes_each, bytes_each, 0, buffer.handles[i], 0);
    }

    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    DRIVER(cuMemSetAccess, start, buffer.bytes, &access, 1);
    buffer.start = (char *)start;
    return buffer;
}

static void destroy_buffer(const Buffer &buffer)
{
    const size_t bytes_each = buffer.bytes / buffer.handles.size();

    for (size_t i = 0; i < buffer.handles.size(); i++) {
        DRIVER(cuMemUnmap, (CUdeviceptr)buffer.start + i * bytes_each, bytes_each);
        DRIVER(cuMemRelease, buffer.handles[i]);
    }
    DRIVER(cuMemAddressFree, (CUdeviceptr)buffer.start, buffer.bytes);
}

static char *register_range(char *start, size_t bytes)
{
    char *symmetric = static_cast<char *>(shmemx_register_symmetric(start, bytes));

    CHECK(symmetric != nullptr);
    return symmetric;
}

static void test_range(const char *name, const Buffer &buffer, size_t offset, size_t bytes)
{
    const int before = next_seed(), after = next_seed();
    const size_t last = (bytes - sizeof(Symmetric)) / 8 * 8, end = offset + bytes;
    char *own = buffer.start + offset;

    begin_step("registering %s", name);
    copy_bytes(buffer.start, data_of(before), buffer.bytes);

    char *symmetric = register_range(own, bytes);
    verify_bytes(__FILE__, __LINE__, "symmetric", symmetric, data_of(before) + offset, bytes);
    VERIFY(shmem_addr_accessible(symmetric, job.next));
    VERIFY(shmem_addr_accessible(symmetric + bytes - 1, job.next));
    for (const Caller caller : {CPU, STREAM, KERNEL}) {
        begin_step("%s calls on %s", caller_names[caller], name);
        use_symmetric(job, caller, SHMEMX_SPACE_DEVICE, symmetric + last, own + last);
    }

    /* Unregistering is a barrier, so it completes the put. */
    begin_step("unregistering %s", name);
    shmem_putmem_nbi(symmetric, data_of(after + job.me), bytes, job.next);
    shmemx_unregister_symmetric(symmetric);
    VERIFY(!shmem_addr_accessible(symmetric, job.next));
    VERIFY_DATA(own, bytes, after + job.previous);
    VERIFY_DATA(buffer.start, offset, before);
    verify_bytes(__FILE__, __LINE__, "the end of the buffer", buffer.start + end,
                 data_of(before) + end, buffer.bytes - end);
    destroy_buffer(buffer);
}

/* The GPU's free memory counts what every PE on it holds. */
static size_t free_gpu_bytes()
{
    size_t free_bytes = 0, all_bytes = 0;

    shmem_barrier_all();
    CUDA(cudaMemGetInfo(&free_bytes, &all_bytes));
    shmem_barrier_all();
    return free_bytes;
}

/* The previous buffer still exists, so a stale mapping or rkey would silently lead there. */
static void test_many_in_turn()
{
    constexpr int WARM_UP = 6;
    Buffer previous = create_buffer(1, 3 * GRANULE);
    size_t free_bytes = 0, descriptors = 0;

    CHECK(job.rounds >= 4 * WARM_UP);
    for (int round = 0; round < job.rounds; round++) {
        const Caller caller = Caller(round % 3);

        begin_step("%s calls on buffer %d of many in turn", caller_names[caller], round);
        if (round == WARM_UP) {
            free_bytes = free_gpu_bytes();
            descriptors = count_files("/proc/self/fd/*");
        }

        const Buffer buffer = round % 2 ? create_buffer(3, GRANULE) : create_buffer(1, 3 * GRANULE);
        char *symmetric = register_range(buffer.start, buffer.bytes);
        use_symmetric(job, caller, SHMEMX_SPACE_DEVICE, symmetric, buffer.start);
        shmemx_unregister_symmetric(symmetric);
        destroy_buffer(previous);
        previous = buffer;
    }

    const long lost_mib = ((long)free_bytes - (long)free_gpu_bytes()) / (long)MIB,
               opened = (long)count_files("/proc/self/fd/*") - (long)descriptors;
    if (lost_mib > 32 || opened > 4)
        report(__FILE__, __LINE__, "%ld MiB and %ld descriptors leaked", lost_mib, opened);
    destroy_buffer(previous);
}

__global__ void put_to_each(Addresses words, int pe)
{
    shmem_long_p(words.of[threadIdx.x] + 1, 200 + threadIdx.x, pe);
    shmem_quiet();
}

static void test_limit()
{
    constexpr int REPLACED = 20;
    std::vector<Buffer> buffers;
    Addresses words;

    begin_step("registering %d buffers at once", MAX_REGISTERED);
    for (int i = 0; i <= MAX_REGISTERED; i++) {
        buffers.push_back(create_buffer(1, GRANULE));
        copy_bytes(buffers[i].start, data_of(0), 3 * sizeof(long));
    }
    for (int i = 0; i < MAX_REGISTERED; i++)
        words.of[i] = (long *)register_range(buffers[i].start, GRANULE);

    begin_step("registering one buffer too many");
    CHECK(shmemx_register_symmetric(buffers[MAX_REGISTERED].start, GRANULE) == nullptr);
    shmemx_unregister_symmetric(words.of[REPLACED]);
    std::swap(buffers[REPLACED], buffers[MAX_REGISTERED]);
    words.of[REPLACED] = (long *)register_range(buffers[REPLACED].start, GRANULE);

    begin_step("using %d buffers at once", MAX_REGISTERED);
    put_to_each<<<1, MAX_REGISTERED>>>(words, job.next);
    for (int i = 0; i < MAX_REGISTERED; i++) {
        shmem_long_p(words.of[i], 100 + i, job.next);
        shmemx_long_p_on_stream(words.of[i] + 2, 300 + i, job.next, nullptr);
    }
    shmemx_quiet_on_stream(nullptr);
    VERIFY_KERNELS();
    for (int i = 0; i < MAX_REGISTERED; i++) {
        const long expected[] = {100 + i, 200 + i, 300 + i};

        begin_step("unregistering buffer %d of %d", i, MAX_REGISTERED);
        shmemx_unregister_symmetric(words.of[i]);
        verify_bytes(__FILE__, __LINE__, "the CPU's, kernel's and stream's words", buffers[i].start,
                     (const char *)expected, sizeof expected);
    }
    VERIFY_DATA(buffers[MAX_REGISTERED].start, 3 * sizeof(long), 0);
    for (const Buffer &buffer : buffers)
        destroy_buffer(buffer);
}

/* register.sh counts the messages. */
static void test_refusals()
{
    const Buffer buffer = create_buffer(1, GRANULE);
    std::vector<char> on_host(GRANULE);
    char *from_malloc;

    begin_step("registering memory of the wrong kind");
    CUDA(cudaMalloc(&from_malloc, GRANULE));
    VERIFY(shmemx_register_symmetric(from_malloc, GRANULE) == nullptr);
    VERIFY(shmemx_register_symmetric(on_host.data(), GRANULE) == nullptr);
    VERIFY(shmemx_register_symmetric(job.me == job.npes - 1 ? from_malloc : buffer.start,
                                     GRANULE) == nullptr);
    shmemx_unregister_symmetric(nullptr);
    CUDA(cudaFree(from_malloc));
    destroy_buffer(buffer);
}

__global__ void put_word(long *word)
{
    shmem_long_p(word, 1, 0);
}

static void make_mistake(const char *name)
{
    long *word = (long *)register_range(create_buffer(1, GRANULE).start, GRANULE);

    /* What the first uses may have cached must not outlive the registration. */
    shmem_long_p(word, 1, 0);
    shmemx_long_p_on_stream(word, 1, 0, nullptr);
    put_word<<<1, 1>>>(word);
    FINISH_KERNELS();
    shmemx_unregister_symmetric(word);
    if (strcmp(name, "unregister") == 0)
        shmemx_unregister_symmetric(word);
    else if (strcmp(name, "cpu") == 0)
        shmem_long_p(word, 1, 0);
    else if (strcmp(name, "stream") == 0)
        shmemx_long_p_on_stream(word, 1, 0, nullptr);
    else
        put_word<<<1, 1>>>(word);
    shmem_finalize();
}

int main(int argc, char **argv)
{
    job = start_job(argc, argv);
    if (job.rounds == 0) {
        make_mistake(argv[1]);
        return EXIT_SUCCESS;
    }
    test_range("one allocation", create_buffer(1, 2 * GRANULE), 0, 2 * GRANULE);
    test_refusals();
    test_range("three allocations", create_buffer(3, GRANULE), 0, 3 * GRANULE);
    test_range("part of one allocation", create_buffer(1, 4 * GRANULE), GRANULE + 768,
               sizeof(Symmetric));
    test_range("part of five allocations", create_buffer(5, GRANULE), 3 * MIB + 256,
               sizeof(Symmetric) + 1000);
    test_limit();
    test_many_in_turn();

    /* shmem_finalize unregisters what is left, and the buffer stays the program's. */
    const Buffer buffer = create_buffer(1, GRANULE);
    begin_step("leaving a buffer registered");
    shmem_long_p((long *)register_range(buffer.start, GRANULE), 4711, job.next);

    const int status = end_steps();
    CHECK(read_value((long *)buffer.start) == 4711);
    return status;
}
