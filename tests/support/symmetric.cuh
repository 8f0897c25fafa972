/* Checks that a range of symmetric memory serves each family of calls, from each kind of caller. */
#ifndef TESTS_SUPPORT_SYMMETRIC_CUH
#define TESTS_SUPPORT_SYMMETRIC_CUH

#include "data.cuh"

constexpr size_t MESSAGE_BYTES = MIB + 4099, FEW_TERMS = 3, MANY_TERMS = 30000;

enum Caller { CPU, STREAM, KERNEL };
static const char *const caller_names[] = {"CPU", "stream", "kernel"};

struct Words {
    uint64_t signal;
    long count, ticket, flag, few_sums[FEW_TERMS], from_root;
};

/* The layout of the range. */
struct Symmetric {
    Words words;
    long terms[MANY_TERMS], sums[MANY_TERMS];
    char outbox[MESSAGE_BYTES], inbox[MESSAGE_BYTES], forwarded[MESSAGE_BYTES];
};

/* Local operands, in memory from cudaMalloc. */
struct Private {
    long ticket;
    char sent[MESSAGE_BYTES], received[MESSAGE_BYTES], fetched[MESSAGE_BYTES];
};

/*
 * All callers make these calls. ONE is for a call that one thread of a kernel makes, and GROUP for
 * one that its block makes. A kernel cannot have a local operand in host memory.
 */
#define USE_SYMMETRIC(ONE, GROUP, can_be_local)                                             \
    GROUP(putmem_signal, it->inbox, own->sent, MESSAGE_BYTES, &it->words.signal, 5,         \
          SHMEM_SIGNAL_ADD, job.next);                                                      \
    ONE(signal_wait_until, &it->words.signal, SHMEM_CMP_EQ, 5);                             \
    GROUP(getmem, own->received, it->inbox, MESSAGE_BYTES, job.me);                         \
    GROUP(getmem, own->fetched, it->outbox, MESSAGE_BYTES, job.next);                       \
    GROUP(putmem, it->forwarded, (can_be_local) ? it->inbox : own->received, MESSAGE_BYTES, \
          job.next);                                                                        \
    ONE(long_atomic_add, &it->words.count, job.me + 1, 0);                                  \
    ONE(long_atomic_fetch_add_nbi, &own->ticket, &it->words.ticket, 1000, job.next);        \
    ONE(long_p, &it->words.flag, job.me + 1, job.next);                                     \
    ONE(long_wait_until, &it->words.flag, SHMEM_CMP_EQ, job.previous + 1);                  \
    GROUP(long_sum_reduce, SHMEM_TEAM_WORLD, it->words.few_sums, it->terms, FEW_TERMS);     \
    GROUP(long_sum_reduce, SHMEM_TEAM_WORLD, it->sums, it->terms, MANY_TERMS);              \
    GROUP(long_broadcast, SHMEM_TEAM_WORLD, &it->words.from_root, it->terms, 1, job.npes - 1)

#define BY_CPU(name, ...) shmem_##name(__VA_ARGS__)
#define BY_STREAM(name, ...) shmemx_##name##_on_stream(__VA_ARGS__, stream)
#define BY_BLOCK(name, ...) shmemx_##name##_block(__VA_ARGS__)
#define BY_FIRST_THREAD(name, ...) (rank() == 0 ? (void)shmem_##name(__VA_ARGS__) : (void)0)

static __global__ void use_in_kernel(Job job, Symmetric *it, Private *own, bool is_on_host)
{
    USE_SYMMETRIC(BY_FIRST_THREAD, BY_BLOCK, !is_on_host);
    shmemx_barrier_all_block();
}

static __global__ void load_through_pointer(const char *outbox, int pe, const char *expected,
                                            int seed)
{
    const char *mapped = static_cast<const char *>(shmem_ptr(outbox, pe));

    EXPECT(shmem_addr_accessible(outbox, pe));
    EXPECT(mapped == expected);
    EXPECT(!mapped || has_data(mapped, MESSAGE_BYTES, seed));
    EXPECT(rank() != 0 || shmem_char_g(outbox + 7, pe) == byte_of(seed, 7));
}

static inline void verify_pointers(const Job &job, Symmetric *it, shmemx_space_t space, int seed)
{
    for (const int pe : {job.me, job.next}) {
        const char *mapped = static_cast<const char *>(shmemx_device_ptr(it->outbox, pe));
        const bool is_mapped = space == SHMEMX_SPACE_DEVICE
                                   ? pe == job.me || job.is_mapped
                                   : space == SHMEMX_SPACE_PINNED && is_on_node(pe);

        VERIFY((mapped != nullptr) == is_mapped);
        load_through_pointer<<<1, 256>>>(it->outbox, pe, mapped, seed + pe);
        VERIFY_KERNELS();
    }
}

static inline void verify_words(const Job &job, const Symmetric *alias, const Private *own)
{
    const Words words = read_value(&alias->words);
    const long n = job.npes, base = n * (n + 1) / 2;
    std::vector<long> sums(MANY_TERMS);

    VERIFY(words.signal == 5 && words.flag == job.previous + 1);
    VERIFY(words.count == (job.me == 0 ? base : 0));
    VERIFY(words.ticket == 1070 + job.me && read_value(&own->ticket) == 70 + job.next);
    VERIFY(words.from_root == n);
    for (size_t i = 0; i < MANY_TERMS; i++)
        sums[i] = base + n * (long)i;
    VERIFY(memcmp(words.few_sums, sums.data(), sizeof words.few_sums) == 0);
    verify_bytes(__FILE__, __LINE__, "sums", alias->sums, (char *)sums.data(), sizeof alias->sums);
}

/* Collective. Calls use `range`, and the test reads and writes the same memory at `local_alias`. */
static inline void use_symmetric(const Job &job, Caller caller, shmemx_space_t space, void *range,
                                 void *local_alias)
{
    static Private *own;
    static cudaStream_t stream;
    Symmetric *it = static_cast<Symmetric *>(range), *alias = static_cast<Symmetric *>(local_alias);
    const int sent_seed = next_seed(), outbox_seed = next_seed();
    std::vector<long> terms(MANY_TERMS);
    Words words = {};

    if (!own) {
        CUDA(cudaMalloc(&own, sizeof *own));
        CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    }
    words.ticket = 70 + job.me;
    write_value(&alias->words, words);
    write_value(&own->ticket, 0L);
    copy_bytes(alias->sums, terms.data(), sizeof alias->sums);
    for (size_t i = 0; i < MANY_TERMS; i++)
        terms[i] = job.me + 1 + (long)i;
    copy_bytes(alias->terms, terms.data(), sizeof alias->terms);
    copy_bytes(alias->outbox, data_of(outbox_seed + job.me), MESSAGE_BYTES);
    copy_bytes(own->sent, data_of(sent_seed + job.me), MESSAGE_BYTES);
    shmem_barrier_all();

    if (caller == CPU) {
        USE_SYMMETRIC(BY_CPU, BY_CPU, true);
        shmem_barrier_all();
    } else if (caller == STREAM) {
        USE_SYMMETRIC(BY_STREAM, BY_STREAM, true);
        shmemx_barrier_all_on_stream(stream);
    } else {
        use_in_kernel<<<1, 256, 0, stream>>>(job, it, own, space == SHMEMX_SPACE_HOST);
    }
    VERIFY_KERNELS();

    verify_words(job, alias, own);
    VERIFY_DATA(alias->inbox, MESSAGE_BYTES, sent_seed + job.previous);
    VERIFY_DATA(own->received, MESSAGE_BYTES, sent_seed + job.previous);
    VERIFY_DATA(own->fetched, MESSAGE_BYTES, outbox_seed + job.next);
    VERIFY_DATA(alias->forwarded, MESSAGE_BYTES,
                sent_seed + (job.previous + job.npes - 1) % job.npes);
    if (caller == KERNEL)
        verify_pointers(job, it, space, outbox_seed);
    shmem_barrier_all();
}

#endif
