#include "binding.h"

#include "message.h"
#include "util/environment.h"
#include "util/topology.h"

#include <stdlib.h>

static hwloc_cpuset_t *plan; /* NULL leaves the PEs unbound. */

hwloc_topology_t binding_load_topology(void)
{
    const char *action = "read the machine's topology";
    hwloc_bitmap_t allowed = must_have(action, hwloc_bitmap_alloc());
    hwloc_topology_t topology;

    must(action, hy_environment_push_defaults(&(const char *){HY_NO_HWLOC_PLUGINS}, 1));
    must(action, hwloc_topology_init(&topology));
    must(action, hy_environment_pop_defaults());
    must(action, hwloc_topology_load(topology));
    if (hwloc_topology_is_thissystem(topology)) {
        must(action, hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD));
        must(action, hwloc_topology_restrict(topology, allowed, 0));
    }
    hwloc_bitmap_free(allowed);
    return topology;
}

/* With more PEs than processors, the kernel's scheduler balances them better than any plan. */
static void plan_shares(hwloc_topology_t topology, int npes)
{
    hwloc_obj_t root = hwloc_get_root_obj(topology);
    const bool has_cores = npes <= hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);

    if (npes > hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU))
        return;
    plan = must_have("allocate memory", calloc((size_t)npes, sizeof(hwloc_cpuset_t)));
    must("share out the cores",
         hwloc_distrib(topology, &root, 1, plan, (unsigned)npes,
                       hwloc_get_type_depth(topology, has_cores ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU),
                       0));
}

static hwloc_obj_t next_with_processors(hwloc_topology_t topology, hwloc_obj_type_t type,
                                        hwloc_obj_t object)
{
    do
        object = hwloc_get_next_obj_by_type(topology, type, object);
    while (object && hwloc_bitmap_iszero(object->cpuset));
    return object;
}

/* Assigns one object to each PE, round-robin. */
static void plan_objects(hwloc_topology_t topology, int npes, hwloc_obj_type_t type)
{
    hwloc_obj_t first = next_with_processors(topology, type, NULL), object = first;

    if (!first)
        die(STATUS_USAGE, "this machine shows no %s to bind to; use --bind-to share",
            hwloc_obj_type_string(type));
    plan = must_have("allocate memory", calloc((size_t)npes, sizeof(hwloc_cpuset_t)));
    for (int pe = 0; pe < npes; pe++) {
        plan[pe] = object->cpuset;
        object = next_with_processors(topology, type, object);
        object = object ? object : first;
    }
}

static void report(int pe)
{
    char *list = NULL;

    if (plan)
        must("allocate memory", hwloc_bitmap_list_asprintf(&list, plan[pe]));
    print_message("PE %d runs on processors %s", pe, list ? list : "of the system's choice");
    free(list);
}

void binding_plan(hwloc_topology_t topology, const options_t *options)
{
    static const hwloc_obj_type_t types[] = {[BIND_HWTHREAD] = HWLOC_OBJ_PU,
                                             [BIND_CORE] = HWLOC_OBJ_CORE,
                                             [BIND_NUMA] = HWLOC_OBJ_NUMANODE,
                                             [BIND_PACKAGE] = HWLOC_OBJ_PACKAGE,
                                             [BIND_SOCKET] = HWLOC_OBJ_PACKAGE};

    if (options->bind_to == BIND_SHARE)
        plan_shares(topology, options->npes);
    else if (options->bind_to != BIND_NONE)
        plan_objects(topology, options->npes, types[options->bind_to]);
    for (int pe = 0; pe < options->npes && options->report_bindings; pe++)
        report(pe);
}

int binding_apply(hwloc_topology_t topology, int pe)
{
    return plan ? hwloc_set_cpubind(topology, plan[pe], HWLOC_CPUBIND_THREAD) : 0;
}
