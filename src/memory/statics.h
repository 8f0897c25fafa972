/* Makes the executable's static data symmetric. */
#ifndef HY_MEMORY_STATICS_H
#define HY_MEMORY_STATICS_H

#include "util/base.h"

typedef enum {
    HY_STATICS_MAPPED,
    HY_STATICS_BY_REQUEST, /* Some PE could not move or map it, so the owners must serve it. */
    HY_STATICS_DIFFER      /* The PEs run different executables: nothing static is symmetric. */
} hy_statics_t;

/* Collective. */
hy_statics_t hy_statics_open(const char *call, int npes);
void hy_statics_close(const char *call);

#endif
