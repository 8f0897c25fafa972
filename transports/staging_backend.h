/* The copies between GPU memory and pinned buffers that staging needs from the GPU layer. */
#ifndef HY_TRANSPORTS_STAGING_BACKEND_H
#define HY_TRANSPORTS_STAGING_BACKEND_H

#include "util/base.h"
#include <halyard/operations.h>

typedef struct {
    /*
     * Whether any thread can copy `local` with `enqueue`. If not, only the caller that passed it
     * may copy it, with `copy`, because that blocks while the program is in cudaMemcpy.
     */
    bool (*can_enqueue)(const char *call, const void *local, bool is_background);

    /*
     * One thread at a time calls these two. The first starts a copy and returns its number. The
     * second returns the number up to which the copies are complete.
     */
    uint64_t (*enqueue)(const char *call, bool is_upload, void *buffer, void *local, size_t bytes);
    uint64_t (*poll)(const char *call);

    /* These two block. */
    void (*copy)(const char *call, void *dest, const void *source, size_t bytes);
    void (*upload_strided)(const char *call, char *on_gpu, const char *on_host,
                           const halyard_strides_t *strides);
} hy_staging_backend_t;

#endif
