/*
 * Inline forms of shmem_TYPE_p and shmem_TYPE_g, for which the call would be most of the cost. They
 * serve mapped memory, and leave all else, errors too, to the library. shmem.h includes this. Not
 * an API.
 */
#ifndef HALYARD_INLINE_H
#define HALYARD_INLINE_H

#include <shmem.h>

/*
 * Where a range of symmetric addresses is on each PE. Programs have this layout compiled in, so a
 * library that outgrows it must keep it, with a size of 0.
 */
typedef struct {
    uintptr_t base;
    size_t size;        /* Whole pages. */
    uintptr_t to_first; /* From this PE's copy to PE 0's. */
    size_t stride;
    size_t mapped_pes;
} halyard_window_t;

#ifdef __cplusplus
extern "C" {
#endif

/* The host heap's and static data's. */
extern __attribute__((__visibility__("default"))) halyard_window_t halyard_windows[2];

/* Only GCC inlines a body that names its own symbol. TSan would miss the library's ordering. */
#if defined(__OPTIMIZE__) && __GNUC__ >= 6 && !defined(__clang__) && !defined(__CUDACC__) && \
    !defined(__INTEL_COMPILER) && !defined(__NVCOMPILER) && !defined(__SANITIZE_THREAD__) && \
    !defined(HALYARD_LIBRARY)

/* The program's own choice of warnings is not meant for this code. */
#pragma GCC system_header

#define HALYARD_INLINE_ONLY extern __inline__ __attribute__((__gnu_inline__))

HALYARD_INLINE_ONLY __attribute__((__always_inline__)) int
halyard_look_through(const halyard_window_t *window, uintptr_t *address, int pe)
{
    if (*address - window->base >= __atomic_load_n(&window->size, __ATOMIC_RELAXED) ||
        __builtin_expect((unsigned)pe >= window->mapped_pes, 0))
        return 0;
    *address += window->to_first + (unsigned)pe * window->stride;
    return 1;
}

/* Returns 0 if the library must do it, or if a profiler has put its `routine` before the `twin`. */
HALYARD_INLINE_ONLY __attribute__((__always_inline__)) int
halyard_reach(uintptr_t routine, uintptr_t twin, uintptr_t *address, size_t bytes, int pe)
{
    /* The compiler must not assume that the two differ, nor move other accesses across the call. */
    __asm__("" : "+r"(routine));
    __asm__ __volatile__("" ::: "memory");
    return __builtin_expect(routine == twin && *address % bytes == 0, 1) &&
           (halyard_look_through(&halyard_windows[0], address, pe) ||
            __builtin_expect(halyard_look_through(&halyard_windows[1], address, pe), 1));
}

/* clang-format off */
#define HALYARD_DEFINE_INLINE(name, type)                                                         \
    HALYARD_CPU void halyard_##name##_p(type *, type, int) __asm__("shmem_" #name "_p");          \
    HALYARD_CPU type halyard_##name##_g(const type *, int) __asm__("shmem_" #name "_g");          \
    HALYARD_CPU void halyard_##name##_p_twin(type *, type, int) __asm__("pshmem_" #name "_p");    \
    HALYARD_CPU type halyard_##name##_g_twin(const type *, int) __asm__("pshmem_" #name "_g");    \
    HALYARD_INLINE_ONLY void shmem_##name##_p(type *dest, type value, int pe)                     \
    {                                                                                             \
        uintptr_t halyard_at = (uintptr_t)dest;                                                   \
                                                                                                  \
        if (halyard_reach((uintptr_t)halyard_##name##_p, (uintptr_t)halyard_##name##_p_twin,      \
                          &halyard_at, sizeof(type), pe))                                         \
            *(volatile type *)halyard_at = value;                                                 \
        else                                                                                      \
            halyard_##name##_p(dest, value, pe);                                                  \
        __asm__ __volatile__("" ::: "memory");                                                    \
    }                                                                                             \
    HALYARD_INLINE_ONLY type shmem_##name##_g(const type *source, int pe)                         \
    {                                                                                             \
        uintptr_t halyard_at = (uintptr_t)source;                                                 \
        const type halyard_value =                                                                \
            halyard_reach((uintptr_t)halyard_##name##_g, (uintptr_t)halyard_##name##_g_twin,      \
                          &halyard_at, sizeof(type), pe)                                          \
                ? *(const volatile type *)halyard_at : halyard_##name##_g(source, pe);            \
                                                                                                  \
        __asm__ __volatile__("" ::: "memory");                                                    \
        return halyard_value;                                                                     \
    }
HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_INLINE)
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

#endif
