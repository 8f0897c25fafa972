#include "placement.h"

#include "count.h"
#include "message.h"

#include <stdlib.h>

/* Returns how many PEs are left over. */
static int fill_slots(hosts_t *hosts, int left)
{
    for (host_t *host = hosts->at; host < hosts->at + hosts->count; host++) {
        host->npes = host->slots < left ? host->slots : left;
        left -= host->npes;
    }
    return left;
}

/* Adds PEs to the hosts round-robin. Returns how many PEs are left over. */
static int overfill(hosts_t *hosts, int left)
{
    for (int before = 0; left != before;) {
        before = left;
        for (int i = 0; i < hosts->count && left > 0; i++)
            if (hosts->at[i].npes < hosts->at[i].max_slots) {
                hosts->at[i].npes++;
                left--;
            }
    }
    return left;
}

int placement_plan(hosts_t *hosts, int npes, bool oversubscribe)
{
    const int wanted = npes ? npes : MOST_PES + 1;
    int left = fill_slots(hosts, wanted);

    if (!npes && !left)
        die(STATUS_USAGE, "the hosts have more than %d slots; pass -n", MOST_PES);
    if (!npes)
        return wanted - left;
    if (left && hosts->has_slots && !oversubscribe)
        die(STATUS_USAGE,
            "-n %d is more PEs than the hosts have slots (%d); add slots, or pass --oversubscribe",
            npes, npes - left);
    left = overfill(hosts, left);
    if (left)
        die(STATUS_USAGE,
            "-n %d is more PEs than the hosts' max_slots allow (%d); raise those, or add hosts",
            npes, npes - left);
    while (hosts->at[hosts->count - 1].npes == 0)
        free(hosts->at[--hosts->count].name);
    return npes;
}

bool placement_is_even(const hosts_t *hosts)
{
    for (int i = 1; i < hosts->count; i++)
        if (hosts->at[i].npes != hosts->at[0].npes)
            return false;
    return true;
}
