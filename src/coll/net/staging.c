#include "coll/net/staging.h"

#include "coll/access.h"

#include <stdlib.h>

char *hy_coll_stage(const char *call, const hy_team_t *team, hy_array_t array, size_t bytes,
                    size_t filled, size_t filled_bytes)
{
    if (bytes == 0 || array.is_direct)
        return array.address;

    char *copy = hy_allocate(call, 1, bytes);
    hy_array_copy(call, team, copy + filled, array.address + filled, filled_bytes, false);
    return copy;
}

void hy_coll_unstage(const char *call, const hy_team_t *team, hy_array_t array, char *work,
                     size_t bytes_written)
{
    if (work == array.address)
        return;
    hy_array_copy(call, team, array.address, work, bytes_written, false);
    hy_coll_flush(call, team);
    free(work);
}
