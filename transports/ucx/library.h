/* UCX, opened at run time, because loading it is slow and most jobs have one node. */
#ifndef HY_TRANSPORTS_UCX_LIBRARY_H
#define HY_TRANSPORTS_UCX_LIBRARY_H

#include "ucx/choices.h"
#include "util/error.h"

#include <ucp/api/ucp.h>

/* clang-format off */
#define HY_UCX_FUNCTIONS(X) \
    X(ucs_status_string) X(ucp_get_version) X(ucp_init_version) X(ucp_cleanup) \
    X(ucp_config_read) X(ucp_config_modify) X(ucp_config_print) X(ucp_config_release) \
    X(ucp_context_query) X(ucp_context_print_info) X(ucp_mem_print_info) \
    X(ucp_worker_create) X(ucp_worker_destroy) X(ucp_worker_get_address) \
    X(ucp_worker_release_address) X(ucp_worker_set_am_recv_handler) X(ucp_worker_progress) \
    X(ucp_worker_get_efd) X(ucp_worker_arm) X(ucp_worker_signal) \
    X(ucp_ep_create) X(ucp_ep_print_info) X(ucp_ep_flush_nbx) X(ucp_ep_rkey_unpack) \
    X(ucp_mem_map) X(ucp_mem_unmap) X(ucp_rkey_pack) X(ucp_rkey_buffer_release) \
    X(ucp_rkey_destroy) \
    X(ucp_put_nbx) X(ucp_get_nbx) X(ucp_am_send_nbx) X(ucp_tag_send_nbx) X(ucp_tag_recv_nbx) \
    X(ucp_request_check_status) X(ucp_request_free) X(ucp_dt_create_generic) X(ucp_dt_destroy)
/* clang-format on */

#define HY_UCX_POINTER(name) __typeof__(name) *name;
typedef struct {
    HY_UCX_FUNCTIONS(HY_UCX_POINTER)
} hy_ucx_library_t;

extern HY_HIDDEN hy_ucx_library_t hy_ucx;
extern HY_HIDDEN ucp_context_h hy_ucx_context;
extern HY_HIDDEN ucp_worker_h hy_ucx_worker;

/* With less to pin, UCX waits for ever for buffers that it fails to register. */
#define HY_LEAST_PIN_LIMIT (256 * HY_MIB)

/* How the context was configured. */
typedef struct {
    bool is_chosen_by_user; /* The environment or ucx.conf names the transports or the devices. */
    bool has_several_rails; /* One put may be spread over several lanes. */
    size_t pin_limit;       /* What each NIC in use may pin, or SIZE_MAX. */
} hy_ucx_setup_t;
extern HY_HIDDEN hy_ucx_setup_t hy_ucx_setup;

/*
 * UCX copies a buffer of this generic datatype, and so never registers it. Over TCP it then uses
 * send, which is quicker than the sendmsg that it uses for a contiguous buffer.
 */
typedef struct {
    char *data;
    size_t bytes;
} hy_ucx_bytes_t;
extern HY_HIDDEN ucp_datatype_t hy_ucx_bytes_type;

bool hy_ucx_load(const char *call, hy_reason_t *why);

/* Unless `status`, the result of `action`, is UCS_OK, the first ends the job and the second fails.
 */
void hy_ucx_check(const char *call, const char *action, ucs_status_t status);
bool hy_ucx_try(hy_reason_t *why, const char *action, ucs_status_t status);

#endif
