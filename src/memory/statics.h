/* Makes the executable's static data symmetric. */
#ifndef HY_MEMORY_STATICS_H
#define HY_MEMORY_STATICS_H

#include "util/base.h"

typedef enum {
    HY_STATICS_MAPPED,
    HY_STATICS_BY_REQUEST, /* Some PE could not move or map it, so the owners must serve it. */
    HY_STATICS_DIFFER      /* The PEs run different executables: nothing static is symmetric. */
} hy_statics_t;

/* Local. Returns whether this PE could map the node's static data. */
bool hy_statics_reserve(void);

/* Collective, after hy_statics_reserve. All PEs pass the same arguments. */
void hy_statics_open(const char *call, hy_statics_t mode, bool same_constants);
void hy_statics_close(const char *call);

#endif
