/* One line on the terminal, rewritten a few times a second. */
#include "solver.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define SECONDS_BETWEEN_LINES 0.25

static bool is_shown, has_line;
static double reference, next_time;

bool progress_is_shown(void)
{
    return is_shown;
}

void progress_start(double first_rr)
{
    is_shown = shmem_my_pe() == 0 && isatty(STDERR_FILENO);
    reference = first_rr;
    next_time = seconds() + SECONDS_BETWEEN_LINES;
}

void progress_show(int iterations, double rr)
{
    if (!is_shown || iterations == 0 || seconds() < next_time)
        return;
    fprintf(stderr, "\riteration %d, residual %.2e\033[K", iterations, sqrt(rr / reference));
    has_line = true;
    next_time = seconds() + SECONDS_BETWEEN_LINES;
}

void progress_clear(void)
{
    if (has_line)
        fputs("\r\033[K\n", stderr);
    has_line = false;
}
