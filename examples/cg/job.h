/* Failing, allocating and adding up, as every part of the solver does them. */
#ifndef CG_JOB_H
#define CG_JOB_H

#include <shmemx.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints a line that names this PE, and ends the job. */
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* Collective. If any PE has a complaint, the first such prints it and all exit. */
void agree(const char *complaint);

/* For what the library returns. It has printed the details. */
void check_halyard(int code);

/* Zeroed, and never NULL. The second is collective, and takes the most that a PE asks for. */
void *allocate(size_t count, size_t size);
void *allocate_symmetric(shmemx_space_t space, size_t count, size_t size);

/* Collective. */
double sum_over_pes(double value);
double max_over_pes(double value);

double seconds(void);

#ifdef __cplusplus
}
#endif

#endif
