#include "shm/copy.h"

#include <shmem.h>

static void copy_portable(char *dest, const char *source, size_t bytes)
{
    memcpy(dest, source, bytes);
}

static void copy_part_portable(char *dest, const char *source, size_t bytes, bool bypasses_caches)
{
    (void)bypasses_caches;
    memcpy(dest, source, bytes);
}

hy_copy_part_t *hy_copy_part = copy_part_portable;
hy_copy_function_t *hy_copy_long = copy_portable;
hy_copy_function_t *halyard_copy_long = copy_portable;
size_t hy_copy_streaming_bytes = SIZE_MAX;
static hy_simd_t selected = HY_SIMD_PORTABLE;

#if defined(__x86_64__) || defined(__aarch64__)
/* From this size on, the C library's string move is as fast as any vector loop, or faster. */
static size_t string_move_bytes = 4 * HY_KIB;

#define PREFETCH_BYTES (4 * HY_KIB)

HY_INLINE void prefetch_line(const char *dest, const char *source, bool bypasses_caches)
{
    __builtin_prefetch(source, 0, 2);
    if (!bypasses_caches)
        hy_prefetch_to_write(dest);
}
#endif

#ifdef __x86_64__
#include <immintrin.h>

/* A release does not order streaming stores. */
#define END_STREAM _mm_sfence

#define COPY copy_sse2
#define PART copy_part_sse2
#define TARGET __attribute__((target("sse2")))
#define VECTOR __m128i_u
#define STREAM _mm_stream_si128
#include "shm/copy_variant.h"

#define COPY copy_avx2
#define PART copy_part_avx2
#define TARGET __attribute__((target("avx2")))
#define VECTOR __m256i_u
#define STREAM _mm256_stream_si256
#include "shm/copy_variant.h"

#define COPY copy_avx512
#define PART copy_part_avx512
#define TARGET __attribute__((target("avx512f")))
#define VECTOR __m512i_u
#define STREAM _mm512_stream_si512
#include "shm/copy_variant.h"
#endif

#ifdef __aarch64__
/* The only store that bypasses the caches takes two registers. */
HY_INLINE void stream_neon(hy_neon_t *to, hy_neon_t vector)
{
    __asm__("stnp %1, %2, %0" : "=Q"(*to) : "r"(vector[0]), "r"(vector[1]));
}

/* Here a release orders streaming stores like any others. */
#define END_STREAM() (void)0

#define COPY copy_neon
#define PART copy_part_neon
#define TARGET
#define VECTOR hy_neon_t
#define STREAM stream_neon
#include "shm/copy_variant.h"
#endif

/* All are NULL if this processor lacks the instructions. */
typedef struct {
    const char *name;
    hy_copy_function_t *whole;
    hy_copy_part_t *part;
} variant_t;

static variant_t variant(hy_simd_t simd)
{
#ifdef __x86_64__
    if (simd == HY_SIMD_SSE2)
        return (variant_t){"sse2", copy_sse2, copy_part_sse2};
    if (simd == HY_SIMD_AVX2 && __builtin_cpu_supports("avx2"))
        return (variant_t){"avx2", copy_avx2, copy_part_avx2};
    if (simd == HY_SIMD_AVX512 && __builtin_cpu_supports("avx512f"))
        return (variant_t){"avx512", copy_avx512, copy_part_avx512};
#elif defined(__aarch64__)
    if (simd == HY_SIMD_NEON)
        return (variant_t){"neon", copy_neon, copy_part_neon};
#endif
    return simd == HY_SIMD_PORTABLE ? (variant_t){"portable", copy_portable, copy_part_portable}
                                    : (variant_t){0};
}

bool hy_copy_select(hy_simd_t simd, size_t streaming_bytes)
{
    if (simd == HY_SIMD_AUTO)
        for (simd = HY_SIMD_AVX512; !variant(simd).whole;)
            simd--;
    if (!variant(simd).whole)
        return false;
#ifdef __x86_64__
    if (__builtin_cpu_is("amd"))
        string_move_bytes = 24 * HY_KIB;
#endif
    selected = simd;
    halyard_copy_long = hy_copy_long = variant(simd).whole;
    hy_copy_part = variant(simd).part;
    hy_copy_streaming_bytes = streaming_bytes;
    return true;
}

const char *hy_copy_simd_name(void)
{
    return variant(selected).name;
}
