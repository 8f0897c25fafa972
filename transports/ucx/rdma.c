#include "ucx/rdma.h"

#include <glob.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEVICES "/sys/class/infiniband"

typedef struct {
    char bus_id[32];
    hy_port_t port;
} found_port_t;

static hy_name_t attribute_of(const char *folder, const char *name)
{
    char path[256];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    return hy_read_line(path);
}

/* `folder` is DEVICES/NAME/ports/NUMBER. The ports of a subnet have one prefix and one manager. */
static found_port_t describe_port(const char *folder)
{
    const char *device = folder + strlen(DEVICES "/");
    found_port_t found = {.port.rate = (int)strtol(attribute_of(folder, "rate").text, NULL, 10)};
    char path[256];

    snprintf(found.port.name, sizeof found.port.name, "%.*s:%s", (int)strcspn(device, "/"), device,
             basename(folder));
    if (strstr(attribute_of(folder, "link_layer").text, "InfiniBand"))
        snprintf(found.port.subnet, sizeof found.port.subnet, "%.19s %.10s",
                 attribute_of(folder, "gids/0").text, attribute_of(folder, "sm_lid").text);
    snprintf(path, sizeof path, "%s/../../device", folder);

    char *on_bus = realpath(path, NULL);
    snprintf(found.bus_id, sizeof found.bus_id, "%s", on_bus ? basename(on_bus) : "");
    free(on_bus);
    hy_processors_near(found.bus_id, &found.port.processors);
    return found;
}

static int by_bus_id(const void *a, const void *b)
{
    const found_port_t *first = a, *second = b;
    const int order = strcmp(first->bus_id, second->bus_id);

    return order != 0 ? order : strcmp(first->port.name, second->port.name);
}

int hy_rdma_list_ports(hy_port_t ports[HY_MOST_DEVICES])
{
    found_port_t found[HY_MOST_DEVICES];
    glob_t folders;
    int count = 0;

    /* A container lists its host's devices even if it has not been given them. */
    if (access("/dev/infiniband", F_OK) != 0 || glob(DEVICES "/*/ports/*", 0, NULL, &folders) != 0)
        return 0;
    for (size_t i = 0; i < folders.gl_pathc && count < HY_MOST_DEVICES; i++)
        if (strstr(attribute_of(folders.gl_pathv[i], "state").text, ": ACTIVE"))
            found[count++] = describe_port(folders.gl_pathv[i]);
    globfree(&folders);
    qsort(found, (size_t)count, sizeof *found, by_bus_id);
    for (int i = 0; i < count; i++)
        ports[i] = found[i].port;
    return count;
}

bool hy_rdma_is_present(void)
{
    hy_port_t ports[HY_MOST_DEVICES];

    return hy_rdma_list_ports(ports) > 0;
}

bool hy_rdma_names_device(const char *words)
{
    for (size_t length; (length = strcspn(words += strspn(words, " "), " \n")) > 0;
         words += length) {
        char path[256];

        snprintf(path, sizeof path, DEVICES "/%.*s", (int)length, words);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Containers often get the capability in place of a higher limit. */
size_t hy_rdma_pin_limit(void)
{
    struct __user_cap_header_struct self = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3] = {0};
    struct rlimit limit;

    if ((syscall(SYS_capget, &self, capabilities) == 0 &&
         (capabilities[0].effective & CAP_TO_MASK(CAP_IPC_LOCK))) ||
        getrlimit(RLIMIT_MEMLOCK, &limit) != 0)
        return SIZE_MAX;
    return (size_t)limit.rlim_cur;
}
