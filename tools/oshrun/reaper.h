/*
 * The reaper: a process that kills the job's processes and removes its folder if oshrun is killed.
 * It recognises those processes by a variable that they inherit.
 */
#ifndef HY_TOOLS_OSHRUN_REAPER_H
#define HY_TOOLS_OSHRUN_REAPER_H

#include <sys/types.h>

/* Call this before any thread exists. Returns the reaper's process id. oshrun stops it on exit. */
pid_t reaper_start(const char *folder);

#endif
