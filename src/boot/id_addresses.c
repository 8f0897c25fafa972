#include "boot/id_addresses.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

/* A link-local address means nothing without the caller's own interface. */
static bool is_usable(const struct ifaddrs *entry, int family)
{
    const hy_id_address_t *address = (const hy_id_address_t *)entry->ifa_addr;

    return address && entry->ifa_addr->sa_family == family && (entry->ifa_flags & IFF_UP) &&
           (family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&address->ipv6.sin6_addr));
}

static void add_addresses(hy_id_t *id, const struct ifaddrs *list, const char *interface,
                          int family, bool takes_loopback)
{
    const int most = interface ? 1 : family == AF_INET ? HY_ID_MOST_IPV4 : HY_ID_MOST_IPV6;

    id->is_ipv6 = family == AF_INET6;
    for (const struct ifaddrs *entry = list; entry && id->count < most; entry = entry->ifa_next) {
        const hy_id_address_t *address = (const hy_id_address_t *)entry->ifa_addr;

        if (!is_usable(entry, family) ||
            (interface ? strcmp(entry->ifa_name, interface) != 0
                       : !(entry->ifa_flags & IFF_LOOPBACK) == takes_loopback))
            continue;
        if (id->is_ipv6)
            id->ipv6[id->count++] = address->ipv6.sin6_addr;
        else
            id->ipv4[id->count++] = address->ipv4.sin_addr;
    }
}

bool hy_id_find_addresses(hy_id_t *id, const char *interface, hy_reason_t *why)
{
    struct ifaddrs *list;

    if (getifaddrs(&list) != 0)
        return hy_fail(why, "cannot list the network interfaces: %s; check ulimit -n",
                       strerror(errno));
    for (int choice = 0; choice < 4 && id->count == 0; choice++)
        add_addresses(id, list, interface, choice % 2 ? AF_INET6 : AF_INET, choice >= 2);
    freeifaddrs(list);
    if (id->count > 0)
        return true;
    return interface ? hy_fail(
                           why,
                           "HALYARD_ID_INTERFACE=\"%.40s\" is no network interface that is up and "
                           "has an address; name one that ip address shows, such as lo",
                           interface)
                     : hy_fail(why, "no network interface has an address; bring up lo");
}
