/*
 * A process that outlives oshrun, to clean up if that is killed. It
 * knows the job's processes by a variable that they inherit.
 */
#ifndef HY_TOOLS_OSHRUN_KEEPER_H
#define HY_TOOLS_OSHRUN_KEEPER_H

#include <sys/types.h>

/* Call before any thread exists. Returns its process id. It is dismissed when oshrun exits. */
pid_t keeper_start(const char *folder);

#endif
