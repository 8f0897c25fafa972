/* What a bulletin proves of whether its PEs will ever go on. */
#ifndef HY_UTIL_STILLNESS_H
#define HY_UTIL_STILLNESS_H

#include "util/bulletin.h"

/* Waits that have overlapped for so long were not ended by anything that was under way before. */
enum { HY_STILL_MS = 250 };

/* It travels between hosts in 16 bits. */
typedef struct {
    uint16_t milliseconds : 14; /* For which all PEs have been waiting together. */
    uint16_t has_waiter : 1;    /* Not all are in the job's last meeting. */
    uint16_t is_doubtful : 1;   /* Another thread might yet end a wait. */
} hy_stillness_t;

hy_stillness_t hy_stillness_of(const hy_bulletin_t *bulletin);

/* Whether the PE's program has one thread, and nothing else that runs for it. It takes system
 * calls. */
bool hy_page_is_single_minded(const hy_page_t *page);

#endif
