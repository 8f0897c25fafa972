/* The CPU's distributed locks. */
#ifndef HY_COLL_LOCK_H
#define HY_COLL_LOCK_H

#include <stdbool.h>

void hy_set_lock(const char *call, long *variable);
bool hy_test_lock(const char *call, long *variable);
void hy_clear_lock(const char *call, long *variable);

#endif
