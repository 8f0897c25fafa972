/* Making and destroying teams. */
#ifndef HY_RUNTIME_SPLIT_H
#define HY_RUNTIME_SPLIT_H

#include <shmemx.h>
#include <stdbool.h>

/* What a split is told about one new team. */
typedef struct {
    const shmem_team_config_t *config;
    long mask;
    shmem_team_t *handle;
} hy_new_team_t;

bool hy_split_strided(const char *call, shmem_team_t parent, int start, int stride, int size,
                      hy_new_team_t team);
bool hy_split_2d(const char *call, shmem_team_t parent, int xrange, hy_new_team_t row,
                 hy_new_team_t column);

/* With `takes_last_index` the team gets the last GPU index, where kernels can find it unasked. */
bool hy_team_create(const char *call, const int *pes, int npes, uint64_t tag, hy_new_team_t team,
                    bool takes_last_index);
void hy_team_destroy(const char *call, shmem_team_t handle);
void hy_check_team_config(const char *call, const shmem_team_config_t *config, long mask);

#endif
