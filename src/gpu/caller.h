/* Names the call that a kernel or a stream has made, for messages. */
#ifndef HY_GPU_CALLER_H
#define HY_GPU_CALLER_H

#include <halyard/device/layout.h>

/* This is enough for a call's name with its block and thread. */
enum { HY_CALLER_BYTES = 192 };

void hy_name_caller(const halyard_caller_t *caller, char text[HY_CALLER_BYTES]);

#endif
