/* How the PEs of a job first find each other: through PMIx, or the program, or not at all. */
#ifndef HY_BOOT_BOOT_H
#define HY_BOOT_BOOT_H

#include "util/base.h"

#include <shmemx.h>

typedef struct {
    int pe, npes;
    uint64_t id;           /* The same on all PEs of a job, and not 0. */
    const uint64_t *hosts; /* A number for each PE's host. NULL stands for one host. */
    bool is_from_attr;     /* Set by shmemx_init_attr, whose next job may have other members. */

    /*
     * Makes `mine` readable by all PEs. It is collective, and may be called only during init. A job
     * of one PE needs neither this nor `lookup`.
     */
    void (*publish)(const char *call, const void *mine, size_t bytes);
    /* Returns what `pe` last published, which is at least `bytes` long. The caller frees it. */
    void *(*lookup)(const char *call, int pe, size_t bytes);
    /* NULL if there is nothing to undo. */
    void (*stop)(const char *call);
    /* Tells the launcher that this process ends in good order. NULL unless it started the job. */
    void (*leave)(void);
} hy_boot_t;

/* The library's constructor calls this, to find out whether a launcher started the process. */
void hy_boot_prepare(void);

/* Whether a launcher has started this process, and so ends the job if it dies. */
bool hy_boot_is_launched(void);

/* Each init calls this, so that programs which this process starts are jobs of their own. */
void hy_boot_claim_rank(const char *call);

/* Starts through PMIx if a launcher has started this process, and otherwise as a job of one PE. */
hy_boot_t hy_boot_start(const char *call);

/* Guesses from the variables of well-known launchers, for choices that must precede PMIx_Init. */
int hy_boot_guess_npes_on_node(void);

#endif
