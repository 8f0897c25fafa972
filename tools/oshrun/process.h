/* Starting and ending child processes. None outlives oshrun. */
#ifndef HY_TOOLS_OSHRUN_PROCESS_H
#define HY_TOOLS_OSHRUN_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    const char *path;
    char **arguments, **environment;
    int standard[3];     /* The child's descriptors 0, 1 and 2. */
    int death_signal;    /* What it gets if oshrun is killed. */
    int (*prepare)(int); /* NULL, or runs in the child and returns -1 with errno on failure. */
    int prepare_argument;
} process_t;

/* Call first. It also fills the standard descriptors that are closed. */
void process_open_null(void);

/*
 * Call before any thread or exit handler exists, because it may return in a new process. From then
 * on all children are the job's. Returns a descriptor for the signals that oshrun handles.
 */
int process_prepare(int npes);

/* Whether a signal that ends the job is waiting to be read. */
bool process_has_termination_signal(void);

/* A descriptor of /dev/null. */
int process_null(void);

/* Returns the child's id, or -1 with errno set if it could not start its program. */
pid_t process_start(const process_t *process);

/* Kills the orphans that the PEs' wrappers have left to us. Two children are left alone. */
void process_kill_orphans(pid_t spared, pid_t also_spared);

/* Whether any of those still runs. */
bool process_has_orphans(pid_t spared, pid_t also_spared);

#endif
