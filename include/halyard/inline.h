/*
 * Inline forms of shmem_TYPE_p, shmem_TYPE_g, shmem_putmem and shmem_getmem, where the call would
 * be most of the cost of a few bytes. They serve mapped memory, and leave all else, errors too, to
 * the library. shmem.h includes this. Not an API.
 */
#ifndef HALYARD_INLINE_H
#define HALYARD_INLINE_H

#include <shmem.h>

/*
 * A region descriptor says where a range of symmetric addresses is on each PE. Programs have this
 * layout compiled in, so a library that outgrows it must keep it, with a size of 0.
 */
typedef struct {
    uintptr_t base;
    size_t size;        /* Whole pages. */
    size_t copy_size;   /* The same, but 0 while a copy's local operand could be GPU memory. */
    uintptr_t to_first; /* From this PE's copy to where PE 0's would be. */
    size_t stride;
    unsigned first_pe, mapped_pes;
    size_t mapped_from_0; /* `mapped_pes` if `first_pe` is 0, which spares most jobs a step. */
} halyard_region_descriptor_t;

#ifdef __cplusplus
extern "C" {
#endif

/* The descriptors of the host heap and of static data. */
extern __attribute__((__visibility__("default"))) halyard_region_descriptor_t halyard_regions[2];

/* The library's copy, for more than 64 bytes. */
extern __attribute__((__visibility__("default"))) void (*halyard_copy_long)(char *, const char *,
                                                                            size_t);

/* Only GCC inlines a body that names its own symbol. TSan would miss the library's ordering. */
#if defined(__OPTIMIZE__) && __GNUC__ >= 6 && !defined(__clang__) && !defined(__INTEL_COMPILER) && \
    !defined(__NVCOMPILER) && !defined(__SANITIZE_THREAD__) && !defined(HALYARD_LIBRARY)

/* The program's own choice of warnings is not meant for this code. */
#pragma GCC system_header

#define HALYARD_INLINE_ONLY extern __inline__ __attribute__((__gnu_inline__))
#define HALYARD_INLINE_PART HALYARD_INLINE_ONLY __attribute__((__always_inline__))

/* As a call would, this keeps the compiler from moving other accesses across. */
#define HALYARD_COMPILER_FENCE() __asm__ __volatile__("" ::: "memory")

/* A get is complete when it returns, so no later access may overtake its loads. */
#ifdef __x86_64__
#define HALYARD_END_GET HALYARD_COMPILER_FENCE
#else
#define HALYARD_END_GET() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#endif

/* `beyond` is the number of bytes after the first that could lie outside the region. */
HALYARD_INLINE_PART int halyard_try_region(const halyard_region_descriptor_t *region,
                                           uintptr_t *address, int is_copy, size_t beyond, int pe)
{
    const size_t offset = *address - region->base;
    const size_t bytes =
        __atomic_load_n(is_copy ? &region->copy_size : &region->size, __ATOMIC_RELAXED);

    if (offset >= bytes || __builtin_expect(beyond >= bytes - offset, 0) ||
        (__builtin_expect((unsigned)pe >= region->mapped_from_0, 0) &&
         (unsigned)pe - region->first_pe >= region->mapped_pes))
        return 0;
    *address += region->to_first + (unsigned)pe * region->stride;
    return 1;
}

/*
 * Translates `*address` to that of `pe`. Returns 0 if the library must do the operation, or if a
 * profiler has interposed `routine`, whose address then differs from that of its profiling name.
 */
HALYARD_INLINE_PART int halyard_resolve(uintptr_t routine, uintptr_t pshmem_routine,
                                        uintptr_t *address, int is_copy, size_t beyond, int pe)
{
    __asm__("" : "+r"(routine)); /* The compiler must not assume that the two differ. */
    HALYARD_COMPILER_FENCE();
    return __builtin_expect(routine == pshmem_routine, 1) &&
           (halyard_try_region(&halyard_regions[0], address, is_copy, beyond, pe) ||
            __builtin_expect(halyard_try_region(&halyard_regions[1], address, is_copy, beyond, pe),
                             1));
}

#ifdef __ARM_NEON
/* For 16 bytes, GCC's memcpy would take two general registers. */
HALYARD_INLINE_PART void halyard_copy_fixed(void *to, const void *from, size_t width)
{
    typedef uint64_t halyard_neon_t
        __attribute__((__vector_size__(16), __aligned__(1), __may_alias__));

    if (width == sizeof(halyard_neon_t))
        *(halyard_neon_t *)to = *(const halyard_neon_t *)from;
    else
        __builtin_memcpy(to, from, width);
}
#else
#define halyard_copy_fixed __builtin_memcpy
#endif

HALYARD_INLINE_PART void halyard_copy_ends(uintptr_t to, uintptr_t from, size_t bytes, size_t width)
{
    halyard_copy_fixed((void *)to, (const void *)from, width);
    if (bytes != width)
        halyard_copy_fixed((void *)(to + bytes - width), (const void *)(from + bytes - width),
                           width);
}

/* At least 8 bytes. */
HALYARD_INLINE_PART void halyard_copy(uintptr_t to, uintptr_t from, size_t bytes)
{
    /* Else the compiler would warn that the widest case overruns a small local variable. */
    __asm__("" : "+r"(to), "+r"(from));
    if (bytes > 64)
        halyard_copy_long((char *)to, (const char *)from, bytes);
    else if (bytes >= 32)
        halyard_copy_ends(to, from, bytes, 32);
    else if (bytes >= 16)
        halyard_copy_ends(to, from, bytes, 16);
    else
        halyard_copy_ends(to, from, bytes, 8);
}

/* clang-format off */

/* Declares aliases of the library's shmem_NAME and pshmem_NAME, which the inline forms hide. */
#define HALYARD_OUT_OF_LINE(result, name, ...)                                                    \
    HALYARD_CPU result halyard_##name(__VA_ARGS__) __asm__("shmem_" #name);                       \
    HALYARD_CPU result halyard_##name##_pshmem(__VA_ARGS__) __asm__("pshmem_" #name);
#define HALYARD_RESOLVE(name, is_copy, beyond)                                                    \
    halyard_resolve((uintptr_t)halyard_##name, (uintptr_t)halyard_##name##_pshmem, &halyard_at,   \
                    is_copy, beyond, pe)
#define HALYARD_RESOLVE_ELEMENT(name, type)                                                       \
    (__builtin_expect(halyard_at % sizeof(type) == 0, 1) && HALYARD_RESOLVE(name, 0, 0))

#define HALYARD_DEFINE_INLINE_ELEMENTS(name, type)                                                \
    HALYARD_OUT_OF_LINE(void, name##_p, type *, type, int)                                        \
    HALYARD_OUT_OF_LINE(type, name##_g, const type *, int)                                        \
    HALYARD_INLINE_ONLY void shmem_##name##_p(type *dest, type value, int pe)                     \
    {                                                                                             \
        uintptr_t halyard_at = (uintptr_t)dest;                                                   \
                                                                                                  \
        if (HALYARD_RESOLVE_ELEMENT(name##_p, type))                                              \
            *(volatile type *)halyard_at = value;                                                 \
        else                                                                                      \
            halyard_##name##_p(dest, value, pe);                                                  \
        HALYARD_COMPILER_FENCE();                                                                 \
    }                                                                                             \
    HALYARD_INLINE_ONLY type shmem_##name##_g(const type *source, int pe)                         \
    {                                                                                             \
        uintptr_t halyard_at = (uintptr_t)source;                                                 \
        const type value = HALYARD_RESOLVE_ELEMENT(name##_g, type)                                \
            ? *(const volatile type *)halyard_at : halyard_##name##_g(source, pe);                \
                                                                                                  \
        HALYARD_END_GET();                                                                        \
        return value;                                                                             \
    }
HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_INLINE_ELEMENTS)

#define HALYARD_DEFINE_INLINE_COPY(name, symmetric, local, to, from, END)                         \
    HALYARD_OUT_OF_LINE(void, name, void *, const void *, size_t, int)                            \
    HALYARD_INLINE_ONLY void shmem_##name(void *dest, const void *source, size_t nelems, int pe)  \
    {                                                                                             \
        uintptr_t halyard_at = (uintptr_t)symmetric;                                              \
                                                                                                  \
        if (nelems >= 8 && local && HALYARD_RESOLVE(name, 1, nelems - 1))                         \
            halyard_copy(to, from, nelems);                                                       \
        else                                                                                      \
            halyard_##name(dest, source, nelems, pe);                                             \
        END();                                                                                    \
    }
HALYARD_DEFINE_INLINE_COPY(putmem, dest, source, halyard_at, (uintptr_t)source,
                           HALYARD_COMPILER_FENCE)
HALYARD_DEFINE_INLINE_COPY(getmem, source, dest, (uintptr_t)dest, halyard_at, HALYARD_END_GET)
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

#endif
