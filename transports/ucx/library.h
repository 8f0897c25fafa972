/* UCX, opened at run time, because loading it is slow and most jobs have one node. */
#ifndef HY_TRANSPORTS_UCX_LIBRARY_H
#define HY_TRANSPORTS_UCX_LIBRARY_H

#include "util/error.h"

#include <ucp/api/ucp.h>

/* clang-format off */
#define HY_UCX_FUNCTIONS(X) \
    X(ucs_status_string) X(ucp_get_version) X(ucp_init_version) X(ucp_cleanup) \
    X(ucp_context_query) X(ucp_context_print_info) \
    X(ucp_worker_create) X(ucp_worker_destroy) X(ucp_worker_get_address) \
    X(ucp_worker_release_address) X(ucp_worker_set_am_recv_handler) X(ucp_worker_progress) \
    X(ucp_worker_get_efd) X(ucp_worker_arm) X(ucp_worker_signal) \
    X(ucp_ep_create) X(ucp_ep_print_info) X(ucp_ep_flush_nbx) X(ucp_ep_rkey_unpack) \
    X(ucp_mem_map) X(ucp_mem_unmap) X(ucp_rkey_pack) X(ucp_rkey_buffer_release) \
    X(ucp_rkey_destroy) \
    X(ucp_put_nbx) X(ucp_get_nbx) X(ucp_am_send_nbx) X(ucp_tag_send_nbx) X(ucp_tag_recv_nbx) \
    X(ucp_request_free) X(ucp_dt_create_generic) X(ucp_dt_destroy)
/* clang-format on */

#define HY_UCX_POINTER(name) __typeof__(name) *name;
typedef struct {
    HY_UCX_FUNCTIONS(HY_UCX_POINTER)
} hy_ucx_library_t;

extern HY_HIDDEN hy_ucx_library_t hy_ucx;
extern HY_HIDDEN ucp_context_h hy_ucx_context;
extern HY_HIDDEN ucp_worker_h hy_ucx_worker;

/*
 * Over TCP, UCX sends a contiguous buffer with sendmsg. It packs a buffer of this generic datatype
 * instead, and then uses send, which is quicker.
 */
typedef struct {
    char *data;
    size_t bytes;
} hy_ucx_bytes_t;
extern HY_HIDDEN ucp_datatype_t hy_ucx_bytes_type;

/*
 * Creates the UCP context and worker. A job on one host uses only loopback, unless the user sets
 * UCX_NET_DEVICES.
 */
void hy_ucx_open(const char *call, int npes, bool is_on_one_host);
void hy_ucx_close(void);

/* Creates only the UCP context, as a job on several hosts would have it. It opens no port. */
bool hy_ucx_open_context(const char *call, hy_reason_t *why);

/* Ends the job unless `status`, the result of `action`, is UCS_OK. */
void hy_ucx_check(const char *call, const char *action, ucs_status_t status);

/* Whether UCX supports GPU memory, and HALYARD_GPU_NETWORK lets it have that. */
bool hy_ucx_takes_gpu_memory(const char *call);

/*
 * Lists the transports of `endpoint`, or of the context if that is NULL. An endpoint's first
 * transport carries its active messages. The caller frees the string.
 */
char *hy_ucx_transports(const char *call, ucp_ep_h endpoint);

#endif
