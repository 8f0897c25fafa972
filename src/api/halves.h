/* CUDA's 16-bit types, as a C function takes and returns them by value. */
#ifndef HY_API_HALVES_H
#define HY_API_HALVES_H

#include <halyard/types.h>

#define HY_DEFINE_HALF(name, type) \
    type                           \
    {                              \
        uint16_t bits;             \
    };
HALYARD_HALF_TYPES(HY_DEFINE_HALF)

#endif
