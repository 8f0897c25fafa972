#include "machine.h"

#include "message.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static char full_name[HOST_NAME_MAX + 1], short_name[HOST_NAME_MAX + 1];

const char *machine_name(void)
{
    if (!*full_name) {
        must("read this machine's name", gethostname(full_name, sizeof full_name));
        memcpy(short_name, full_name, strcspn(full_name, "."));
    }
    return short_name;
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

bool machine_is_called(const char *host)
{
    struct in_addr address;

    if (inet_pton(AF_INET, host, &address) == 1)
        return has_address(address);
    return strcasecmp(host, machine_name()) == 0 || strcasecmp(host, full_name) == 0 ||
           strcasecmp(host, "localhost") == 0 || strcasecmp(host, "localhost.localdomain") == 0;
}
