/* oshrun's command line. */
#ifndef HY_TOOLS_OSHRUN_OPTIONS_H
#define HY_TOOLS_OSHRUN_OPTIONS_H

#include "hosts.h"
#include "words.h"

/* Each enumeration follows the order of its option's choices. */
typedef enum {
    BIND_SHARE,
    BIND_NONE,
    BIND_HWTHREAD,
    BIND_CORE,
    BIND_NUMA,
    BIND_PACKAGE,
    BIND_SOCKET
} bind_t;
typedef enum { MPS_AUTO, MPS_ON, MPS_OFF } mps_t;

typedef struct {
    int npes;
    bind_t bind_to;
    bool report_bindings, tags_output;
    size_t timeout; /* In seconds. 0 for none. */
    mps_t mps;
    const char *profile_folder; /* NULL for no profile. */
    hosts_t hosts;              /* Those that get PEs; empty if none were listed. */
    bool oversubscribe, dry_run;
    const char *launcher; /* NULL leaves the choice to oshrun. */
    words_t launcher_arguments;
    words_t exported; /* Each -x, as NAME or NAME=VALUE. */
    char **command;   /* The program and its arguments. */
} options_t;

/* Applies each -x to this process's environment. Exits on --help, --version and bad input. */
options_t options_parse(char **argv);

/* Does what -x does. */
void options_export(options_t *options, const char *text);

#endif
