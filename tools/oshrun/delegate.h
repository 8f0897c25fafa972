/* Delegates a job that needs other hosts to srun, prterun or mpirun. */
#ifndef HY_TOOLS_OSHRUN_DELEGATE_H
#define HY_TOOLS_OSHRUN_DELEGATE_H

#include "options.h"

bool delegate_is_needed(const options_t *options);

/* Executes that launcher, or with --dry-run prints its command. `path` is the program's. */
_Noreturn void delegate_run(const options_t *options, const char *path);

#endif
