/* Argument checks of the slow paths. Each ends the job with a message if it fails. */
#ifndef HY_CORE_CHECK_H
#define HY_CORE_CHECK_H

#include "memory/segment.h"

/* `npes` is the size of the team that numbers `pe`. */
void hy_check_pe(const char *call, int pe, int npes);

/* `name` is the parameter's, such as "dest". `bytes` is not 0. Only a readable range may be const.
 */
hy_place_t hy_check_readable(const char *call, const char *name, const void *address, size_t bytes);
hy_place_t hy_check_symmetric(const char *call, const char *name, const void *address,
                              size_t bytes);

/* The same for a word that is accessed atomically, and so must be aligned. */
hy_place_t hy_check_word(const char *call, const char *name, const void *address, size_t size);

void hy_check_local(const char *call, const char *name, const void *address);
void hy_check_aligned(const char *call, const char *name, const void *address, size_t size);

/* `choices` says what can be passed besides 0. */
void hy_check_flags(const char *call, const char *name, long flags, long known,
                    const char *choices);

void hy_check_comparison(const char *call, int cmp);
void hy_check_signal_op(const char *call, int sig_op);
void hy_check_space(const char *call, shmemx_space_t space);

#endif
