#include "output.h"

#include "page.h"
#include "summary.h"
#include "text.h"
#include "trace.h"
#include "util/system.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void writer_t(FILE *out, const hy_profile_t *profile);

/* A failure leaves an earlier file as it was. */
static bool replace(const char *path, writer_t *write_form, const hy_profile_t *profile)
{
    char temporary[PATH_MAX + 32];

    snprintf(temporary, sizeof temporary, "%s.%d.new", path, (int)getpid());
    (void)unlink(temporary); /* One that a killed job has left. */

    FILE *out = fopen(temporary, "wxe");
    if (!out)
        return false;
    write_form(out, profile);

    const bool is_written = !ferror(out);
    if (fclose(out) == 0 && is_written && rename(temporary, path) == 0)
        return true;

    const int error = errno;
    (void)unlink(temporary);
    errno = error;
    return false;
}

/* Where shmemx_init_attr has made several jobs of one launch, each has files of its own. */
static void write_file(const char *folder, const char *stem, const char *extension,
                       writer_t *write_form, const hy_profile_t *profile)
{
    const char *rank = getenv("PMIX_RANK");
    const bool is_first = !rank || strcmp(rank, "0") == 0;
    char path[PATH_MAX];

    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/%s%s%s.%s", folder, stem, is_first ? "" : "-",
                 is_first ? "" : rank, extension) < PATH_MAX &&
        replace(path, write_form, profile))
        fprintf(stderr, "Wrote %s\n", path);
    else
        hy_profiler_warn("cannot write %s on %s: %s; name another folder with --profile=DIR", path,
                         hy_host_name().text, strerror(errno));
}

static locale_t new_c_locale(void)
{
    locale_t c_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

    return c_locale ? c_locale : newlocale(LC_CTYPE_MASK, "C", (locale_t)0);
}

void hy_output(const hy_profile_t *profile, const char *folder)
{
    /* The program's locale may write decimal commas. */
    locale_t c_locale = new_c_locale(), previous = uselocale(c_locale);

    (void)fflush(stdout); /* The program's output comes first. Errors are left to it. */
    hy_write_summary(stderr, profile);
    if (folder) {
        (void)mkdir(folder, 0777); /* oshrun made it on its own host. A failure shows below. */
        write_file(folder, "profile", "html", hy_write_page, profile);
        write_file(folder, "trace", "json", hy_write_trace, profile);
    }
    (void)uselocale(previous);
    if (c_locale)
        freelocale(c_locale);
}
