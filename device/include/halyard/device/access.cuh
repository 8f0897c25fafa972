/* The untyped cores for puts, gets and atomics in kernels. */
#ifndef HALYARD_DEVICE_ACCESS_CUH
#define HALYARD_DEVICE_ACCESS_CUH

#include <halyard/device/proxy.cuh>
#include <halyard/device/team.cuh>

namespace halyard
{

template <class Group>
HALYARD_DEVICE void put(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                        size_t bytes, int pe, bool is_nonblocking = false)
{
    target data;

    pe = job_pe(call, ctx, pe);
    Group::sync();
    copy_to<Group>(
        [&] { return (data = resolve(call, HALYARD_BAD_RANGE, dest, bytes, pe)).address; }, dest,
        source, bytes);
    if (HALYARD_UNLIKELY(data.by_proxy))
        move_by_proxy<Group>(transfer_of(HALYARD_DESCRIPTOR_PUT, ctx, is_nonblocking, dest, source,
                                         halyard_contiguous(bytes), pe));
    fence_pinned_writes(data.is_pinned);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void get(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                        size_t bytes, int pe, bool is_nonblocking = false)
{
    pe = job_pe(call, ctx, pe);

    const target data = resolve(call, HALYARD_BAD_RANGE, source, bytes, pe, false);
    Group::sync();
    if (HALYARD_UNLIKELY(data.by_proxy))
        move_by_proxy<Group>(transfer_of(HALYARD_DESCRIPTOR_GET, ctx, is_nonblocking, source, dest,
                                         halyard_contiguous(bytes), pe));
    else
        copy<Group>(dest, (const void *)data.address, bytes);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void put_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                                const halyard_strides_t *strides, int pe)
{
    pe = job_pe(call, ctx, pe);

    const target data =
        resolve(call, HALYARD_BAD_RANGE, dest, halyard_span(strides, strides->dest_step), pe);
    Group::sync();
    if (HALYARD_UNLIKELY(data.by_proxy))
        move_by_proxy<Group>(
            transfer_of(HALYARD_DESCRIPTOR_PUT, ctx, false, dest, source, *strides, pe));
    else
        copy_strided<Group>((void *)data.address, source, *strides);
    fence_pinned_writes(data.is_pinned);
    Group::sync();
}

template <class Group>
HALYARD_DEVICE void get_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                                const halyard_strides_t *strides, int pe)
{
    pe = job_pe(call, ctx, pe);

    const target data = resolve(call, HALYARD_BAD_RANGE, source,
                                halyard_span(strides, strides->source_step), pe, false);
    Group::sync();
    if (HALYARD_UNLIKELY(data.by_proxy))
        move_by_proxy<Group>(
            transfer_of(HALYARD_DESCRIPTOR_GET, ctx, false, source, dest, *strides, pe));
    else
        copy_strided<Group>(dest, (const void *)data.address, *strides);
    Group::sync();
}

HALYARD_COLD void put_element_slow(const char *call, shmem_ctx_t ctx, uint64_t address,
                                   uint64_t value, size_t size, int pe)
{
    const uint64_t resolved = resolve_slow(call, HALYARD_BAD_WORD, address, size, pe, true);

    if (resolved == BY_PROXY) {
        word_by_proxy(word_operation_of(HALYARD_DESCRIPTOR_PUT_WORD, HALYARD_ATOMIC_SET, size, ctx),
                      pe, address, value);
        return;
    }
    store_relaxed(resolved, value, size);
    fence_pinned_writes(is_pinned(address));
}

/* A loop of these is bound by its instructions, so the fast path shares none with the slow one. */
template <class Group, decltype(put_element_slow) slow_path = put_element_slow>
HALYARD_DEVICE void put_element(const char *call, shmem_ctx_t ctx, void *dest, const void *value,
                                size_t size, int pe)
{
    pe = job_pe(call, ctx, pe);

    const uint64_t address = (uint64_t)dest, on_gpu = peer_gpu_address(pe, address);
    if (HALYARD_UNLIKELY(!passes_fast_check(HALYARD_BAD_WORD, address, size, is_mapped(pe))))
        slow_path(call, ctx, address, halyard_word_from(value, size), size, pe);
    else
        store_relaxed(on_gpu, halyard_word_from(value, size), size);
}

HALYARD_COLD uint64_t get_element_slow(const char *call, shmem_ctx_t ctx, uint64_t address,
                                       size_t size, int pe)
{
    const uint64_t resolved = resolve_slow(call, HALYARD_BAD_WORD, address, size, pe, false);

    return resolved == BY_PROXY ? read_by_proxy(address, size, pe, ctx)
                                : load_relaxed(resolved, size);
}

template <class Group, decltype(get_element_slow) slow_path = get_element_slow>
HALYARD_DEVICE void get_element(const char *call, shmem_ctx_t ctx, void *value, const void *source,
                                size_t size, int pe)
{
    pe = job_pe(call, ctx, pe);

    const uint64_t address = (uint64_t)source, on_gpu = peer_gpu_address(pe, address);
    const uint64_t word =
        HALYARD_UNLIKELY(!passes_fast_check(HALYARD_BAD_WORD, address, size, is_mapped(pe)))
            ? slow_path(call, ctx, address, size, pe)
            : load_relaxed(on_gpu, size);

    memcpy(value, &word, size);
}

/*
 * Synchronizes the group, and returns whether it has also done the whole call. It does a short put
 * to a mapped GPU heap, with no branch between the data and the signal. `pe` is the job's number.
 */
template <class Group>
HALYARD_DEVICE bool try_short_put_signal(void *dest, const void *source, size_t bytes,
                                         uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)
{
    Group::sync();
    compiler_fence();
    if (HALYARD_UNLIKELY(!short_copy<Group>::suits(dest, source, bytes)))
        return false;

    const short_copy<Group> words(source, bytes);

    /* Else the compiler would work out the peer's addresses before it starts the loads. */
    asm volatile("" : "+r"(pe));

    const bool has_p2p = sig_op == SHMEM_SIGNAL_ADD ? takes_atomics(pe) : is_mapped(pe);
    if (HALYARD_UNLIKELY(
            !(halyard_is_signal_op(sig_op) &
              passes_fast_check(HALYARD_BAD_WORD, (uint64_t)sig_addr, sizeof signal, has_p2p) &
              (bytes == 0 || passes_fast_check(HALYARD_BAD_RANGE, (uint64_t)dest, bytes, true)))))
        return false;
    words.store(peer_gpu_address(pe, (uint64_t)dest));
    compiler_fence();
    release_signal<Group>(peer_gpu_address(pe, (uint64_t)sig_addr), signal, sig_op, false);
    return true;
}

/* This follows try_short_put_signal. */
template <class Group>
HALYARD_DEVICE void put_any_signal(const char *call, shmem_ctx_t ctx, void *dest,
                                   const void *source, size_t bytes, uint64_t *sig_addr,
                                   uint64_t signal, int sig_op, int pe, bool is_nonblocking)
{
    /* Else a caller's loop would keep the results of these checks in registers. */
    asm volatile("" : "+r"(pe));
    if (!halyard_is_signal_op(sig_op))
        fail(call, HALYARD_BAD_SIGNAL_OP, 0, 0, sig_op);

    target word = resolve(call, sig_op == SHMEM_SIGNAL_ADD ? HALYARD_BAD_ATOMIC : HALYARD_BAD_WORD,
                          sig_addr, sizeof signal, pe);
    const target data = bytes > 0 ? resolve(call, HALYARD_BAD_RANGE, dest, bytes, pe) : target{};
    if (data.address != 0)
        copy_runs<Group>((char *)data.address, static_cast<const char *>(source), bytes);
    compiler_fence();
    if (HALYARD_UNLIKELY(data.by_proxy | word.by_proxy)) {
        /* If the proxy has only the data, that is complete when this call returns. */
        const bool proxy_signals = word.by_proxy || halyard_state.has_limited_p2p;
        halyard_transfer_t transfer =
            transfer_of(HALYARD_DESCRIPTOR_PUT, ctx, is_nonblocking, dest, source,
                        halyard_contiguous(data.by_proxy ? bytes : 0), pe);

        transfer.atomic = (uint8_t)halyard_signal_atomic(sig_op);
        transfer.signal = proxy_signals ? (uint64_t)sig_addr : 0;
        transfer.value = signal;
        Group::sync();
        move_by_proxy<Group>(transfer);
        Group::sync();
        if (proxy_signals)
            return;
        word.is_pinned = true;
    }
    release_signal<Group>(word.address, signal, sig_op, data.is_pinned | word.is_pinned);
}

template <class Group>
HALYARD_DEVICE void put_signal(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                               size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op,
                               int pe, bool is_nonblocking = false)
{
    pe = job_pe(call, ctx, pe);
    if (!try_short_put_signal<Group>(dest, source, bytes, sig_addr, signal, sig_op, pe))
        put_any_signal<Group>(call, ctx, dest, source, bytes, sig_addr, signal, sig_op, pe,
                              is_nonblocking);
}

HALYARD_COLD uint64_t atomic_slow(const char *call, word_argument operation, uint64_t address,
                                  uint64_t operand, uint64_t compare, int pe)
{
    const auto op = (halyard_atomic_t)operation.atomic;
    const uint64_t resolved = resolve_slow(call, HALYARD_BAD_ATOMIC, address, operation.size, pe,
                                           op != HALYARD_ATOMIC_FETCH);

    if (resolved == BY_PROXY)
        return word_by_proxy(operation, pe, address, operand, compare);
    return sized_atomic(op, resolved, operation.size, operand, compare, true);
}

/* The slow path is a separate function, so that the atomic need not wait for a branch. */
template <class Group>
HALYARD_DEVICE void atomic(const char *call, shmem_ctx_t ctx, halyard_atomic_t op,
                           const void *symmetric, size_t size, const void *operand,
                           const void *compare, void *fetched, int pe, bool is_nonblocking = false)
{
    pe = job_pe(call, ctx, pe);

    const uint64_t address = (uint64_t)symmetric, on_gpu = peer_gpu_address(pe, address);
    const uint64_t value = halyard_word_from(operand, size),
                   condition = halyard_word_from(compare, size);
    const word_operation operation = word_operation_of(
        fetched ? HALYARD_DESCRIPTOR_FETCH : HALYARD_DESCRIPTOR_UPDATE, op, size, ctx);
    const bool is_slow =
        HALYARD_UNLIKELY(!passes_fast_check(HALYARD_BAD_ATOMIC, address, size, takes_atomics(pe)));

    if (is_nonblocking && is_slow && proxy_reaches(fetched) &&
        resolve_slow(call, HALYARD_BAD_ATOMIC, address, size, pe, op != HALYARD_ATOMIC_FETCH) ==
            BY_PROXY) {
        word_by_proxy(operation, pe, address, value, condition, (uint64_t)fetched);
        return;
    }

    const uint64_t old = is_slow
                             ? atomic_slow(call, operation, address, value, condition, pe)
                             : sized_atomic(op, on_gpu, size, value, condition, fetched != nullptr);

    /* A program may wait by polling with a fetching atomic, so the fetch acquires. */
    if (fetched) {
        acquire_polled();
        memcpy(fetched, &old, size);
    }
}

/* For the library's own algorithms: a fetching atomic on a word of this type. */
template <class Word>
HALYARD_DEVICE Word atomic_word(const char *call, halyard_atomic_t op, const Word *symmetric,
                                Word operand, Word compare, int pe)
{
    Word old;

    atomic<thread>(call, SHMEM_CTX_DEFAULT, op, symmetric, sizeof old, &operand, &compare, &old,
                   pe);
    return old;
}

/* The _nbi forms differ only through the proxy. On mapped memory, other threads hide the latency.
 */
#define HALYARD_ALSO_NONBLOCKING(core)                     \
    template <class Group, class... Arguments>             \
    HALYARD_DEVICE void core##_nbi(Arguments... arguments) \
    {                                                      \
        core<Group>(arguments..., true);                   \
    }
HALYARD_ALSO_NONBLOCKING(put)
HALYARD_ALSO_NONBLOCKING(get)
HALYARD_ALSO_NONBLOCKING(put_signal)
HALYARD_ALSO_NONBLOCKING(atomic)

} // namespace halyard

#endif
