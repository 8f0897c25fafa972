/*
 * Posts commands to the service kernel, which saves small operations a call of the driver. One
 * thread at a time may post. service_queue.h describes the protocol, and service_instance.h starts,
 * flushes and stops the kernel.
 */
#ifndef HY_TRANSPORTS_CUDA_SERVICE_H
#define HY_TRANSPORTS_CUDA_SERVICE_H

#include "cuda/driver.h"
#include "cuda/pipeline.h"
#include "cuda/service_queue.h"

#include <halyard/operations.h>

/* Launches the service kernel on `stream`. The context is current. */
typedef CUresult hy_service_launch_t(CUstream stream, const hy_service_task_t *task);

/* `pinned` is a zeroed set of queues for each instance. The caller has entered the context. */
bool hy_service_start(hy_service_launch_t *launch, hy_service_queues_t *pinned, hy_reason_t *why);
void hy_service_stop(const char *call, bool context_lives);

/* Sets whether the kernel may be launched; at first it may not. Any thread may call this. */
void hy_service_allow(bool is_allowed);

/*
 * Called once for each operation: whether to try the service kernel. It is launched here if that is
 * likely to save time. `since_last` is the time since the previous operation, in nanoseconds.
 */
bool hy_service_is_worth_trying(size_t bytes, uint64_t since_last);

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

/* Waits until all accepted commands are complete. Any thread may call these two. */
CUresult hy_service_flush(void);
bool hy_service_is_flushed(void);

#endif
