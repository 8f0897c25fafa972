#include "shm/copy.h"

#include <shmem.h>

#define DEFAULT_STREAMING_BYTES (8 * HY_MIB)

static void copy_portable(char *dest, const char *source, size_t bytes)
{
    memcpy(dest, source, bytes);
}

hy_copy_function_t *hy_copy_long = copy_portable;
hy_copy_function_t *halyard_copy_long = copy_portable;
size_t hy_copy_streaming_bytes = DEFAULT_STREAMING_BYTES;

#ifdef __x86_64__
#include <immintrin.h>

/* From this size on, the C library's string move is as fast as any vector loop, or faster. */
static size_t string_move_bytes;

#define PREFETCH_BYTES (4 * HY_KIB)

#define COPY copy_sse2
#define TARGET "sse2"
#define VECTOR __m128i_u
#define STREAM _mm_stream_si128
#include "shm/copy_variant.h"

#define COPY copy_avx2
#define TARGET "avx2"
#define VECTOR __m256i_u
#define STREAM _mm256_stream_si256
#include "shm/copy_variant.h"

#define COPY copy_avx512
#define TARGET "avx512f"
#define VECTOR __m512i_u
#define STREAM _mm512_stream_si512
#include "shm/copy_variant.h"
#endif

static hy_copy_function_t *variant(hy_simd_t simd)
{
    switch (simd) {
    case HY_SIMD_PORTABLE:
        return copy_portable;
#ifdef __x86_64__
    case HY_SIMD_SSE2:
        return copy_sse2;
    case HY_SIMD_AVX2:
        return __builtin_cpu_supports("avx2") ? copy_avx2 : NULL;
    case HY_SIMD_AVX512:
        return __builtin_cpu_supports("avx512f") ? copy_avx512 : NULL;
#endif
    default:
        return NULL;
    }
}

bool hy_copy_select(hy_simd_t simd, size_t streaming_bytes)
{
    if (simd == HY_SIMD_AUTO)
        for (simd = HY_SIMD_AVX512; !variant(simd);)
            simd--;
    if (!variant(simd))
        return false;
#ifdef __x86_64__
    string_move_bytes = __builtin_cpu_is("amd") ? 24 * HY_KIB : 4 * HY_KIB;
#endif
    halyard_copy_long = hy_copy_long = variant(simd);
    hy_copy_streaming_bytes =
        streaming_bytes == HY_SIZE_UNSET ? DEFAULT_STREAMING_BYTES : streaming_bytes;
    return true;
}
