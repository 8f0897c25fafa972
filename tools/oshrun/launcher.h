/* Finding a PMIx launcher that can start PEs on other hosts. */
#ifndef HY_TOOLS_OSHRUN_LAUNCHER_H
#define HY_TOOLS_OSHRUN_LAUNCHER_H

#include <stdbool.h>

/* From Open MPI 5 on, mpirun takes prterun's options. */
typedef enum {
    LAUNCHER_UNSUPPORTED,
    LAUNCHER_SRUN,
    LAUNCHER_PRTERUN,
    LAUNCHER_OLD_MPIRUN
} dialect_t;

typedef struct {
    char *command; /* A bare name if that finds it in PATH, else its path. */
    dialect_t dialect;
} launcher_t;

/* `wanted` is a name, a path, or NULL for any. Dies if there is none. */
launcher_t launcher_find(const char *wanted, bool prefers_srun);

#endif
