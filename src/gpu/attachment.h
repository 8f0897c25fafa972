/* Includes the headers that star forests need of this layer. */
#ifndef HY_GPU_ATTACHMENT_H
#define HY_GPU_ATTACHMENT_H

#include "cuda/driver_copy.h"
#include "gpu/context.h"
#include "gpu/launch.h"
#include "gpu/operands.h"
#include "gpu/state.h"
#include "gpu/wait_markers.h"

#endif
