/* Random bytes that are good terms for a reduction of any type. */
#ifndef TESTS_SUPPORT_TERMS_H
#define TESTS_SUPPORT_TERMS_H

#include "check.h"

#include <stdbool.h>

/*
 * Each odd byte may be the top one of a floating-point number, and keeps it near 1 or -1. Among
 * `extreme` terms there are also denormals, infinities and NaNs with all kinds of payloads.
 */
static inline void fill_with_terms(char *data, size_t bytes, uint64_t seed, bool extreme)
{
    for (size_t i = 0; i + 1 < bytes; i += 2) {
        const uint64_t bits = next_random(&seed), sign = bits >> 8 & 0x80;
        const uint64_t kind = extreme ? bits >> 16 & 7 : 7;

        data[i] = (char)(kind == 0 ? bits | 0xf0 : kind == 1 ? bits & 0x0f : bits);
        data[i + 1] = (char)(sign | (kind == 0 ? 0x7f : kind <= 3 ? 0 : 0x3e | (bits >> 8 & 1)));
    }
    if (bytes % 2 != 0)
        data[bytes - 1] = (char)seed;
}

/* Leaves the top 16 bits of each element, so that terms that are not extreme combine exactly. */
static inline void coarsen_terms(char *data, size_t bytes, size_t element_bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (i % element_bytes + 2 < element_bytes)
            data[i] = 0;
}

#endif
