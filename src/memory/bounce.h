/*
 * Bounce buffers: host memory that the PEs of a node map, through which collectives stage arrays
 * that other members cannot reach. A PE keeps those that it has used, so taking one needs no lock.
 */
#ifndef HY_MEMORY_BOUNCE_H
#define HY_MEMORY_BOUNCE_H

#include "memory/region.h"

#define HY_BOUNCE_BYTES (512 * HY_KIB)

/* They lie in this region, so this PE's puts and gets can name them. */
enum { HY_BOUNCE_REGION = HY_REGION_TEAMS + SHMEMX_SPACE_HOST };

/* These are local and thread-safe. No other PE may be using a buffer that is given back. */
char *hy_bounce_take(const char *call);
void hy_bounce_give_back(const char *call, char *buffer);

/*
 * A few teams may each keep a buffer between their collectives. The first returns whether one more
 * may, and the second gives back a buffer that was kept.
 */
bool hy_bounce_try_keep(void);
void hy_bounce_stop_keeping(const char *call, char *buffer);

/* Call this when the host heap closes. */
void hy_bounce_forget_all(void);

#endif
