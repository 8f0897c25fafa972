/* Sets up and clears the block that each team has in GPU memory. */
#ifndef HY_GPU_TEAMS_H
#define HY_GPU_TEAMS_H

/* Sets up the teams that were split off before the GPU was attached. */
void hy_gpu_add_existing_teams(const char *call);

#endif
