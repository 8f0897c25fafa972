/* A library of the outside project's own. */
#ifndef NEIGHBOUR_H
#define NEIGHBOUR_H

#ifdef __cplusplus
extern "C" {
#endif

int neighbour(void);

/* Prints what came to this PE's symmetric `box`. */
void report(const long *box);

#ifdef __cplusplus
}
#endif

#endif
