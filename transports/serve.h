/* Executes other PEs' requests for this PE's own memory. */
#ifndef HY_TRANSPORTS_SERVE_H
#define HY_TRANSPORTS_SERVE_H

#include "transport.h"

/* Requests take effect in order. A put's source is free on return. */
typedef struct {
    void (*submit)(const char *call, const hy_request_t *request);
    void (*finish)(const char *call); /* Waits until all that was submitted is complete. */
} hy_server_t;

/* Sets the server for GPU memory. It is NULL while there is no such memory. */
void hy_serve_gpu_with(const hy_server_t *server);

/* These act as a server's `submit` and `finish`, for memory of any kind. */
void hy_serve(const char *call, const hy_request_t *request);
void hy_serve_finish(const char *call);

#endif
