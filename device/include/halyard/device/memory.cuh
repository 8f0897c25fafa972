/*
 * Loads, stores, atomics and fences on global memory, each with its order and scope. Only a release
 * costs more at system scope than at GPU scope, so nothing else chooses between them.
 */
#ifndef HALYARD_DEVICE_MEMORY_CUH
#define HALYARD_DEVICE_MEMORY_CUH

#include <halyard/device/state.cuh>

/* With an acquire fence a wait can acquire once, at its end, and not at each poll. */
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define HALYARD_POLL ".relaxed.sys.global"
#define HALYARD_ACQUIRE "fence.acquire.sys;"
#else
#define HALYARD_POLL ".acquire.sys.global"
#define HALYARD_ACQUIRE ""
#endif

namespace halyard
{

/* GPU scope is enough if all PEs share one GPU, unless the caller says otherwise. */
HALYARD_DEVICE void memory_fence(bool beyond_gpu = false)
{
    if (beyond_gpu || halyard_state.system_scope)
        asm volatile("fence.acq_rel.sys;" ::: "memory");
    else
        asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

/* Also keeps later loads behind earlier stores, as a quiet must. */
HALYARD_DEVICE void completion_fence()
{
    if (halyard_state.system_scope)
        asm volatile("fence.sc.sys;" ::: "memory");
    else
        asm volatile("fence.sc.gpu;" ::: "memory");
}

/* Only keeps the compiler from moving accesses across it. */
HALYARD_DEVICE void compiler_fence()
{
    asm volatile("" ::: "memory");
}

/* clang-format off */

/* One element of 1, 2, 4 or 8 bytes, which is never held in a register or in L1. */
#define HALYARD_BY_SIZE(before, after, ...)                                                        \
    switch (size) {                                                                                \
    case 1: asm volatile(before ".u8" after : __VA_ARGS__ : "memory"); break;                      \
    case 2: asm volatile(before ".u16" after : __VA_ARGS__ : "memory"); break;                     \
    case 4: asm volatile(before ".u32" after : __VA_ARGS__ : "memory"); break;                     \
    default: asm volatile(before ".u64" after : __VA_ARGS__ : "memory");                           \
    }

HALYARD_DEVICE void store_relaxed(uint64_t address, uint64_t value, size_t size)
{
    HALYARD_BY_SIZE("st.relaxed.sys.global", " [%0], %1;", : "l"(address), "l"(value))
}

/* The release is at system scope, so that a CPU can acquire it. */
HALYARD_DEVICE void store_released(uint64_t address, uint64_t value)
{
    asm volatile("st.release.sys.global.u64 [%0], %1;" :: "l"(address), "l"(value) : "memory");
}

HALYARD_DEVICE uint64_t load_relaxed(uint64_t address, size_t size)
{
    uint64_t value;

    HALYARD_BY_SIZE("ld.relaxed.sys.global", " %0, [%1];", "=l"(value) : "l"(address))
    return value;
}

/* One or more of these loads, followed by acquire_polled, order like loads that acquire. */
HALYARD_DEVICE uint64_t poll_load(uint64_t address, size_t size)
{
    uint64_t value;

    HALYARD_BY_SIZE("ld" HALYARD_POLL, " %0, [%1];", "=l"(value) : "l"(address))
    return value;
}

HALYARD_DEVICE void acquire_polled()
{
    asm volatile(HALYARD_ACQUIRE ::: "memory");
}

/* PTX has an instruction for each operation and size. One that fetches orders like poll_load. */
#define HALYARD_DEFINE_FETCH(word, R, name, operation)                                             \
    HALYARD_DEVICE word fetch_##name(uint64_t address, word operand)                               \
    {                                                                                              \
        word old;                                                                                  \
        asm volatile("atom" HALYARD_POLL operation " %0, [%1], %2;"                                \
                     : "=" R(old) : "l"(address), R(operand) : "memory");                          \
        return old;                                                                                \
    }
#define HALYARD_DEFINE_UPDATES(word, R, name, operation)                                           \
    HALYARD_DEFINE_FETCH(word, R, name, operation)                                                 \
    HALYARD_DEVICE word update_##name(uint64_t address, word operand)                              \
    {                                                                                              \
        asm volatile("red.relaxed.sys.global" operation " [%0], %1;"                               \
                     :: "l"(address), R(operand) : "memory");                                      \
        return 0;                                                                                  \
    }
#define HALYARD_DEFINE_INSTRUCTIONS(word, bits, R)                                                 \
    HALYARD_DEFINE_FETCH(word, R, set, ".exch.b" bits)                                             \
    HALYARD_DEFINE_UPDATES(word, R, add, ".add.u" bits)                                            \
    HALYARD_DEFINE_UPDATES(word, R, add_real, ".add.f" bits)                                       \
    HALYARD_DEFINE_UPDATES(word, R, bit_and, ".and.b" bits)                                        \
    HALYARD_DEFINE_UPDATES(word, R, bit_or, ".or.b" bits)                                          \
    HALYARD_DEFINE_UPDATES(word, R, bit_xor, ".xor.b" bits)                                        \
    HALYARD_DEVICE word compare_swap(uint64_t address, word compare, word operand)                 \
    {                                                                                              \
        word old;                                                                                  \
        asm volatile("atom" HALYARD_POLL ".cas.b" bits " %0, [%1], %2, %3;"                        \
                     : "=" R(old) : "l"(address), R(compare), R(operand) : "memory");              \
        return old;                                                                                \
    }
HALYARD_DEFINE_INSTRUCTIONS(uint32_t, "32", "r")
HALYARD_DEFINE_INSTRUCTIONS(uint64_t, "64", "l")

template <class Word>
HALYARD_DEVICE Word word_atomic(halyard_atomic_t op, uint64_t address, Word operand, Word compare,
                                bool fetching)
{
    switch (op) {
    case HALYARD_ATOMIC_FETCH:
        return (Word)poll_load(address, sizeof operand);
    case HALYARD_ATOMIC_SET:
        if (fetching)
            return fetch_set(address, operand);
        store_relaxed(address, operand, sizeof operand);
        return 0;
    case HALYARD_ATOMIC_COMPARE_SWAP:
        return compare_swap(address, compare, operand);
    case HALYARD_ATOMIC_ADD:
        return fetching ? fetch_add(address, operand) : update_add(address, operand);
    case HALYARD_ATOMIC_ADD_FLOATING:
        return fetching ? fetch_add_real(address, operand) : update_add_real(address, operand);
    case HALYARD_ATOMIC_AND:
        return fetching ? fetch_bit_and(address, operand) : update_bit_and(address, operand);
    case HALYARD_ATOMIC_OR:
        return fetching ? fetch_bit_or(address, operand) : update_bit_or(address, operand);
    default:
        return fetching ? fetch_bit_xor(address, operand) : update_bit_xor(address, operand);
    }
}

/* On a word of 4 or 8 bytes, whose bits travel in the low part of a uint64_t. */
HALYARD_DEVICE uint64_t sized_atomic(halyard_atomic_t op, uint64_t address, size_t size,
                                     uint64_t operand, uint64_t compare, bool fetching)
{
    if (size == sizeof(uint32_t))
        return word_atomic(op, address, (uint32_t)operand, (uint32_t)compare, fetching);
    return word_atomic(op, address, operand, compare, fetching);
}

/* Predicates cost less than a branch, and the GPU-scope release must not wait for the other. */
#define HALYARD_RELEASE(instruction, operation)                                                    \
    asm volatile("{ .reg .pred gpu, sys; setp.eq.u32 gpu, %2, 1; setp.eq.u32 sys, %2, 2;"          \
                 "@gpu " instruction ".release.gpu.global" operation " [%0], %1;"                  \
                 "@sys " instruction ".release.sys.global" operation " [%0], %1; }"                \
                 :: "l"(address), "l"(value), "r"(scope) : "memory")

/* The group synchronizes, and its first thread sets or adds to a signal after all that it wrote. */
template <class Group>
HALYARD_DEVICE void release_signal(uint64_t address, uint64_t value, int sig_op, bool beyond_gpu)
{
    const unsigned is_system = beyond_gpu | halyard_state.system_scope;
    const unsigned scope = Group::rank() != 0 ? 0 : is_system ? 2 : 1;

    Group::sync();
    if (sig_op == SHMEM_SIGNAL_SET)
        HALYARD_RELEASE("st", ".b64");
    else
        HALYARD_RELEASE("red", ".add.u64");
}

/* clang-format on */

} // namespace halyard

#endif
