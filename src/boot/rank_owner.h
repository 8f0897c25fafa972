/*
 * Which process is the PE. A launcher gives a rank in variables, which the PE's children inherit
 * too. So the first process that uses the library adds a variable that names itself.
 */
#ifndef HY_BOOT_RANK_OWNER_H
#define HY_BOOT_RANK_OWNER_H

#include <stdbool.h>

/* Whether this process descends from the PE that the launcher's variables describe. */
bool hy_rank_is_owned_by_ancestor(void);

/* The programs that this process starts from now on are not the PE. */
void hy_rank_claim(const char *call);

/* The same, unless the library may only have been preloaded into a wrapper such as a shell. */
void hy_rank_claim_at_load(void);

#endif
