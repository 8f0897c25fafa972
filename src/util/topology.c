#include "util/topology.h"

#include <ctype.h>
#include <glob.h>
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <hwloc/linux.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * A stream that waits holds up others that share its connection, so more is better. But the MPS
 * clients of a GPU draw theirs from one pool, and a client that finds it empty cannot start: on an
 * H200, three clients with 32 each fit, and four do not.
 */
enum { MOST_CONNECTIONS = 32, FEWEST_CONNECTIONS = 2, CONNECTIONS_PER_GPU = 64 };

/* Whether a PE will need the second is known only when it does. */
enum { CONTEXTS_OF_A_PE = 2 };

int hy_hide_hwloc_plugins(bool on)
{
    static const char name[] = "HWLOC_PLUGINS_PATH";
    static bool hidden;
    const bool was_hidden = hidden;

    hidden = on && !getenv(name);
    if (hidden)
        return setenv(name, "/dev/null", 1);
    return was_hidden ? unsetenv(name) : 0;
}

/* From the kernel's own file: in every PE, loading hwloc's topology would double the start-up. */
int hy_last_cache_of(const cpu_set_t *processors)
{
    int processor = 0, first_sharer = -1;

    while (processor < CPU_SETSIZE - 1 && !CPU_ISSET(processor, processors))
        processor++;
    for (int index = 0;; index++) {
        char text[96];

        snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu%d/cache/index%d/shared_cpu_list",
                 processor, index);

        FILE *file = fopen(text, "re");
        if (!file)
            return first_sharer;
        if (fgets(text, sizeof text, file))
            first_sharer = (int)strtol(text, NULL, 10);
        (void)fclose(file);
    }
}

void hy_choose_leaders(int count, const int *caches, int *leader_of)
{
    int group_size = 1;

    while (group_size * group_size < count)
        group_size++;
    for (int member = 0; member < count; member++)
        leader_of[member] = -1;
    for (int leader = 0; leader < count; leader++) {
        int room = leader_of[leader] < 0 ? group_size : 0;

        for (int member = leader; member < count && room > 0; member++) {
            if (leader_of[member] < 0 && caches[member] == caches[leader]) {
                leader_of[member] = leader;
                room--;
            }
        }
    }
}

int hy_count_gpus(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    glob_t files;
    int count = 0, listed = 0;

    if (glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &files) == 0) {
        count = (int)files.gl_pathc;
        globfree(&files);
    }
    if (!visible)
        return count;
    /* CUDA stops reading the list at an entry such as -1 or NoDevFiles. */
    while (*visible && strchr("0123456789GM", *visible)) {
        listed++;
        visible += strcspn(visible, ",");
        visible += strspn(visible, ", ");
    }
    return listed < count ? listed : count;
}

int hy_gpu_connections(int npes, int ngpus)
{
    const int sharers = ngpus > 0 ? (npes + ngpus - 1) / ngpus : 1;
    int connections = MOST_CONNECTIONS;

    while (connections > FEWEST_CONNECTIONS &&
           sharers * CONTEXTS_OF_A_PE > CONNECTIONS_PER_GPU / connections)
        connections /= 2;
    return connections;
}

int hy_set_gpu_connections(int npes)
{
    const char *name = "CUDA_DEVICE_MAX_CONNECTIONS";
    char value[16];

    if (getenv(name))
        return 0;
    snprintf(value, sizeof value, "%d", hy_gpu_connections(npes, hy_count_gpus()));
    return setenv(name, value, 0);
}

void hy_processors_near(const char *bus_id, cpu_set_t *processors)
{
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    char path[128];

    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpus", bus_id);
    for (char *letter = path; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);

    /* Reading one mask spares the PE a discovery of every I/O device. */
    const bool known =
        near && hwloc_linux_read_path_as_cpumask(path, near) == 0 && !hwloc_bitmap_iszero(near);
    CPU_ZERO(processors);
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (!known || hwloc_bitmap_isset(near, cpu))
            CPU_SET(cpu, processors);
    hwloc_bitmap_free(near);
}

static bool bind_memory(hwloc_topology_t topology, const cpu_set_t *processors, void *start,
                        size_t bytes)
{
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    const bool is_bound =
        near &&
        hwloc_cpuset_from_glibc_sched_affinity(topology, near, processors, sizeof *processors) ==
            0 &&
        hwloc_set_area_membind(topology, start, bytes, near, HWLOC_MEMBIND_BIND, 0) == 0;

    hwloc_bitmap_free(near);
    return is_bound;
}

/* Discovering only the memory nodes is quick. With no flag the binding is a preference. */
bool hy_place_memory_near(const cpu_set_t *processors, void *start, size_t bytes)
{
    hwloc_topology_t topology;

    if (hwloc_topology_init(&topology) != 0)
        return false;

    const bool is_placed =
        hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE) == 0 &&
        hwloc_topology_load(topology) == 0 && bind_memory(topology, processors, start, bytes);
    hwloc_topology_destroy(topology);
    return is_placed;
}

static bool overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t both;

    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}

size_t hy_share_of_processors(int pe, int npes, const cpu_set_t *of_pe)
{
    size_t sharers = 1;

    for (int other = 0; other < npes; other++)
        sharers += other != pe && overlap(&of_pe[pe], &of_pe[other]);
    return (size_t)CPU_COUNT(&of_pe[pe]) / sharers;
}

int hy_choose_gpu(int pe, int npes, const cpu_set_t *of_pe, int ngpus, const cpu_set_t *near_gpu)
{
    const int room = (npes + ngpus - 1) / ngpus;
    int load[HY_MOST_GPUS] = {0};
    int chosen = 0;

    for (int placed = 0; placed <= pe; placed++) {
        int lowest = 2 * room;

        for (int gpu = 0; gpu < ngpus; gpu++) {
            const int cost = load[gpu] + (overlap(&of_pe[placed], &near_gpu[gpu]) ? 0 : room);

            if (load[gpu] < room && cost < lowest) {
                lowest = cost;
                chosen = gpu;
            }
        }
        load[chosen]++;
    }
    return chosen;
}

hy_name_t hy_processors_list(const cpu_set_t *processors)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    hy_name_t list = {"?"};

    /* That conversion does not use its topology. */
    if (set &&
        hwloc_cpuset_from_glibc_sched_affinity(NULL, set, processors, sizeof *processors) == 0)
        (void)hwloc_bitmap_list_snprintf(list.text, sizeof list.text, set); /* A part serves. */
    hwloc_bitmap_free(set);
    return list;
}
