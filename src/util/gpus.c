#include "util/gpus.h"

#include "util/environment.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONNECTIONS "CUDA_DEVICE_MAX_CONNECTIONS"

/* This variable has the same value as that one if Halyard has chosen it, and not the user. */
#define CHOSEN_CONNECTIONS "HALYARD_CONNECTIONS"

/*
 * A stream that waits holds up others that share its connection, so more is better. But the MPS
 * clients of a GPU draw theirs from one pool, and a client that finds it empty cannot start: on an
 * H200, three clients with 32 each fit, and four do not.
 */
enum { MOST_CONNECTIONS = 32, FEWEST_CONNECTIONS = 2, CONNECTIONS_PER_GPU = 64 };

/* Connections are left for a second context, since a PE cannot know yet if it will need one. */
enum { CONTEXTS_OF_A_PE = 2 };

int hy_count_gpus(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    glob_t files;
    int count = 0, listed = 0;

    if (glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &files) == 0) {
        count = (int)files.gl_pathc;
        globfree(&files);
    }
    if (!visible)
        return count;
    /* CUDA stops reading the list at an entry such as -1 or NoDevFiles. */
    while (*visible && strchr("0123456789GM", *visible)) {
        listed++;
        visible += strcspn(visible, ",");
        visible += strspn(visible, ", ");
    }
    return listed < count ? listed : count;
}

int hy_gpu_connections(int npes, int ngpus)
{
    const int sharers = ngpus > 0 ? (npes + ngpus - 1) / ngpus : 1;
    int connections = MOST_CONNECTIONS;

    while (connections > FEWEST_CONNECTIONS &&
           sharers * CONTEXTS_OF_A_PE > CONNECTIONS_PER_GPU / connections)
        connections /= 2;
    return connections;
}

int hy_set_gpu_connections(int npes)
{
    char value[16];

    if (getenv(CONNECTIONS))
        return 0;
    snprintf(value, sizeof value, "%d", hy_gpu_connections(npes, hy_count_gpus()));
    return hy_environment_set(CHOSEN_CONNECTIONS, value) == 0
               ? hy_environment_set(CONNECTIONS, value)
               : -1;
}

int hy_unset_chosen_gpu_connections(void)
{
    const char *value = getenv(CONNECTIONS), *chosen = getenv(CHOSEN_CONNECTIONS);

    if (value && chosen && strcmp(value, chosen) == 0 && unsetenv(CONNECTIONS) != 0)
        return -1;
    return unsetenv(CHOSEN_CONNECTIONS);
}

int hy_choose_gpu(int pe, int npes, const cpu_set_t *of_pe, int ngpus, const cpu_set_t *near_gpu)
{
    const int capacity = (npes + ngpus - 1) / ngpus;
    int load[HY_MOST_GPUS] = {0};
    int chosen = 0;

    for (int placed = 0; placed <= pe; placed++) {
        int lowest = 2 * capacity;

        for (int gpu = 0; gpu < ngpus; gpu++) {
            const int cost =
                load[gpu] + (hy_processors_overlap(&of_pe[placed], &near_gpu[gpu]) ? 0 : capacity);

            if (load[gpu] < capacity && cost < lowest) {
                lowest = cost;
                chosen = gpu;
            }
        }
        load[chosen]++;
    }
    return chosen;
}
