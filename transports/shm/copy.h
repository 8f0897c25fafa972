/* The CPU's copy. */
#ifndef HY_TRANSPORTS_SHM_COPY_H
#define HY_TRANSPORTS_SHM_COPY_H

#include "util/settings.h"

#include <string.h>

enum { HY_COPY_INLINE_BYTES = 64 };

/* Copies more than HY_COPY_INLINE_BYTES. A later release store is ordered after all of it. */
typedef void hy_copy_function_t(char *dest, const char *source, size_t bytes);

extern HY_HIDDEN hy_copy_function_t *hy_copy_long;
extern HY_HIDDEN size_t hy_copy_streaming_bytes;

/*
 * Copies one short part of a larger transfer. The part has more than HY_COPY_INLINE_BYTES. It
 * prefetches in software, because the hardware prefetcher is slow to start, and the caller decides
 * whether to use streaming stores.
 */
typedef void hy_copy_part_t(char *dest, const char *source, size_t bytes, bool bypasses_caches);
extern HY_HIDDEN hy_copy_part_t *hy_copy_part;

/*
 * Returns false if this processor lacks `simd`. Copies of at least `streaming_bytes` use streaming
 * (non-temporal) stores, which bypass the caches.
 */
bool hy_copy_select(hy_simd_t simd, size_t streaming_bytes);

/* The variant in use, as HALYARD_SIMD spells it. Never "auto". */
const char *hy_copy_simd_name(void);

#ifdef __aarch64__
/* One register, which keeps aligned words whole. GCC moves wider vectors as bytes, with st1. */
typedef uint64_t hy_neon_t __attribute__((vector_size(16), aligned(1), may_alias));

/* For 16 bytes, GCC's memcpy would take two general registers. */
HY_INLINE void hy_copy_fixed(char *dest, const char *source, size_t width)
{
    if (width == sizeof(hy_neon_t))
        *(hy_neon_t *)dest = *(const hy_neon_t *)source;
    else
        memcpy(dest, source, width);
}
#else
#define hy_copy_fixed memcpy
#endif

/*
 * Copies `width` to twice `width` bytes with two overlapping moves. A single element is stored only
 * once: it may be a flag, and if the target saw the first store and reset the flag, a second store
 * would set it again.
 */
HY_INLINE void hy_copy_ends(char *dest, const char *source, size_t bytes, size_t width)
{
    hy_copy_fixed(dest, source, width);
    if (bytes != width)
        hy_copy_fixed(dest + bytes - width, source + bytes - width, width);
}

/* Taken branches are most of a small copy's cost, so the commonest sizes have the fewest. */
HY_INLINE void hy_copy(void *dest, const void *source, size_t bytes)
{
    if (HY_SOMETIMES(bytes > HY_COPY_INLINE_BYTES)) {
        hy_copy_long(dest, source, bytes);
    } else if (HY_SOMETIMES(bytes == 8)) {
        memcpy(dest, source, 8);
    } else if (HY_LIKELY(bytes > 32)) {
        memcpy(dest, source, 32);
        memcpy((char *)dest + bytes - 32, (const char *)source + bytes - 32, 32);
    } else if (bytes >= 16) {
        hy_copy_ends(dest, source, bytes, 16);
    } else if (bytes >= 8) {
        hy_copy_ends(dest, source, bytes, 8);
    } else if (bytes >= 4) {
        hy_copy_ends(dest, source, bytes, 4);
    } else if (bytes >= 2) {
        hy_copy_ends(dest, source, bytes, 2);
    } else if (bytes == 1) {
        memcpy(dest, source, 1);
    }
}

#endif
