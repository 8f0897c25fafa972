#include "profiler.h"

#include "message.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libhalyard-profile.so"

static char *folder;
static uint64_t hash_before_job;

/*
 * Hashes the identities of the folder's HTML pages. Each is written as a new file, so its inode
 * tells it from an older one where times are coarse.
 */
static uint64_t hash_of_pages(void)
{
    DIR *files = opendir(folder);
    uint64_t sum = 0;
    struct stat page;

    for (const struct dirent *file; files && (file = readdir(files));)
        if (fnmatch("profile*.html", file->d_name, 0) == 0 &&
            fstatat(dirfd(files), file->d_name, &page, 0) == 0)
            sum += hy_mix(hy_mix(page.st_ino, (uint64_t)page.st_mtim.tv_sec),
                          (uint64_t)page.st_mtim.tv_nsec);
    if (files)
        (void)closedir(files);
    return sum;
}

/* Searches the build tree, a prefix that may have moved, and the configured folder. */
static char *find_library(void)
{
    char *self = realpath("/proc/self/exe", NULL), *found = NULL;
    const char *bin = self ? dirname(self) : HY_LIBDIR;
    words_t candidates = {0};

    words_add(&candidates, "%s/../.libs/" LIBRARY, bin);
    words_add(&candidates, "%s/..%s/" LIBRARY, bin, strrchr("/" HY_LIBDIR, '/'));
    words_add(&candidates, "%s", HY_LIBDIR "/" LIBRARY);
    for (size_t i = 0; i < candidates.count && !found; i++)
        found = realpath(candidates.at[i], NULL);
    words_free(&candidates);
    free(self);
    return found;
}

/* LD_PRELOAD has no way to quote a blank or a colon. */
static bool can_preload(const char *library)
{
    return library && !strpbrk(library, " :");
}

static void make_folder(const char *name, bool is_dry_run)
{
    char *here = must_have("find the current folder", *name == '/' ? strdup("") : getcwd(NULL, 0));

    folder = formatted("%s%s%s", here, *name == '/' ? "" : "/", name);
    free(here);
    if (is_dry_run)
        return;

    int error = 0;
    for (char *end = folder; *end && !error;) {
        end = strchrnul(end + 1, '/');

        char *part = formatted("%.*s", (int)(end - folder), folder);
        error = access(part, F_OK) == 0 || mkdir(part, 0777) == 0 || errno == EEXIST ? 0 : errno;
        free(part);
    }

    char *inside = formatted("%s/.", folder);
    if (error || access(inside, W_OK) != 0)
        die(STATUS_USAGE,
            "--profile cannot write in %s: %s; name another folder with --profile=DIR", folder,
            strerror(error ? error : errno));
    free(inside);
    hash_before_job = hash_of_pages();
}

/* Appends `value` to the list that the variable holds. */
static void append(options_t *options, const char *name, const char *value)
{
    const char *old = getenv(name);
    char *variable = formatted("%s=%s%s%s", name, old ? old : "", old && *old ? ":" : "", value);

    options_export(options, variable);
    free(variable);
}

void profiler_prepare(options_t *options)
{
    if (!options->profile_folder && !getenv("NVTX_INJECTION64_PATH"))
        return;

    char *library = find_library();
    if (options->profile_folder) {
        if (!library)
            die(EXIT_FAILURE, "--profile needs " LIBRARY ", which is not in " HY_LIBDIR
                              "; install Halyard again, with shared libraries");
        if (!can_preload(library))
            die(EXIT_FAILURE,
                "--profile cannot preload %s, whose path has a blank or a colon; "
                "install Halyard under another",
                library);
        make_folder(options->profile_folder, options->dry_run);

        char *variable = formatted("HALYARD_PROFILE_DIR=%s", folder);
        options_export(options, variable);
        free(variable);
    }
    if (can_preload(library)) {
        append(options, "LD_PRELOAD", library);
        /* A program that has AddressSanitizer would refuse a library before that. */
        append(options, "ASAN_OPTIONS", "verify_asan_link_order=0");
    }
    free(library);
}

void profiler_check(int status)
{
    if (folder && hash_of_pages() == hash_before_job)
        print_message(
            "this job wrote no profile in %s; for that, all PEs must reach shmem_finalize%s",
            folder,
            status == 0 ? ", and the program must be linked with the shared libhalyard" : "");
}
