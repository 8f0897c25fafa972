#include "progress.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* A launcher gives its PEs pipes, so this goes to the terminal itself, unless the job is behind. */
static int open_terminal(void)
{
    const int terminal = shmem_my_pe() == 0 ? open("/dev/tty", O_WRONLY | O_CLOEXEC) : -1;

    if (terminal < 0 || tcgetpgrp(terminal) == getpgrp())
        return terminal;
    (void)close(terminal);
    return -1;
}

/* The cursor goes back, so that a row of the table overwrites the line. It is only a courtesy. */
static void show(const char *text)
{
    const int terminal = open_terminal();

    if (terminal < 0)
        return;
    (void)dprintf(terminal, "%-48s\r", text);
    (void)close(terminal);
}

void progress_show(const trial_t *trial, int done, int total)
{
    char text[48];

    snprintf(text, sizeof text, "%d%%: testing %s calls on %s memory", 100 * done / total,
             trial->caller->name, trial->memory->name);
    show(text);
}

void progress_hide(void)
{
    show("");
}
