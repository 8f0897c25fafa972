#include "util/gpus.h"

#include "util/environment.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

int hy_count_listed_gpus(const char *visible, int on_host)
{
    int listed = 0, instances = 0;

    if (!visible || on_host == 0)
        return on_host;
    /* CUDA stops reading the list at an entry such as -1 or NoDevFiles. */
    while (*visible && strchr("0123456789GM", *visible)) {
        listed++;
        instances += *visible == 'M';
        visible += strcspn(visible, ",");
        visible += strspn(visible, ", ");
    }
    return instances > 0 || listed < on_host ? listed : on_host;
}

static int count_device_files(void)
{
    glob_t files;

    if (glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &files) != 0)
        return 0;

    const int count = (int)files.gl_pathc;
    globfree(&files);
    return count;
}

int hy_count_gpus(void)
{
    return hy_count_listed_gpus(getenv("CUDA_VISIBLE_DEVICES"), count_device_files());
}

int hy_guess_gpus_of_node(void)
{
    const int visible = hy_count_gpus();

    return visible == 1 && !hy_mps_has_socket() ? count_device_files() : visible;
}

bool hy_mps_has_socket(void)
{
    const char *folder = getenv(HY_MPS_PIPES);
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/control", folder ? folder : "/tmp/nvidia-mps");
    return access(path, F_OK) == 0;
}

bool hy_oshrun_says_mps_is(const char *state)
{
    const char *said = getenv(HY_MPS_VARIABLE);

    return said && strcmp(said, state) == 0;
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

int hy_set_gpu_connections(int npes, int ngpus)
{
    char value[16];

    if (getenv(CONNECTIONS))
        return 0;
    snprintf(value, sizeof value, "%d", hy_gpu_connections(npes, ngpus));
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
