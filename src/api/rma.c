/* Puts and gets. */
#include "api/cpu_routines.h"
#include "core/access.h"
#include "core/strided.h"

/* clang-format off */
HALYARD_COPY_FAMILY
HALYARD_CPU_ONLY_RMA_TYPES(HALYARD_DEFINE_COPIES)
HALYARD_RMA_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_HALF_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_PROMOTED_RMA_ROUTINES
/* clang-format on */
