/* The untyped cores for puts, gets and atomics in kernels. */
#ifndef HALYARD_DEVICE_ACCESS_CUH
#define HALYARD_DEVICE_ACCESS_CUH

#include <halyard/device/copy.cuh>
#include <halyard/device/team.cuh>

namespace halyard
{

HALYARD_DEVICE uint64_t word_from(const void *value, size_t size)
{
    uint64_t word = 0;

    memcpy(&word, value, size);
    return word;
}

template <class Group>
HALYARD_DEVICE void put(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                        size_t bytes, int pe)
{
    target data;

    pe = job_pe(call, ctx, pe);
    Group::sync();
    copy_to<Group>([&] { return (data = reach(call, HALYARD_BAD_RANGE, dest, bytes, pe)).address; },
                   dest, source, bytes);
    finish_writing(data.is_pinned);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void get(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                        size_t bytes, int pe)
{
    const target data = reach(call, HALYARD_BAD_RANGE, source, bytes, job_pe(call, ctx, pe));

    Group::sync();
    copy<Group>(dest, (const void *)data.address, bytes);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void put_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                                const halyard_strides_t *strides, int pe)
{
    const target data = reach(call, HALYARD_BAD_RANGE, dest,
                              halyard_span(strides, strides->dest_step), job_pe(call, ctx, pe));

    Group::sync();
    copy_strided<Group>((void *)data.address, source, *strides);
    finish_writing(data.is_pinned);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void get_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                                const halyard_strides_t *strides, int pe)
{
    const target data = reach(call, HALYARD_BAD_RANGE, source,
                              halyard_span(strides, strides->source_step), job_pe(call, ctx, pe));

    Group::sync();
    copy_strided<Group>(dest, (const void *)data.address, *strides);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void put_element(const char *call, shmem_ctx_t ctx, void *dest, const void *value,
                                size_t size, int pe)
{
    const target word = reach(call, HALYARD_BAD_WORD, dest, size, job_pe(call, ctx, pe));

    store_relaxed(word.address, word_from(value, size), size);
    finish_writing(word.is_pinned);
}

template <class Group>
HALYARD_DEVICE void get_element(const char *call, shmem_ctx_t ctx, void *value, const void *source,
                                size_t size, int pe)
{
    const uint64_t word = load_relaxed(
        reach(call, HALYARD_BAD_WORD, source, size, job_pe(call, ctx, pe)).address, size);

    memcpy(value, &word, size);
}

/* The closing sync makes the whole group's data part of what the first thread releases. */
template <class Group>
HALYARD_DEVICE void put_signal(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                               size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op,
                               int pe)
{
    target data, word;
    const auto find_both = [&] {
        if (!halyard_is_signal_op(sig_op))
            fail(call, HALYARD_BAD_SIGNAL_OP, 0, 0, sig_op);
        word = reach(call, sig_op == SHMEM_SIGNAL_ADD ? HALYARD_BAD_ATOMIC : HALYARD_BAD_WORD,
                     sig_addr, sizeof signal, pe);
        data = bytes > 0 ? reach(call, HALYARD_BAD_RANGE, dest, bytes, pe) : target{};
        return data.address;
    };

    pe = job_pe(call, ctx, pe);
    Group::sync();
    copy_to<Group>(find_both, dest, source, bytes);
    Group::sync();
    if (Group::rank() == 0)
        release_signal(word.address, signal, sig_op, data.is_pinned | word.is_pinned);
}

template <class Group>
HALYARD_DEVICE void atomic(const char *call, shmem_ctx_t ctx, halyard_atomic_t op,
                           const void *symmetric, size_t size, const void *operand,
                           const void *compare, void *fetched, int pe)
{
    const target word = reach(call, HALYARD_BAD_ATOMIC, symmetric, size, job_pe(call, ctx, pe));
    const uint64_t old = sized_atomic(op, word.address, size, word_from(operand, size),
                                      word_from(compare, size), fetched != nullptr);

    if (fetched)
        memcpy(fetched, &old, size);
}

} // namespace halyard

#endif
