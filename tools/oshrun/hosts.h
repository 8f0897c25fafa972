/* The hosts that the user lists, in --host or in a host file. */
#ifndef HY_TOOLS_OSHRUN_HOSTS_H
#define HY_TOOLS_OSHRUN_HOSTS_H

#include "util/base.h"

typedef struct {
    char *name;
    bool is_local;
    int slots, max_slots;
    int npes; /* Set by placement_plan. */
} host_t;

/* Each host once, in the order of first mention. All zeros is an empty list. */
typedef struct {
    host_t *at;
    int count;
    bool has_slots; /* Some host has a number, or is repeated. */
} hosts_t;

/* These die on bad input. */
void hosts_add_list(hosts_t *hosts, const char *list);
void hosts_add_file(hosts_t *hosts, const char *path);

#endif
