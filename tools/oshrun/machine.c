#include "machine.h"

#include "message.h"
#include "util/system.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <string.h>
#include <strings.h>

const char *machine_name(void)
{
    static hy_name_t name;

    if (!*name.text) {
        name = hy_host_name();
        name.text[strcspn(name.text, ".")] = '\0';
    }
    return name.text;
}

static bool has_address(struct in_addr address)
{
    struct ifaddrs *devices;
    bool found = ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;

    must("list this machine's addresses", getifaddrs(&devices));
    for (const struct ifaddrs *device = devices; device; device = device->ifa_next)
        if (device->ifa_addr && device->ifa_addr->sa_family == AF_INET)
            found |= ((struct sockaddr_in *)device->ifa_addr)->sin_addr.s_addr == address.s_addr;
    freeifaddrs(devices);
    return found;
}

bool machine_has_name(const char *host)
{
    struct in_addr address;

    if (inet_pton(AF_INET, host, &address) == 1)
        return has_address(address);
    return strcasecmp(host, machine_name()) == 0 || strcasecmp(host, hy_host_name().text) == 0 ||
           strcasecmp(host, "localhost") == 0 || strcasecmp(host, "localhost.localdomain") == 0;
}
