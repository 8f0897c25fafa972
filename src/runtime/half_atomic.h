/* The CPU's atomics on a half. */
#ifndef HY_RUNTIME_HALF_ATOMIC_H
#define HY_RUNTIME_HALF_ATOMIC_H

#include <shmemx.h>

/* Takes and returns the bits of a half. */
uint16_t hy_half_atomic(const char *call, shmemx_op_t op, void *dest, uint16_t operand, int pe);

#endif
