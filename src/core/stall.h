/*
 * Ends a job whose waits can never end: those for a PE that has exited without finalizing, and
 * those of two PEs for each other. An early exit is no fault by itself, so this needs proof.
 */
#ifndef HY_CORE_STALL_H
#define HY_CORE_STALL_H

#include "util/memos.h"

hy_memo_judge_t hy_stall_judge;

/* Ends the job if `pe` is on this host, and has exited without finalizing. */
void hy_stall_reject_if_exited(const char *call, int pe);

#endif
