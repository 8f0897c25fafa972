/* The command line. */
#ifndef HY_TOOLS_OSHTEST_OPTIONS_H
#define HY_TOOLS_OSHTEST_OPTIONS_H

#include <stddef.h>

enum { STATUS_USAGE = 2 };

typedef struct {
    size_t seconds;   /* For all ordering tests together. */
    const char *json; /* A path, "-" for standard output, or NULL. */
} options_t;

/* It exits after the help, the version or a mistake, which only a job's first process prints. */
options_t options_parse(int argc, char **argv);

#endif
