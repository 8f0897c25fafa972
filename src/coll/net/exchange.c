#include "coll/net/exchange.h"

#include "coll/combine.h"
#include "coll/net/staging.h"
#include "coll/node/exchange.h"
#include "team/sync.h"

#include <stdlib.h>

/* A root waits for no receiver, so a sync now and then bounds what they have to buffer. */
static bool is_sync_due(hy_team_t *team, size_t bytes)
{
    const size_t least_counted = 32 * HY_KIB, most_ahead = 16 * HY_MIB;

    team->broadcast_bytes = hy_saturating_add(team->broadcast_bytes, hy_max(bytes, least_counted));
    if (team->broadcast_bytes < most_ahead)
        return false;
    team->broadcast_bytes = 0;
    return true;
}

void hy_coll_net_broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                           size_t bytes, int root, bool wants)
{
    const bool is_root = team->me == root;
    const bool root_is_on_node = hy_run_of(&team->node_runs, root) == team->own_run;
    const int local_root = root_is_on_node ? root - hy_team_node_start(team) : 0;
    const void *array = is_root ? source : dest;
    const hy_signature_t signature = hy_signature(HY_SYNC_BROADCAST, (uint32_t)root, bytes);
    const bool moves = team->node_team->me == local_root && bytes > 0;

    if (!team->is_negotiated)
        hy_sync(call, is_sync_due(team, bytes) ? team : team->node_team, signature);

    const hy_array_t moved = hy_array_check(call, array, moves ? bytes : 0, 1, is_root);
    char *work = hy_coll_stage(call, team, moved, bytes, 0, is_root ? bytes : 0);
    hy_leaders_broadcast(call, team, work, bytes, root, !team->is_negotiated);
    hy_array_write_back(call, team, moved.address, work, is_root ? 0 : bytes, NULL);
    if (bytes == 0)
        return;
    hy_coll_node_broadcast(call, team->node_team, dest, array, bytes, local_root,
                           wants && (is_root || !moves));
}

/* Each node team has collected its shares in its block of dest. Only the leader has `offsets`. */
static void share_blocks(const char *call, hy_team_t *team, hy_signature_t signature, char *dest,
                         const size_t *offsets, size_t total)
{
    if (offsets) {
        const size_t begin = offsets[team->own_run], end = offsets[team->own_run + 1];
        const hy_array_t array = hy_array_dest(call, dest, total, 1);
        char *work = hy_coll_stage(call, team, array, total, begin, end - begin);

        if (total > 0 && total <= HY_LEADERS_EAGER_BYTES) {
            char all[HY_LEADERS_EAGER_BYTES];

            memset(all, 0, total);
            memcpy(all + begin, work + begin, end - begin);
            hy_leaders_allreduce(call, team, signature, all, total,
                                 hy_combiner(HALYARD_OR, 1, total));
            memcpy(work, all, total);
        } else {
            hy_leaders_allreduce(call, team, signature, NULL, 0, NULL);
            hy_leaders_allgather(call, team, (hy_blocks_t){work, offsets});
        }
        hy_array_write_back(call, team, array.address, work, total, NULL);
    }
    hy_coll_node_broadcast(call, team->node_team, dest, dest, total, 0, !offsets);
}

static size_t *new_offsets(const char *call, const hy_team_t *team, size_t step)
{
    size_t *offsets = hy_allocate(call, (size_t)team->node_runs.count + 1, sizeof *offsets);

    for (int run = 0; run <= team->node_runs.count; run++)
        offsets[run] = (size_t)run * step;
    return offsets;
}

void hy_coll_net_fcollect(const char *call, hy_team_t *team, void *dest, const void *source,
                          size_t bytes)
{
    const size_t total = hy_saturating_multiply(bytes, (size_t)team->size);
    size_t *offsets = team->node_team->me == 0 ? new_offsets(call, team, 0) : NULL;

    (void)hy_array_dest(call, dest, total, 1);
    for (int run = 0; offsets && run <= team->node_runs.count; run++)
        offsets[run] = bytes * (size_t)team->node_runs.firsts[run];
    hy_coll_node_fcollect(call, team->node_team,
                          (char *)dest + bytes * (size_t)hy_team_node_start(team), source, bytes);
    share_blocks(call, team, hy_signature(HY_SYNC_FCOLLECT, 0, bytes), dest, offsets, total);
    free(offsets);
}

/* The leaders work out where each node's shares go, from the total size of each node's. */
static size_t *agree_on_offsets(const char *call, const hy_team_t *team, hy_signature_t signature,
                                size_t own_bytes)
{
    size_t *offsets = new_offsets(call, team, 0), *words = new_offsets(call, team, sizeof *words);

    offsets[team->own_run + 1] = own_bytes;
    hy_leaders_allreduce(call, team, signature, NULL, 0, NULL);
    hy_leaders_allgather(call, team, (hy_blocks_t){(char *)&offsets[1], words});
    free(words);
    for (int run = 0; run < team->node_runs.count; run++)
        offsets[run + 1] = hy_saturating_add(offsets[run], offsets[run + 1]);
    return offsets;
}

void hy_coll_net_collect(const char *call, hy_team_t *team, void *dest, const void *source,
                         size_t bytes)
{
    const hy_signature_t signature = hy_signature(HY_SYNC_COLLECT, 0, 0);
    hy_team_t *node_team = team->node_team;
    size_t *offsets = NULL, own_bytes = 0;
    struct {
        size_t begin, total;
    } plan = {0};

    hy_sync_with_data(call, node_team, signature, &bytes, sizeof bytes);
    if (node_team->me == 0) {
        for (int member = 0; member < node_team->size; member++)
            own_bytes =
                hy_saturating_add(own_bytes, *(const size_t *)hy_sync_data(node_team, member));
        offsets = agree_on_offsets(call, team, signature, own_bytes);
        plan.begin = offsets[team->own_run];
        plan.total = offsets[team->node_runs.count];
    }
    hy_sync_with_data(call, node_team, signature, &plan, sizeof plan);
    memcpy(&plan, hy_sync_data(node_team, 0), sizeof plan);
    if (plan.total > 0) {
        (void)hy_array_dest(call, dest, plan.total, 1);
        hy_coll_node_collect(call, node_team, (char *)dest + plan.begin, source, bytes);
        share_blocks(call, team, signature, dest, offsets, plan.total);
    }
    free(offsets);
}
