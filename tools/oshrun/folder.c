#include "folder.h"

#include "message.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

/* Sockets go in there, and their paths hold only 107 characters. */
enum { LONGEST_PARENT = 60, OPEN_FOLDERS = 8 };

static char *folder;

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
    (void)file;
    (void)type;
    (void)walk;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

void folder_remove(void)
{
    if (nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        print_message("cannot remove %s: %s; remove it by hand", folder, strerror(errno));
}

const char *folder_choose(void)
{
    const char *parent = getenv("TMPDIR");
    uint64_t number;

    if (!parent || *parent != '/' || strlen(parent) > LONGEST_PARENT)
        parent = "/tmp";
    must("draw a random number", getrandom(&number, sizeof number, 0));
    return folder = formatted("%s/halyard.%012" PRIx64, parent, number >> 16);
}

void folder_create(void)
{
    if (mkdir(folder, S_IRWXU) != 0)
        die(EXIT_FAILURE, "cannot make the folder %s: %s; set TMPDIR to a writable place", folder,
            strerror(errno));
    must("register a clean-up", -abs(atexit(folder_remove)));
}
