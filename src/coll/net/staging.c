#include "coll/net/staging.h"

char *hy_coll_stage(const char *call, const hy_team_t *team, hy_array_t array, size_t bytes,
                    size_t filled, size_t filled_bytes)
{
    if (bytes == 0 || array.is_direct)
        return array.address;

    char *copy = hy_allocate(call, 1, bytes);
    hy_array_copy(call, team, copy + filled, array.address + filled, filled_bytes, false);
    return copy;
}
