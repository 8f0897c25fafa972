/* Executes other PEs' requests for this PE's own memory. */
#ifndef HY_TRANSPORTS_SERVE_H
#define HY_TRANSPORTS_SERVE_H

#include "transport.h"

/* The network receives large transfers into this many buffers, and sends replies from them. */
enum { HY_SERVER_BUFFERS = 8, HY_SERVER_BUFFER_BYTES = 512 * 1024 };

/* Requests take effect in order. Their local operands are in use until `finish` has returned. */
typedef struct {
    void (*submit)(const char *call, const hy_request_t *request);
    void (*finish)(const char *call); /* Waits until all that was submitted is complete. */
    char *buffers;                    /* Memory that the server copies without staging it. */
} hy_server_t;

/* Sets the server for GPU memory. It is NULL while there is no such memory. */
void hy_serve_gpu_with(const hy_server_t *server);
const hy_server_t *hy_gpu_server(void);

/* These act as a server's `submit` and `finish`, for memory of any kind. */
void hy_serve(const char *call, const hy_request_t *request);
void hy_serve_finish(const char *call);

#endif
