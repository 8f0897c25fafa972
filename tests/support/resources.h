/* What a process holds, to compare before and after. Mappings are the library's alone. */
#ifndef TESTS_SUPPORT_RESOURCES_H
#define TESTS_SUPPORT_RESOURCES_H

#include "check.h"

#include <glob.h>
#include <string.h>

typedef struct {
    size_t descriptors, threads, mappings, resident_bytes;
} resources_t;

static inline size_t count_files(const char *pattern)
{
    glob_t found;

    CHECK(glob(pattern, 0, NULL, &found) == 0);

    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static inline resources_t count_resources(void)
{
    resources_t held = {count_files("/proc/self/fd/*"), count_files("/proc/self/task/*"), 0, 0};
    FILE *maps = fopen("/proc/self/smaps", "r");
    char line[512];

    CHECK(maps != NULL);
    while (fgets(line, sizeof line, maps)) {
        held.mappings += strstr(line, "halyard-") != NULL;
        if (strncmp(line, "Rss:", 4) == 0)
            held.resident_bytes += strtoul(line + 4, NULL, 10) << 10;
    }
    CHECK(fclose(maps) == 0);
    return held;
}

#endif
