/* The program's buffers that are registered as local operands of kernels. */
#ifndef HY_RUNTIME_LOCAL_BUFFERS_H
#define HY_RUNTIME_LOCAL_BUFFERS_H

#include <stddef.h>

/* These two return 0, or print why not and return an error. */
int hy_local_buffer_add(const char *call, void *start, size_t bytes);
int hy_local_buffer_remove(const char *call, void *start);

void hy_local_buffers_clear(const char *call);

#endif
