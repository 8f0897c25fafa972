/* Leaves a job that needs other hosts to another launcher. */
#ifndef HY_TOOLS_OSHRUN_HANDOVER_H
#define HY_TOOLS_OSHRUN_HANDOVER_H

#include "options.h"

bool handover_is_needed(const options_t *options);

/* Becomes that launcher, or with --dry-run prints its command. `path` is the program's. */
_Noreturn void handover_run(const options_t *options, const char *path);

#endif
