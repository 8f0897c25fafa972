/*
 * Loads, stores, atomics and fences on global memory, each with its order and scope. Only a release
 * costs more at system scope than at GPU scope, so nothing else chooses between them.
 */
#ifndef HALYARD_DEVICE_MEMORY_CUH
#define HALYARD_DEVICE_MEMORY_CUH

#include <halyard/device/state.cuh>

/* One instruction at system scope if `beyond_gpu`, or unless all PEs share one GPU. */
#define HALYARD_AT_SCOPE(beyond_gpu, before, after, ...)              \
    do {                                                              \
        if ((beyond_gpu) || halyard_state.system_scope)               \
            asm volatile(before ".sys" after:__VA_ARGS__ : "memory"); \
        else                                                          \
            asm volatile(before ".gpu" after:__VA_ARGS__ : "memory"); \
    } while (0)

/* With such a fence a wait can acquire once, at its end, and not at each look. */
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define HALYARD_LOOK ".relaxed.sys.global"
#define HALYARD_ACQUIRE "fence.acquire.sys;"
#else
#define HALYARD_LOOK ".acquire.sys.global"
#define HALYARD_ACQUIRE ""
#endif

namespace halyard
{

HALYARD_DEVICE void memory_fence(bool beyond_gpu = false)
{
    HALYARD_AT_SCOPE(beyond_gpu, "fence.acq_rel", ";", :);
}

/* Also keeps later loads behind earlier stores, as a quiet must. */
HALYARD_DEVICE void completion_fence()
{
    HALYARD_AT_SCOPE(false, "fence.sc", ";", :);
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

HALYARD_DEVICE uint64_t load_relaxed(uint64_t address, size_t size)
{
    uint64_t value;

    HALYARD_BY_SIZE("ld.relaxed.sys.global", " %0, [%1];", "=l"(value) : "l"(address))
    return value;
}

/* Looks, and a call of acquire_looks after them, are as good as loads that acquire. */
HALYARD_DEVICE uint64_t look(uint64_t address, size_t size)
{
    uint64_t value;

    HALYARD_BY_SIZE("ld" HALYARD_LOOK, " %0, [%1];", "=l"(value) : "l"(address))
    return value;
}

HALYARD_DEVICE void acquire_looks()
{
    asm volatile(HALYARD_ACQUIRE ::: "memory");
}

/* An atomic that fetches is a look. */
#define HALYARD_UPDATE(name, type, R)                                                              \
    if (fetching)                                                                                  \
        asm volatile("atom" HALYARD_LOOK "." name "." type " %0, [%1], %2;"                        \
                     : "=" R(old) : "l"(address), R(operand) : "memory");                          \
    else                                                                                           \
        asm volatile("red.relaxed.sys.global." name "." type " [%0], %1;"                          \
                     :: "l"(address), R(operand) : "memory");                                      \
    break

#define HALYARD_DEFINE_WORD_ATOMIC(word, bits, R)                                                  \
    HALYARD_DEVICE word word_atomic(halyard_atomic_t op, uint64_t address, word operand,           \
                                    word compare, bool fetching)                                   \
    {                                                                                              \
        word old = 0;                                                                              \
        switch (op) {                                                                              \
        case HALYARD_ATOMIC_FETCH:                                                                 \
            asm volatile("ld" HALYARD_LOOK ".b" bits " %0, [%1];"                                  \
                         : "=" R(old) : "l"(address) : "memory");                                  \
            break;                                                                                 \
        case HALYARD_ATOMIC_SET:                                                                   \
            if (fetching)                                                                          \
                asm volatile("atom" HALYARD_LOOK ".exch.b" bits " %0, [%1], %2;"                   \
                             : "=" R(old) : "l"(address), R(operand) : "memory");                  \
            else                                                                                   \
                store_relaxed(address, operand, sizeof operand);                                   \
            break;                                                                                 \
        case HALYARD_ATOMIC_COMPARE_SWAP:                                                          \
            asm volatile("atom" HALYARD_LOOK ".cas.b" bits " %0, [%1], %2, %3;"                    \
                         : "=" R(old) : "l"(address), R(compare), R(operand) : "memory");          \
            break;                                                                                 \
        case HALYARD_ATOMIC_ADD: HALYARD_UPDATE("add", "u" bits, R);                               \
        case HALYARD_ATOMIC_ADD_FLOATING: HALYARD_UPDATE("add", "f" bits, R);                      \
        case HALYARD_ATOMIC_AND: HALYARD_UPDATE("and", "b" bits, R);                               \
        case HALYARD_ATOMIC_OR: HALYARD_UPDATE("or", "b" bits, R);                                 \
        case HALYARD_ATOMIC_XOR: HALYARD_UPDATE("xor", "b" bits, R);                               \
        }                                                                                          \
        return old;                                                                                \
    }
HALYARD_DEFINE_WORD_ATOMIC(uint32_t, "32", "r")
HALYARD_DEFINE_WORD_ATOMIC(uint64_t, "64", "l")

/* On a word of 4 or 8 bytes, whose bits travel in the low part of a uint64_t. */
HALYARD_DEVICE uint64_t sized_atomic(halyard_atomic_t op, uint64_t address, size_t size,
                                     uint64_t operand, uint64_t compare, bool fetching)
{
    if (size == sizeof(uint32_t))
        return word_atomic(op, address, (uint32_t)operand, (uint32_t)compare, fetching);
    return word_atomic(op, address, operand, compare, fetching);
}

/* Sets or adds to a signal, after everything that the thread has written or synchronized with. */
HALYARD_DEVICE void release_signal(uint64_t address, uint64_t value, int sig_op, bool beyond_gpu)
{
    if (sig_op == SHMEM_SIGNAL_SET)
        HALYARD_AT_SCOPE(beyond_gpu, "st.release", ".global.b64 [%0], %1;",
                         : "l"(address), "l"(value));
    else
        HALYARD_AT_SCOPE(beyond_gpu, "red.release", ".global.add.u64 [%0], %1;",
                         : "l"(address), "l"(value));
}

/* clang-format on */

} // namespace halyard

#endif
