/* The names of this machine. */
#ifndef HY_TOOLS_OSHRUN_MACHINE_H
#define HY_TOOLS_OSHRUN_MACHINE_H

#include <stdbool.h>

/* Without its domain. */
const char *machine_name(void);

/* Whether `host` is this machine's name, localhost or one of its addresses. Asks no name server. */
bool machine_has_name(const char *host);

#endif
