#include "util/pe_list.h"

#include <stdio.h>

void hy_format_pes(char *text, size_t room, const int *pes, int count)
{
    const size_t most_ranges = 32,
                 longest_end = sizeof ",2147483646-2147483647 and 2147483647 more";
    size_t used = (size_t)snprintf(text, room, count == 1 ? "PE " : "PEs ");
    int first = 0;

    for (size_t ranges = 0; first < count && ranges < most_ranges && used + longest_end <= room;
         ranges++) {
        int last = first;

        while (last + 1 < count && pes[last + 1] == pes[last] + 1)
            last++;
        used += (size_t)snprintf(text + used, room - used, ranges > 0 ? ",%d" : "%d", pes[first]);
        if (last > first)
            used += (size_t)snprintf(text + used, room - used, "-%d", pes[last]);
        first = last + 1;
    }
    if (first < count)
        snprintf(text + used, room - used, " and %d more", count - first);
}
