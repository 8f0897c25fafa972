/*
 * Reductions round to the nearest and keep denormals, as a GPU does, whatever the thread's mode. A
 * program built with -ffast-math flushes them, and one member computes results for the others.
 */
#ifndef HY_COLL_FP_MODE_H
#define HY_COLL_FP_MODE_H

#include "util/base.h"

/* The thread's bits that were cleared, and so are 0 in the usual mode. */
typedef uint64_t hy_fp_mode_t;

/* The clobbers keep the loads and stores of the arithmetic between the two changes of mode. */
#if defined(__x86_64__)

/* MXCSR has flush-to-zero, the rounding and denormals-are-zero. The x87 has a rounding of its own.
 */
enum { HY_FP_MODE_BITS = 0xe040, HY_FP_SSE_ROUNDING = 0x6000, HY_FP_X87_ROUNDING_SHIFT = 3 };

HY_INLINE uint64_t hy_fp_control(void)
{
    uint32_t control;

    __asm__ volatile("stmxcsr %0" : "=m"(control)::"memory");
    return control;
}

/* fesetround sets both roundings alike. */
HY_INLINE void hy_fp_set_control(uint64_t control)
{
    const uint32_t sse = (uint32_t)control;
    uint16_t x87;

    __asm__ volatile("fnstcw %0" : "=m"(x87));
    x87 = (uint16_t)((x87 & ~(HY_FP_SSE_ROUNDING >> HY_FP_X87_ROUNDING_SHIFT)) |
                     (sse & HY_FP_SSE_ROUNDING) >> HY_FP_X87_ROUNDING_SHIFT);
    __asm__ volatile("ldmxcsr %0; fldcw %1" ::"m"(sse), "m"(x87) : "memory");
}

#elif defined(__aarch64__)

/* FPCR has flush-to-zero and the rounding. */
enum { HY_FP_MODE_BITS = 0x1c00000 };

HY_INLINE uint64_t hy_fp_control(void)
{
    uint64_t control;

    __asm__ volatile("mrs %0, fpcr" : "=r"(control)::"memory");
    return control;
}

HY_INLINE void hy_fp_set_control(uint64_t control)
{
    __asm__ volatile("msr fpcr, %0" ::"r"(control) : "memory");
}

#else

/* Other processors keep the thread's mode. */
enum { HY_FP_MODE_BITS = 0 };
#define hy_fp_control() UINT64_C(0)
#define hy_fp_set_control(control) ((void)(control))

#endif

HY_INLINE bool hy_fp_mode_is_usual(void)
{
    return (hy_fp_control() & HY_FP_MODE_BITS) == 0;
}

/* Nothing may wait between these two, because a fiber would leave the mode to its poller. */
HY_INLINE hy_fp_mode_t hy_fp_mode_enter(void)
{
    const uint64_t control = hy_fp_control();

    if (HY_UNLIKELY(control & HY_FP_MODE_BITS))
        hy_fp_set_control(control & ~(uint64_t)HY_FP_MODE_BITS);
    return control & HY_FP_MODE_BITS;
}

HY_INLINE void hy_fp_mode_leave(hy_fp_mode_t mode)
{
    if (HY_UNLIKELY(mode))
        hy_fp_set_control(hy_fp_control() | mode);
}

#endif
