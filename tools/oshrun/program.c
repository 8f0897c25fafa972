#include "program.h"

#include "message.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_executable(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

words_t program_all_in_path(const char *name)
{
    const bool is_path = strchr(name, '/');
    words_t paths = {0};

    if (is_path && is_executable(name))
        words_add(&paths, "%s", name);
    for (const char *folder = is_path ? NULL : getenv("PATH"); folder && *folder;) {
        const int length = (int)strcspn(folder, ":");
        char *path = formatted("%.*s/%s", length, folder, name);

        if (length > 0 && is_executable(path))
            words_add(&paths, "%s", path);
        free(path);
        folder += length + (folder[length] == ':');
    }
    return paths;
}

char *program_in_path(const char *name)
{
    words_t paths = program_all_in_path(name);
    char *first = paths.count ? formatted("%s", paths.at[0]) : NULL;

    words_free(&paths);
    return first;
}

char *program_find(const char *name)
{
    char *path = program_in_path(name);

    if (path)
        return path;
    if (access(name, F_OK) != 0)
        die(STATUS_NOT_FOUND,
            "program %s was not found; check its path, or build it with " HY_OSHCC, name);
    if (!is_executable(name))
        die(STATUS_CANNOT_RUN,
            "%s is not an executable file; build it with " HY_OSHCC ", or chmod +x it", name);
    return formatted("%s", name);
}
