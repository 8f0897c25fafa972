/* Every variant of the copy that this processor has, at every small size and misalignment. */
#include "shm/copy.h"
#include "../support/check.h"

enum { GUARD = 128, LARGEST = 70001, UNTOUCHED = 0xee };

static _Alignas(64) unsigned char source[LARGEST + GUARD], dest[LARGEST + 3 * GUARD], guard[GUARD];

static void check_copy(size_t bytes, size_t from, size_t to)
{
    unsigned char *start = dest + GUARD + to;

    memset(start - GUARD, UNTOUCHED, GUARD + bytes + GUARD);
    if (bytes > HY_COPY_INLINE_BYTES && from % 2)
        hy_copy_part((char *)start, (const char *)source + from, bytes, from % 4 == 1);
    else
        hy_copy(start, source + from, bytes);
    CHECK(memcmp(start, source + from, bytes) == 0);
    CHECK(memcmp(start - GUARD, guard, GUARD) == 0 && memcmp(start + bytes, guard, GUARD) == 0);
}

static void check_variant(void)
{
    static const size_t large[] = {1023, 4095, 4096, 16384, 24576, LARGEST};

    for (size_t to = 0; to < 64; to++) {
        for (size_t from = 0; from < 64; from += 9) {
            for (size_t bytes = 0; bytes <= 600; bytes++)
                check_copy(bytes, from, to);
            for (size_t i = 0; i < COUNT(large); i++)
                check_copy(large[i], from, to);
        }
    }
}

int main(void)
{
    uint64_t seed = 2;

    memset(guard, UNTOUCHED, sizeof guard);
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (unsigned char)(next_random(&seed) % UNTOUCHED);
    CHECK(hy_copy_select(HY_SIMD_PORTABLE, SIZE_MAX));
    for (hy_simd_t simd = HY_SIMD_AUTO; simd <= HY_SIMD_AVX512; simd++) {
        if (!hy_copy_select(simd, SIZE_MAX)) {
            printf("this processor lacks variant %d\n", simd);
            continue;
        }
        check_variant();
        CHECK(hy_copy_select(simd, 0)); /* With streaming stores. */
        check_variant();
        printf("%s: %s\n", simd == HY_SIMD_AUTO ? "auto" : "named", hy_copy_simd_name());
    }
    return 0;
}
