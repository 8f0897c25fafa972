/* How a PE reaches the others, and whether the hardware could do far better. */
#ifndef HY_RUNTIME_PATHS_H
#define HY_RUNTIME_PATHS_H

#include <shmemx.h>
#include <stdbool.h>

typedef enum {
    HALYARD_PATH_MAPPED,
    HALYARD_PATH_UNMAPPED,
    HALYARD_PATH_REMOTE
} halyard_path_kind_t;

typedef struct {
    halyard_path_kind_t kind;
    bool is_slow;
    char why[832]; /* What carries the data and why, with the fix if it is slow. */
} halyard_path_t;

/* The library exports this for oshtest. Unless `space` is the host's, a GPU must be attached. */
__attribute__((visibility("default"))) void halyard_describe_path(shmemx_space_t space, int pe,
                                                                  halyard_path_t *path);

/* Collective. One PE says so if host memory is reached far more slowly than it could be. */
void hy_warn_of_slow_path(const char *call);

#endif
