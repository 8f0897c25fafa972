/* The addresses at which a unique ID's server can be reached. */
#ifndef HY_BOOT_ID_ADDRESSES_H
#define HY_BOOT_ID_ADDRESSES_H

#include "boot/id_wire.h"

/*
 * Gives the ID the addresses of the host's network interfaces, or the first of the one named
 * `interface`. It takes IPv6 only where there is no IPv4, and loopback only where there is nothing
 * else.
 */
bool hy_id_find_addresses(hy_id_t *id, const char *interface, hy_reason_t *why);

#endif
