/* Compiler attributes and arithmetic that every layer uses. */
#ifndef HY_UTIL_BASE_H
#define HY_UTIL_BASE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HY_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HY_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define HY_SOMETIMES(condition) __builtin_expect_with_probability(!!(condition), 1, 0.3)
#define HY_INLINE static inline __attribute__((always_inline))
#define HY_COLD __attribute__((cold, noinline))
#define HY_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

/* Put this on a global's declaration, so that fast paths reach the global without the GOT. */
#define HY_HIDDEN __attribute__((visibility("hidden")))

/* The other TLS models reach a variable through a call, which may allocate. */
#define HY_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define HY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HY_KIB ((size_t)1 << 10)
#define HY_MIB ((size_t)1 << 20)
#define HY_GIB ((size_t)1 << 30)
#define HY_MILLISECOND UINT64_C(1000000) /* Times are in nanoseconds. */
#define HY_SECOND UINT64_C(1000000000)
#define HY_CACHE_LINE 64
#define HY_CACHE_PAIR 128 /* Many processors fetch lines in pairs. */

/* Compilers for x86 emit this instruction only on request, though all processors accept it. */
static inline void hy_prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__ volatile("prefetchw (%0)" ::"r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Words that are shared with kernels are declared in headers that have no _Atomic. */
static inline _Atomic uint32_t *hy_shared32(uint32_t *word)
{
    return (_Atomic uint32_t *)word;
}

static inline _Atomic uint64_t *hy_shared64(uint64_t *word)
{
    return (_Atomic uint64_t *)word;
}

static inline size_t hy_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t hy_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t hy_saturating_add(size_t a, size_t b)
{
    return __builtin_add_overflow(a, b, &a) ? SIZE_MAX : a;
}

static inline size_t hy_saturating_subtract(size_t a, size_t b)
{
    return a > b ? a - b : 0;
}

static inline size_t hy_saturating_multiply(size_t a, size_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a;
}

static inline size_t hy_round_down(size_t value, size_t power_of_two)
{
    return value & ~(power_of_two - 1);
}

static inline size_t hy_round_up(size_t value, size_t power_of_two)
{
    return hy_round_down(value + power_of_two - 1, power_of_two);
}

static inline size_t hy_divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor > 0);
}

/* Returns a hash of 1 to 63 `bits`. The factor is 2^64 over the golden ratio. */
static inline size_t hy_hash(uint64_t key, unsigned bits)
{
    return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

/* Every bit of the result depends on every bit of both arguments. The steps are SplitMix64's. */
static inline uint64_t hy_mix(uint64_t so_far, uint64_t more)
{
    uint64_t bits = so_far * 0x9e3779b97f4a7c15U + more + 1;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline uint64_t hy_hash_text(const char *text)
{
    uint64_t number = 0;

    for (; *text; text++)
        number = hy_mix(number, (unsigned char)*text);
    return number;
}

/* Rounds down. `value` must not be 0. */
static inline unsigned hy_log2(size_t value)
{
    return 63 - (unsigned)__builtin_clzll(value);
}

#endif
