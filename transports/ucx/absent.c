/* net.h for a build without UCX. hy_net_start ends the job, so the others are never reached. */
#include "ucx/net.h"

#include "util/error.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define REFUSE(result, name, ...)                                                              \
    result hy_net_##name(__VA_ARGS__)                                                          \
    {                                                                                          \
        hy_fatal(call, "the job spans several nodes, but this Halyard was built without UCX; " \
                       "install libucx-dev and configure it again, or run on one node");       \
    }

const hy_transport_t hy_net_transport;

REFUSE(void, start, const char *call, const hy_boot_t *boot)
REFUSE(void, drain, const char *call)
REFUSE(void, stop, const char *call)
REFUSE(void, abandon, const char *call)
REFUSE(bool, try_sample_traffic, const char *call, hy_traffic_t *traffic)
REFUSE(bool, explain, const char *call, int pe, hy_reason_t *path)
REFUSE(bool, has_slow_path, const char *call, hy_reason_t *why)
REFUSE(hy_gpu_network_choice_t, enable_gpu, const char *call, const hy_gpu_guard_t *gpu)
REFUSE(void, register_gpu, const char *call, int region, size_t bytes)
REFUSE(bool, takes_gpu_operand, const char *call, const hy_request_t *request)
REFUSE(void, forget_region, const char *call, int region)
REFUSE(void, sendrecv, const char *call, const hy_wait_group_t *wait_group, bool is_first_step,
       const hy_tagged_message_t *messages, int count)
REFUSE(bool, are_other_hosts_stalled, const char *call, bool *has_waiter)
