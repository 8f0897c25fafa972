/*
 * The CPU's side of the agent kernel, which spares small operations a call of the driver. One
 * thread at a time may post; any may settle. agent_mailbox.h has the protocol, and shifts.c the
 * functions that start and stop the kernel.
 */
#ifndef HY_TRANSPORTS_CUDA_SERVICE_H
#define HY_TRANSPORTS_CUDA_SERVICE_H

#include "cuda/driver.h"
#include "cuda/pipeline.h"
#include "cuda/service_queue.h"

#include <halyard/operations.h>

/* The context is current. */
typedef CUresult hy_service_launch_t(CUstream stream, const hy_service_task_t *task);

/* `pinned` are zeroed mailboxes, one for each shift. The caller has entered the context. */
bool hy_service_start(hy_service_launch_t *launch, hy_service_queues_t *pinned, hy_reason_t *why);
void hy_service_stop(const char *call, bool context_lives);

/* Whether it may be launched. At first it may not. Any thread may call this. */
void hy_service_allow(bool is_allowed);

/*
 * Asked once for each operation: whether to try the agent. It is launched here if that is likely
 * to pay. `since_last` is the time since the operation before.
 */
bool hy_service_is_worth_trying(size_t bytes, uint64_t since_last);

/* An operation on an aligned word. One of 1 or 2 bytes can only be stored or fetched. */
typedef struct {
    halyard_atomic_t atomic;
    char *address;
    size_t size;
    uint64_t operand, compare;
    uint64_t *old; /* Or NULL. */
} hy_word_order_t;

/* False if it was not taken. Else it will be done; and it has been, if its old value is wanted. */
bool hy_service_do_word(const hy_word_order_t *order);

/* Within what the GPU reaches, and at most an order for each lane. False unless all is taken. */
bool hy_service_copy(char *dest, const char *source, size_t bytes, bool dest_is_pinned);

/* For transfers whose buffers are at most HY_LARGEST_COPY_ORDER. */
extern HY_HIDDEN hy_copy_backend_t hy_service_backend;

/* Waits for all that has been taken. */
CUresult hy_service_flush(void);
bool hy_service_is_flushed(void);

#endif
