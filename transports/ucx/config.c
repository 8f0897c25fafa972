#include "ucx/config.h"

#include "ucx/rdma.h"
#include "util/settings.h"
#include "util/text.h"

#include <net/if.h>
#include <stdlib.h>
#include <string.h>

/* Returns the settings that UCX has read, each after a newline. The caller frees them. */
static char *print_settings(const char *call, const ucp_config_t *config)
{
    hy_text_t text;

    hy_text_open(call, &text);
    fputc('\n', text.stream);
    hy_ucx.ucp_config_print(config, text.stream, NULL, UCS_CONFIG_PRINT_CONFIG);
    return hy_text_close(call, &text);
}

/* The caller frees the value. */
static char *read_setting(const char *call, const char *settings, const char *name)
{
    char label[64];

    snprintf(label, sizeof label, "\nUCX_%s=", name);

    const char *line = strstr(settings, label), *value = line ? line + strlen(label) : "";
    const size_t length = strcspn(value, "\n");
    return memcpy(hy_allocate(call, 1, length + 1), value, length);
}

static bool has_value(const char *call, const char *settings, const char *name, const char *value)
{
    char *found = read_setting(call, settings, name);
    const bool is_same = strcmp(found, value) == 0;

    free(found);
    return is_same;
}

/* UCX 1.13 has no such setting, and one rail. */
static bool has_several_rails(const char *call, const char *settings)
{
    return !has_value(call, settings, "MAX_RMA_RAILS", "1") &&
           !has_value(call, settings, "MAX_RMA_RAILS", "");
}

static bool modify(ucp_config_t *config, const char *name, const char *value, hy_reason_t *why)
{
    return hy_ucx_try(why, "configure UCX", hy_ucx.ucp_config_modify(config, name, value));
}

/* `devices` is a value of UCX_NET_DEVICES. */
static bool allows(const char *devices, const char *name)
{
    const bool is_negated = *devices == '^';

    if (strcmp(devices, "all") == 0)
        return true;
    for (const char *entry = devices + is_negated; *entry; entry += strspn(entry, ",")) {
        const size_t length = strcspn(entry, ",");

        if (length == strlen(name) && strncmp(entry, name, length) == 0)
            return !is_negated;
        entry += length;
    }
    return is_negated;
}

/* TCP stays, for hosts that have no such port. */
static bool use_only_port(const char *call, ucp_config_t *config, const char *devices,
                          const hy_port_t *port, hy_reason_t *why)
{
    struct if_nameindex *interfaces = if_nameindex();
    hy_text_t list;

    if (hy_settings.debug)
        hy_warn(call, "takes the RDMA port %s", port->name);
    hy_check_system(call, "list the network interfaces", interfaces ? 0 : -1);
    hy_text_open(call, &list);
    fputs(port->name, list.stream);
    for (const struct if_nameindex *interface = interfaces; interface && interface->if_name;
         interface++)
        if (allows(devices, interface->if_name))
            fprintf(list.stream, ",%s", interface->if_name);
    if_freenameindex(interfaces);

    char *narrowed = hy_text_close(call, &list);
    const bool is_set = modify(config, "NET_DEVICES", narrowed, why);
    free(narrowed);
    return is_set;
}

/* Each NIC pins a registered page again, so they share the limit. */
static bool choose_ports(const char *call, ucp_config_t *config, const char *devices,
                         hy_ucx_use_t use, hy_reason_t *why)
{
    hy_port_t ports[HY_MOST_DEVICES];
    const int active = hy_rdma_list_ports(ports);
    const bool are_listed = strcmp(devices, "all") != 0 && *devices != '^';
    const size_t limit = hy_rdma_pin_limit();
    int count = 0;

    for (int i = 0; i < active; i++)
        if (allows(devices, ports[i].name))
            ports[count++] = ports[i];

    const hy_port_t *port = use.npes == 0 ? NULL
                                          : hy_choose_port(ports, count, are_listed, use.host_rank,
                                                           use.host_size, use.processors);
    if (count > 0 && limit != SIZE_MAX)
        hy_ucx_setup.pin_limit = limit / (size_t)(port ? 1 : count);
    return !port || use_only_port(call, config, devices, port, why);
}

bool hy_ucx_configure(const char *call, ucp_config_t *config, hy_ucx_use_t use, hy_reason_t *why)
{
    char *settings = print_settings(call, config),
         *devices = read_setting(call, settings, "NET_DEVICES");
    const bool has_all_transports = has_value(call, settings, "TLS", "all"),
               has_all_devices = strcmp(devices, "all") == 0;

    hy_ucx_setup = (hy_ucx_setup_t){.is_chosen_by_user = !has_all_transports || !has_all_devices,
                                    .has_several_rails = has_several_rails(call, settings),
                                    .pin_limit = SIZE_MAX};
    free(settings);

    const bool has_devices = has_all_devices && use.npes > 0 && use.host_size == use.npes
                                 ? modify(config, "NET_DEVICES", "lo", why)
                                 : choose_ports(call, config, devices, use, why);
    free(devices);

    /* Halyard has its own transports within a node, and UCX's can leave files behind. */
    const char *transports =
        hy_ucx_setup.pin_limit < HY_LEAST_PIN_LIMIT ? "^sm,cuda_ipc,ib" : "^sm,cuda_ipc";
    if (!has_devices || (has_all_transports && !modify(config, "TLS", transports, why)))
        return false;

    /*
     * UCX would register the one cuMemCreate piece in which a range starts, in place of the range.
     * It can have that piece's bounds from the program's MPI, so the user's value does not stand.
     */
    return modify(config, "MEMTYPE_REG_WHOLE_ALLOC_TYPES", "", why);
}
