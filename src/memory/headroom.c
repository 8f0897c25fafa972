#include "memory/headroom.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { STRICT_OVERCOMMIT = 2 };

typedef struct {
    const char *controller; /* As /proc/self/cgroup names it. */
    const char *mount, *limit, *usage;
    const char *reclaimable[3]; /* Keys of memory.stat. */
} hierarchy_t;

static const hierarchy_t hierarchies[] = {
    {"",
     "/sys/fs/cgroup",
     "memory.max",
     "memory.current",
     {"active_file ", "inactive_file ", "slab_reclaimable "}},
    {"memory",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}},
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];

    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re")
                                                                                 : NULL;
}

/* The number after `key` at the start of a line, or `otherwise`. */
static size_t read_number(const char *folder, const char *name, const char *key, size_t otherwise)
{
    FILE *file = open_in(folder, name);
    char line[256], *end;
    size_t number = otherwise;

    if (!file)
        return otherwise;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        number = strtoull(line + strlen(key), &end, 10);
        if (end == line + strlen(key))
            number = otherwise;
        break;
    }
    (void)fclose(file);
    return number;
}

static size_t read_meminfo(const char *root, const char *key, size_t otherwise)
{
    return hy_saturating_multiply(read_number(root, "proc/meminfo", key, otherwise), HY_KIB);
}

static size_t headroom_on_machine(const char *root)
{
    const size_t headroom = hy_saturating_add(read_meminfo(root, "MemAvailable:", SIZE_MAX),
                                              read_meminfo(root, "SwapFree:", 0));

    if (read_number(root, "proc/sys/vm/overcommit_memory", "", 0) != STRICT_OVERCOMMIT)
        return headroom;
    return hy_min(headroom, hy_saturating_subtract(read_meminfo(root, "CommitLimit:", SIZE_MAX),
                                                   read_meminfo(root, "Committed_AS:", 0)));
}

static void apply_cgroup(hy_headroom_t *headroom, const hierarchy_t *hierarchy, const char *folder)
{
    const size_t limit = read_number(folder, hierarchy->limit, "", SIZE_MAX);
    struct stat identity;

    /* cgroup v1 writes "no limit" as a number near 2^63. */
    if (limit >= SIZE_MAX / 4 || stat(folder, &identity) != 0)
        return;

    size_t used = read_number(folder, hierarchy->usage, "", 0);
    for (size_t i = 0; i < HY_COUNT(hierarchy->reclaimable) && hierarchy->reclaimable[i]; i++)
        used = hy_saturating_subtract(
            used, read_number(folder, "memory.stat", hierarchy->reclaimable[i], 0));
    if (hy_saturating_subtract(limit, used) < headroom->in_cgroup) {
        headroom->in_cgroup = hy_saturating_subtract(limit, used);
        headroom->cgroup = identity.st_ino;
    }
}

/* Every ancestor's limit holds too. In a container, only the mount's own root may exist. */
static void apply_with_ancestors(hy_headroom_t *headroom, const hierarchy_t *hierarchy,
                                 const char *root, const char *cgroup)
{
    const size_t mount_length = strlen(root) + strlen(hierarchy->mount);
    char folder[PATH_MAX];

    if (snprintf(folder, sizeof folder, "%s%s%s", root, hierarchy->mount, cgroup) >=
        (int)sizeof folder)
        return;
    for (char *cut = strchr(folder, '\0'); cut; cut = strrchr(folder + mount_length, '/')) {
        *cut = '\0';
        apply_cgroup(headroom, hierarchy, folder);
    }
}

hy_headroom_t hy_headroom_measure(const char *root)
{
    hy_headroom_t headroom = {.on_machine = headroom_on_machine(root), .in_cgroup = SIZE_MAX};
    FILE *memberships = open_in(root, "proc/self/cgroup");
    char line[PATH_MAX];

    if (!memberships)
        return headroom;
    /* Each line is number:controller:path. */
    while (fgets(line, sizeof line, memberships)) {
        char *rest = line;

        strsep(&rest, ":");

        const char *controller = strsep(&rest, ":"), *cgroup = strsep(&rest, "\n");
        for (size_t i = 0; i < HY_COUNT(hierarchies) && cgroup; i++)
            if (strcmp(controller, hierarchies[i].controller) == 0)
                apply_with_ancestors(&headroom, &hierarchies[i], root, cgroup);
    }
    (void)fclose(memberships);
    return headroom;
}
