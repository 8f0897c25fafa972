/* The untyped cores for puts, gets and atomics in kernels. */
#ifndef HALYARD_DEVICE_ACCESS_CUH
#define HALYARD_DEVICE_ACCESS_CUH

#include <halyard/device/copy.cuh>
#include <halyard/device/team.cuh>

namespace halyard
{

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

HALYARD_COLD void put_element_slowly(const char *call, uint64_t address, uint64_t value,
                                     size_t size, int pe)
{
    store_relaxed(reach_slowly(call, HALYARD_BAD_WORD, address, size, pe), value, size);
    finish_writing(is_pinned(address));
}

/* A loop of these is bound by its instructions, so the quick path shares none with the slow one. */
template <class Group>
HALYARD_DEVICE void put_element(const char *call, shmem_ctx_t ctx, void *dest, const void *value,
                                size_t size, int pe)
{
    pe = job_pe(call, ctx, pe);

    const uint64_t address = (uint64_t)dest, on_gpu = on_gpu_of(pe, address);
    if (HALYARD_UNLIKELY(!is_known(HALYARD_BAD_WORD, address, size, is_mapped(pe))))
        put_element_slowly(call, address, halyard_word_from(value, size), size, pe);
    else
        store_relaxed(on_gpu, halyard_word_from(value, size), size);
}

template <class Group>
HALYARD_DEVICE void get_element(const char *call, shmem_ctx_t ctx, void *value, const void *source,
                                size_t size, int pe)
{
    const uint64_t word = load_relaxed(
        reach(call, HALYARD_BAD_WORD, source, size, job_pe(call, ctx, pe)).address, size);

    memcpy(value, &word, size);
}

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
    release_signal<Group>(word.address, signal, sig_op, data.is_pinned | word.is_pinned);
}

HALYARD_COLD uint64_t atomic_slowly(const char *call, halyard_atomic_t op, uint64_t address,
                                    size_t size, uint64_t operand, uint64_t compare, int pe)
{
    return sized_atomic(op, reach_slowly(call, HALYARD_BAD_ATOMIC, address, size, pe), size,
                        operand, compare, true);
}

/* Apart from the slow path, the atomic need not wait for a branch. */
template <class Group>
HALYARD_DEVICE void atomic(const char *call, shmem_ctx_t ctx, halyard_atomic_t op,
                           const void *symmetric, size_t size, const void *operand,
                           const void *compare, void *fetched, int pe)
{
    pe = job_pe(call, ctx, pe);

    const uint64_t address = (uint64_t)symmetric, on_gpu = on_gpu_of(pe, address);
    const uint64_t value = halyard_word_from(operand, size),
                   condition = halyard_word_from(compare, size);
    const uint64_t old =
        HALYARD_UNLIKELY(!is_known(HALYARD_BAD_ATOMIC, address, size, takes_atomics(pe)))
            ? atomic_slowly(call, op, address, size, value, condition, pe)
            : sized_atomic(op, on_gpu, size, value, condition, fetched != nullptr);

    /* A program may wait by polling with this. */
    if (fetched) {
        acquire_looks();
        memcpy(fetched, &old, size);
    }
}

} // namespace halyard

#endif
