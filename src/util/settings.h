/* The environment variables, read once at start-up. The table in settings.c describes each. */
#ifndef HY_UTIL_SETTINGS_H
#define HY_UTIL_SETTINGS_H

#include "util/error.h"

#include <stdio.h>

/* The default of a size or a number that the table describes in words. */
#define HY_SIZE_UNSET SIZE_MAX

/* Each enumeration follows the order of its setting's choices. */
typedef enum {
    HY_SIMD_AUTO,
    HY_SIMD_PORTABLE,
    HY_SIMD_NEON,
    HY_SIMD_SSE2,
    HY_SIMD_AVX2,
    HY_SIMD_AVX512
} hy_simd_t;
enum { HY_CHECK_OFF, HY_CHECK_ON };
enum { HY_MEMORY_CHECK_ON, HY_MEMORY_CHECK_OFF };
enum { HY_BARRIER_AUTO, HY_BARRIER_FLAT, HY_BARRIER_GROUPED };
enum { HY_BATCHING_AUTO, HY_BATCHING_ON, HY_BATCHING_OFF };
enum { HY_COPY_AGENT_AUTO, HY_COPY_AGENT_OFF };
enum { HY_GPU_PEERS_AUTO, HY_GPU_PEERS_NO_ATOMICS, HY_GPU_PEERS_NONE };
enum { HY_GPU_NETWORK_AUTO, HY_GPU_NETWORK_UCX, HY_GPU_NETWORK_STAGED };
enum { HY_GRAPHS_BY_THREAD, HY_GRAPHS_BY_CALLER };
enum { HY_SCOPE_AUTO, HY_SCOPE_SYSTEM };
enum { HY_STREAM_WAIT_AUTO, HY_STREAM_WAIT_KERNEL, HY_STREAM_WAIT_MEMOP };

typedef struct {
    size_t version, info, debug, check, timeout;
    size_t symmetric_size, memory_check;
    size_t simd, streaming_size, barrier;
    size_t gpu_scope, stream_wait, gpu_peers, gpu_network;
    size_t copy_threads, copy_agent, copy_pinned;
    size_t pes_per_node, batching, network_timeout;
    size_t graph_progress;
} hy_settings_t;

extern HY_HIDDEN hy_settings_t hy_settings;

/* Fails if a value is malformed, and takes the default for it. */
bool hy_settings_read(hy_reason_t *why);

/* Warns of variables that look like settings, but are none. */
void hy_settings_warn_of_unknown(const char *call);
void hy_settings_describe(FILE *out);

#endif
