/* The stream collectives of a build without CUDA. */
#include "gpu/absent.h"
#include "coll/gpu/stream_collectives.h"

#include "util/error.h"

/* The stubs use none of their arguments but `call`. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define REFUSE_COLLECTIVE(name, ...)                     \
    void hy_stream_##name(const char *call, __VA_ARGS__) \
    {                                                    \
        hy_fatal(call, HY_NO_CUDA);                      \
    }
HY_STREAM_COLLECTIVES(REFUSE_COLLECTIVE)
