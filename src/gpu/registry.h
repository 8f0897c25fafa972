/* The files of device code in the program, each of which has a constant for the library to fill. */
#ifndef HY_GPU_REGISTRY_H
#define HY_GPU_REGISTRY_H

#include <halyard/device/layout.h>

typedef struct {
    halyard_fill_t *fill;
    halyard_find_kernel_t *find_kernel;
} hy_device_file_t;

typedef void hy_file_visitor_t(const char *call, const hy_device_file_t *file);
typedef enum { HY_REGISTRY_FILL, HY_REGISTRY_LOAD, HY_REGISTRY_STEPS } hy_registry_step_t;

bool hy_registry_is_empty(const char *call);

/*
 * Calls `visitor` for every registered file, and later for each file that registers, in the order
 * of the steps. A NULL visitor ends that.
 */
void hy_registry_serve(const char *call, hy_registry_step_t step, hy_file_visitor_t *visitor);

#endif
