/* Puts and gets. */
#include "api/cpu_routines.h"
#include "core/access.h"
#include "core/strided.h"

/* clang-format off */
#define DEFINE_STRIDED(name, core, type, size, bsize, nblocks, ...)                               \
    HALYARD_DEFINE_WITH_CTX(void, name,                                                           \
        (type *dest, const type *source, ptrdiff_t dst, ptrdiff_t sst, __VA_ARGS__, int pe),      \
        const hy_strides_t strides = hy_strides(__func__, dst, sst, bsize, nblocks, size);        \
        HALYARD_CALL(core, dest, source, &strides, pe))
#define DEFINE_STRIDED_PAIR(name, block_name, core, type, size)                                   \
    DEFINE_STRIDED(name, core, type, size, 1, nelems, size_t nelems)                              \
    DEFINE_STRIDED(block_name, core, type, size, bsize, nblocks, size_t bsize, size_t nblocks)
#define DEFINE_TYPED_STRIDED(name, type)                                                          \
    DEFINE_STRIDED_PAIR(name##_iput, name##_ibput, put_strided, type, sizeof(type))               \
    DEFINE_STRIDED_PAIR(name##_iget, name##_ibget, get_strided, type, sizeof(type))
#define DEFINE_SIZED_STRIDED(name, size)                                                          \
    DEFINE_STRIDED_PAIR(iput##name, ibput##name, put_strided, void, size)                         \
    DEFINE_STRIDED_PAIR(iget##name, ibget##name, get_strided, void, size)

HALYARD_RMA_TYPES(HALYARD_DEFINE_RMA)
HALYARD_RMA_SIZES(HALYARD_DEFINE_SIZED_RMA)
HALYARD_RMA_TYPES(DEFINE_TYPED_STRIDED)
HALYARD_STRIDED_SIZES(DEFINE_SIZED_STRIDED)
HALYARD_PROMOTED_RMA_ROUTINES
/* clang-format on */
