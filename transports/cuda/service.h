/*
 * Posts commands to the service kernel, which saves small operations a call of the driver. One
 * thread at a time may post. service_queue.h describes the protocol, and service_instance.h starts,
 * flushes and stops the kernel.
 */
#ifndef HY_TRANSPORTS_CUDA_SERVICE_H
#define HY_TRANSPORTS_CUDA_SERVICE_H

#include "cuda/pipeline.h"
#include "cuda/service_queue.h"

#include <halyard/operations.h>

/* An operation on an aligned word. A word of 1 or 2 bytes can only be stored or fetched. */
typedef struct {
    halyard_atomic_t atomic;
    char *address;
    size_t size;
    uint64_t operand, compare;
    uint64_t *old; /* Receives the old value, unless it is NULL. */
} hy_word_operation_t;

/*
 * Returns false if the operation was not accepted. Otherwise it will be done, and it is already
 * complete if its old value is wanted.
 */
bool hy_service_do_word(const hy_word_operation_t *word);

/*
 * Copies between ranges that the GPU can address, with at most one command for each copy queue.
 * Returns false unless all of them are accepted.
 */
bool hy_service_copy(char *dest, const char *source, size_t bytes, bool dest_is_pinned);

/* The copy backend for transfers whose buffers are at most HY_LARGEST_COPY_COMMAND bytes. */
extern HY_HIDDEN hy_copy_backend_t hy_service_backend;

#endif
