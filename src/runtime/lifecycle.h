/* Starting and ending the library, from its constructor to its destructor. */
#ifndef HY_RUNTIME_LIFECYCLE_H
#define HY_RUNTIME_LIFECYCLE_H

#include "team/team.h"
#include <shmemx.h>

/*
 * Unless `nests`, a call on a library that is already running does nothing. `attr` may be NULL, and
 * then the result is 0. It is an error code if `attr` describes another group than the running one.
 */
int hy_init(const char *call, bool nests, const shmemx_init_attr_t *attr);
void hy_finalize(const char *call);
bool hy_is_initialized(void);

/* What a layer above does in each finalize. It is static, and may be registered again. */
typedef struct hy_finalizer {
    void (*drain)(const char *call); /* Unless NULL, completes its work. Also at exit. */
    void (*close)(
        const char *call); /* Unless NULL, communicates once more after all PEs have drained. */
    void (*forget)(const char *call); /* Frees its objects, once no PE communicates. */
    struct hy_finalizer *next;
    atomic_bool is_listed;
} hy_finalizer_t;
void hy_at_finalize(hy_finalizer_t *finalizer);

/* Collective: attaches the GPU if need be, which only the world can. Else one PE says why not. */
bool hy_team_finds_gpu(const char *call, hy_team_t *team);

#endif
