#include "util/topology.h"

#include "util/system.h"

#include <ctype.h>
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <hwloc/linux.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This reads sysfs directly: loading hwloc's topology in every PE would double start-up time. */
int hy_last_cache_of(const cpu_set_t *processors)
{
    int processor = 0, first_sharer = -1;

    while (processor < CPU_SETSIZE - 1 && !CPU_ISSET(processor, processors))
        processor++;
    for (int index = 0;; index++) {
        char path[96];

        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cache/index%d/shared_cpu_list",
                 processor, index);

        const hy_name_t sharers = hy_read_line(path);
        if (!sharers.text[0])
            return first_sharer;
        first_sharer = (int)strtol(sharers.text, NULL, 10);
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
        int vacancies = leader_of[leader] < 0 ? group_size : 0;

        for (int member = leader; member < count && vacancies > 0; member++) {
            if (leader_of[member] < 0 && caches[member] == caches[leader]) {
                leader_of[member] = leader;
                vacancies--;
            }
        }
    }
}

void hy_processors_near(const char *bus_id, cpu_set_t *processors)
{
    hwloc_bitmap_t cpuset = hwloc_bitmap_alloc();
    char path[128];

    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpus", bus_id);
    for (char *letter = path; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);

    /* Reading one mask spares the PE a discovery of every I/O device. */
    const bool known = cpuset && hwloc_linux_read_path_as_cpumask(path, cpuset) == 0 &&
                       !hwloc_bitmap_iszero(cpuset);
    CPU_ZERO(processors);
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (!known || hwloc_bitmap_isset(cpuset, cpu))
            CPU_SET(cpu, processors);
    hwloc_bitmap_free(cpuset);
}

static bool bind_memory(hwloc_topology_t topology, const cpu_set_t *processors, void *start,
                        size_t bytes)
{
    hwloc_bitmap_t cpuset = hwloc_bitmap_alloc();
    const bool is_bound =
        cpuset &&
        hwloc_cpuset_from_glibc_sched_affinity(topology, cpuset, processors, sizeof *processors) ==
            0 &&
        hwloc_set_area_membind(topology, start, bytes, cpuset, HWLOC_MEMBIND_BIND, 0) == 0;

    hwloc_bitmap_free(cpuset);
    return is_bound;
}

/* Discovering only the memory nodes is quick. With no flag the binding is a preference. */
bool hy_bind_memory_near(const cpu_set_t *processors, void *start, size_t bytes)
{
    hwloc_topology_t topology;

    if (hwloc_topology_init(&topology) != 0)
        return false;

    const bool is_bound =
        hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE) == 0 &&
        hwloc_topology_load(topology) == 0 && bind_memory(topology, processors, start, bytes);
    hwloc_topology_destroy(topology);
    return is_bound;
}

bool hy_processors_overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t both;

    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}

int hy_choose_device(int pe, int npes, const cpu_set_t *of_pe, int ndevices,
                     const cpu_set_t *near_device)
{
    const int capacity = (npes + ndevices - 1) / ndevices;
    int load[HY_MOST_DEVICES] = {0};
    int chosen = 0;

    for (int placed = 0; placed <= pe; placed++) {
        int lowest = 2 * capacity;

        for (int device = 0; device < ndevices; device++) {
            const bool is_near = hy_processors_overlap(&of_pe[placed], &near_device[device]);
            const int cost = load[device] + (is_near ? 0 : capacity);

            if (load[device] < capacity && cost < lowest) {
                lowest = cost;
                chosen = device;
            }
        }
        load[chosen]++;
    }
    return chosen;
}

int hy_count_sharers(int pe, int npes, const cpu_set_t *of_pe)
{
    int sharers = 0;

    for (int other = 0; other < npes; other++)
        sharers += other != pe && hy_processors_overlap(&of_pe[pe], &of_pe[other]);
    return sharers;
}

size_t hy_share_of_processors(int pe, int npes, const cpu_set_t *of_pe)
{
    return (size_t)(CPU_COUNT(&of_pe[pe]) / (1 + hy_count_sharers(pe, npes, of_pe)));
}

hy_name_t hy_processors_list(const cpu_set_t *processors)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    hy_name_t list = {"?"};

    /* That conversion does not use its topology. */
    if (set &&
        hwloc_cpuset_from_glibc_sched_affinity(NULL, set, processors, sizeof *processors) == 0)
        (void)hwloc_bitmap_list_snprintf(list.text, sizeof list.text, set); /* It may truncate. */
    hwloc_bitmap_free(set);
    return list;
}
