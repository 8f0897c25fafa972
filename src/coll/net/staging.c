#include "coll/net/staging.h"

#include "coll/access.h"

#include <stdlib.h>

char *hy_coll_stage(const char *call, const hy_team_t *team, const void *array, size_t bytes,
                    size_t filled, size_t filled_bytes)
{
    if (bytes == 0 || !hy_is_on_gpu(array))
        return (char *)array;

    char *copy = hy_allocate(call, 1, bytes);
    hy_route_get(call, team->context, copy + filled, (const char *)array + filled, filled_bytes,
                 hy_job.pe);
    return copy;
}

void hy_coll_unstage(const char *call, const hy_team_t *team, const void *array, char *work,
                     size_t bytes_written)
{
    if (work == array)
        return;
    hy_route_put(call, team->context, (void *)array, work, bytes_written, hy_job.pe);
    hy_coll_flush(call, team);
    free(work);
}
