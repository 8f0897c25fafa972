/*
 * Three PEs are in three teams of two, so each has gaps that the others lack. Agreeing on a buffer
 * must take few syncs all the same, and must reuse what is freed.
 */
#include "../support/check.h"
#include "runtime/team_block.h"

enum { TEAMS = 3, BLOCKS = 100, BYTES = 1024, LAPS = 4, MOST_SYNCS = 60 };

static hy_team_t *teams[TEAMS];
static char *blocks[TEAMS][2 * BLOCKS];

static char *take(hy_team_t *team)
{
    const uint32_t before = hy_team_on_node(team)->sync_count;
    char *block = hy_team_block_take("test", team, SHMEMX_SPACE_HOST, BYTES);

    /* Between nodes, each is two syncs of the node team. */
    CHECK(block &&
          hy_team_on_node(team)->sync_count - before <= MOST_SYNCS * (team->node_team ? 2 : 1));
    return block;
}

int main(void)
{
    const int starts[TEAMS] = {0, 1, 0}, strides[TEAMS] = {1, 1, 2};
    char *highest = NULL;

    shmem_init();
    for (int t = 0; t < TEAMS; t++) {
        shmem_team_t team;

        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, starts[t], strides[t], 2, NULL, 0,
                                       &team) == 0);
        teams[t] = team == SHMEM_TEAM_INVALID ? NULL : hy_team_of("test", team);
    }
    for (int i = 0; i < BLOCKS; i++)
        for (int t = 0; t < TEAMS; t++)
            if (teams[t])
                highest = blocks[t][i] = take(teams[t]);

    /* Above those, the first team keeps replacing its oldest block. */
    for (int i = 0; i < LAPS * BLOCKS && teams[0]; i++) {
        char **block = &blocks[0][BLOCKS + i % BLOCKS];

        hy_team_block_release("test", SHMEMX_SPACE_HOST, *block);
        *block = take(teams[0]);
        CHECK(*block < highest + 5 * BLOCKS * BYTES / 2);
    }
    shmem_finalize();
    return 0;
}
