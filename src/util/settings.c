#include "util/settings.h"

#include "util/parse.h"
#include "util/spelling.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "HALYARD_"

typedef enum { FLAG, SIZE, NUMBER, SECONDS, CHOICE, TABLE, FOLDER, NAME } kind_t;

typedef struct {
    const char *name;
    const char *old_name;
    kind_t kind;
    const char *initial; /* The default. For a choice, the others follow, each after a '|'. */
    size_t *value;       /* NULL for a table, a folder or a name, which its user reads. */
    const char *help;
} setting_t;

hy_settings_t hy_settings;

static const setting_t table[] = {
    {"SHMEM_VERSION", "SMA_VERSION", FLAG, "unset", &hy_settings.version,
     "Print the version at start-up."},
    {"SHMEM_INFO", "SMA_INFO", FLAG, "unset", &hy_settings.info, "Print this list at start-up."},
    {"SHMEM_DEBUG", "SMA_DEBUG", FLAG, "unset", &hy_settings.debug,
     "Print each PE's binding and paths, and what long waits in kernels are waiting for."},
    {"SHMEM_SYMMETRIC_SIZE", "SMA_SYMMETRIC_SIZE", SIZE, "grows on demand",
     &hy_settings.symmetric_size, "The size of each PE's host heap."},
    {"HALYARD_CHECK", NULL, CHOICE, "off|on", &hy_settings.check,
     "Whether to catch transfers past a block, uses of a freed one and blocks never freed. Slow."},
    {"HALYARD_TIMEOUT", NULL, SECONDS, "0", &hy_settings.timeout,
     "After so long, print what each PE waits for, and end the job. 0: never."},
    {"HALYARD_MEMORY_CHECK", NULL, CHOICE, "on|off", &hy_settings.memory_check,
     "Whether a host block is refused if the machine could not hold all of it on all PEs."},
    {"HALYARD_SIMD", NULL, CHOICE, "auto|portable|neon|sse2|avx2|avx512", &hy_settings.simd,
     "The instructions of the CPU's copies and reductions. auto takes the widest that there are."},
    {"HALYARD_STREAMING_SIZE", NULL, SIZE, "8M", &hy_settings.streaming_size,
     "CPU copies of at least this size bypass the caches."},
    {"HALYARD_BARRIER", NULL, CHOICE, "auto|flat|grouped", &hy_settings.barrier,
     "Whether CPUs sync in one step, or first in groups that share a cache. auto goes by size."},
    {"HALYARD_GPU_SCOPE", NULL, CHOICE, "auto|system", &hy_settings.gpu_scope,
     "The scope of kernels' fences and atomics. auto narrows it when all PEs share one GPU."},
    {"HALYARD_STREAM_WAIT", NULL, CHOICE, "auto|kernel|memop", &hy_settings.stream_wait,
     "How streams wait. auto takes stream memory operations where PEs time-slice a GPU."},
    {"HALYARD_GPU_PEERS", NULL, CHOICE, "auto|no_atomics|none", &hy_settings.gpu_peers,
     "How much a PE's GPU does by itself in the GPU memory of the node's other PEs."},
    {"HALYARD_GPU_NETWORK", NULL, CHOICE, "auto|ucx|staged", &hy_settings.gpu_network,
     "Whether a UCX that supports CUDA is handed GPU memory. auto does so where there is RDMA."},
    {"HALYARD_COPY_THREADS", NULL, NUMBER, "the PE's other cores", &hy_settings.copy_threads,
     "The most threads that help a CPU copy to or from the GPU."},
    {"HALYARD_COPY_AGENT", NULL, CHOICE, "auto|off", &hy_settings.copy_agent,
     "Whether a kernel serves a CPU's bursts of operations on GPU memory."},
    /* The default holds the largest ring of the built-in tables, and its skew. */
    {"HALYARD_COPY_PINNED", NULL, SIZE, "17M", &hy_settings.copy_pinned,
     "The pinned memory that such copies go through. 0 leaves them to the driver."},
    {"HALYARD_COPY_TO_GPU", NULL, TABLE, "built in", NULL,
     "The buffers and threads for each size of copy to the GPU, as bench/copy_sweep prints them."},
    {"HALYARD_COPY_FROM_GPU", NULL, TABLE, "built in", NULL, "The same for copies from the GPU."},
    {"HALYARD_PES_PER_NODE", NULL, NUMBER, "0", &hy_settings.pes_per_node,
     "Treats so many PEs as a node, so that the others are reached over the network. 0: all."},
    {"HALYARD_BATCHING", NULL, CHOICE, "auto|on|off", &hy_settings.batching,
     "Whether small operations for one PE share a network message. auto does so over TCP."},
    {"HALYARD_NETWORK_TIMEOUT", NULL, SECONDS, "60", &hy_settings.network_timeout,
     "The job ends if a PE does not answer for so many seconds. 0: never."},
    {"HALYARD_ID_INTERFACE", NULL, NAME, "all", NULL,
     "The network interface on which shmemx_get_unique_id listens for the PEs."},
    {"HALYARD_GRAPH_PROGRESS", NULL, CHOICE, "thread|caller", &hy_settings.graph_progress,
     "Whether a background thread runs graphs, or only the program's tests and blocking calls."},
    {"HALYARD_PROFILE_DIR", NULL, FOLDER, "unset", NULL,
     "Where a preloaded libhalyard-profile.so writes. oshrun --profile sets both."},
};

static const char *name_in_use(const setting_t *setting)
{
    return !getenv(setting->name) && setting->old_name ? setting->old_name : setting->name;
}

static bool parse(const setting_t *setting, const char *text, size_t *value)
{
    switch (setting->kind) {
    case SIZE:
        return hy_parse_size(text, value);
    case NUMBER:
        return hy_parse_number(text, value);
    case SECONDS:
        return hy_parse_seconds(text, value);
    default:
        return hy_parse_choice(text, setting->initial, value);
    }
}

/* A malformed value leaves the default. */
static bool read_setting(const setting_t *setting, hy_reason_t *why)
{
    static const char *const expected_forms[] = {
        [SIZE] = "size; write it as 1048576, 512M, 1.5G or 2GiB",
        [NUMBER] = "whole number; write it as 0, 2 or 60",
        [SECONDS] = ("time; write it as " HY_SECONDS_FORMS),
        [CHOICE] = "choice; use one of "};
    const char *name = name_in_use(setting), *text = getenv(name);
    size_t value = 0;

    if (setting->kind == FLAG) {
        *setting->value = text != NULL;
        return true;
    }
    *setting->value = setting->kind == CHOICE                    ? 0
                      : parse(setting, setting->initial, &value) ? value
                                                                 : HY_SIZE_UNSET;
    if (!text || hy_is_blank(text))
        return true;
    if (!parse(setting, text, &value))
        return hy_fail(why, "%s=\"%.99s\" is not a %s%s", name, text, expected_forms[setting->kind],
                       setting->kind == CHOICE ? setting->initial : "");
    *setting->value = value;
    return true;
}

bool hy_settings_read(hy_reason_t *why)
{
    bool are_good = true;

    /* The table is read backwards, so that `why` describes the first malformed setting. */
    for (size_t i = HY_COUNT(table); i-- > 0;)
        are_good &= !table[i].value || read_setting(&table[i], why);
    return are_good;
}

/* Recognises the tools' variables, and those that module files set for every package. */
static bool is_known_otherwise(const char *name, size_t length)
{
    char rest[32];
    size_t index;

    snprintf(rest, sizeof rest, "%.*s", (int)(length - strlen(PREFIX)), name + strlen(PREFIX));
    return hy_parse_choice(
        rest,
        "CC|CXX|NVCC|JOB|MPS|CONNECTIONS|RANK_OWNER|ROOT|DIR|HOME|PATH|PREFIX|BIN|"
        "LIB|INC|INCLUDE|VERSION",
        &index);
}

static size_t distance_to(const setting_t *setting, const char *name, size_t length, bool is_ours)
{
    const size_t known = strlen(setting->name);

    /* HALYARD_DEBUG is nearest to SHMEM_DEBUG. */
    if (is_ours)
        return hy_spelling_distance(name + strlen(PREFIX), length - strlen(PREFIX),
                                    strchr(setting->name, '_') + 1);
    if (length + 1 < known || known + 1 < length || strncasecmp(name, setting->name, 1) != 0)
        return SIZE_MAX;
    return hy_spelling_distance(name, length, setting->name);
}

/* This is only a warning, since a job with such a variable may well be correct. */
static void warn_if_unknown(const char *call, const char *name, size_t length)
{
    const bool is_ours = strncmp(name, PREFIX, strlen(PREFIX)) == 0;
    const setting_t *nearest = NULL;
    size_t least = is_ours ? SIZE_MAX : 2;

    if (is_ours && is_known_otherwise(name, length))
        return;
    for (const setting_t *setting = table; setting < table + HY_COUNT(table); setting++) {
        const size_t distance = distance_to(setting, name, length, is_ours);

        if (strncmp(name, setting->name, length) == 0 && !setting->name[length])
            return;
        if (distance < least) {
            least = distance;
            nearest = setting;
        }
    }
    if (nearest)
        hy_warn(call,
                "%.*s is not a setting, and is ignored; the nearest is %s, and " HY_OSHINFO
                " lists all",
                (int)length, name, nearest->name);
}

void hy_settings_warn_of_unknown(const char *call)
{
    for (char **variable = environ; variable && *variable; variable++)
        warn_if_unknown(call, *variable, strcspn(*variable, "="));
}

void hy_settings_describe(FILE *out)
{
    static const char *const forms[] = {[FLAG] = "anything",
                                        [SIZE] = "SIZE",
                                        [NUMBER] = "NUMBER",
                                        [SECONDS] = "SECONDS",
                                        [TABLE] = "UP_TO:BUFFER:COUNT:THREADS,...",
                                        [FOLDER] = "FOLDER",
                                        [NAME] = "NAME"};

    for (const setting_t *setting = table; setting < table + HY_COUNT(table); setting++) {
        const char *text = getenv(name_in_use(setting));

        fprintf(out, "%s=%s (default: %.*s; now %s)\n    %s\n", setting->name,
                setting->kind == CHOICE ? setting->initial : forms[setting->kind],
                (int)strcspn(setting->initial, "|"), setting->initial, text ? text : "unset",
                setting->help);
    }
}
