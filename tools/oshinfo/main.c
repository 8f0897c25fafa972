/* oshinfo: how Halyard was built, and what it finds on this machine. */
#include "gpus.h"
#include "network.h"
#include "row.h"

#include "boot/job.h"
#include "runtime/job.h"
#include "shm/copy.h"
#include "util/error.h"
#include "util/topology.h"

#include <hwloc.h>
#include <libgen.h>
#include <limits.h>
#include <pmix.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NVSHMEM_FOLDER "/halyard/nvshmem"

enum { STATUS_USAGE = 2 };

static const char usage[] =
    "Print how Halyard was built, the processors, GPUs and network transports that it\n"
    "finds here, and every setting.\n"
    "\n"
    "  -h, --help     print this\n"
    "  -V, --version  print the version\n"
    "\n"
    "A job that is run with SHMEM_DEBUG=1 prints its binding and its paths.\n";

/* Searches the build tree, a prefix that may have moved, and the configured folder. */
static void print_nvshmem_prefix(void)
{
    char *self = realpath("/proc/self/exe", NULL), *found = NULL, path[PATH_MAX];
    const char *bin = self ? dirname(self) : HY_LIBDIR;
    const char *const beside_bin[] = {"/lib", strrchr("/" HY_LIBDIR, '/')};

    for (size_t i = 0; i < HY_COUNT(beside_bin) && !found; i++)
        if (snprintf(path, sizeof path, "%s/..%s" NVSHMEM_FOLDER, bin, beside_bin[i]) < PATH_MAX)
            found = realpath(path, NULL);
    if (!found)
        found = realpath(HY_LIBDIR NVSHMEM_FOLDER, NULL);
    print_row("NVSHMEM", "%s",
              found ? found : "no prefix; install Halyard with its shared library");
    free(found);
    free(self);
}

static void print_build(void)
{
    print_row("For", HY_HOST);
    print_row("Compiler", "%s (%s)", HY_COMPILER, __VERSION__);
    print_row("Interface", "%u", HALYARD_INTERFACE);
    print_row("PMIx", "%s", PMIx_Get_version());
    print_row("hwloc", HWLOC_VERSION);
    print_nvshmem_prefix();
}

static void print_processors(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        print_row("Allowed", "%s of %ld", hy_processors_list(&allowed).text,
                  sysconf(_SC_NPROCESSORS_ONLN));
    print_row("SIMD", "%s", hy_copy_simd_name());
}

/* Returns false if a setting is malformed. The report then goes by its default. */
static bool print_report(void)
{
    hy_reason_t why;
    const bool are_settings_good = hy_job_take_settings(&why);

    printf("%s (OpenSHMEM %d.%d)\n", PACKAGE_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
    puts("\nBuild");
    print_build();
    puts("\nProcessors");
    print_processors();
    puts("\nGPUs");
    print_gpus();
    puts("\nNetwork");
    print_network();
    puts("\nSettings");
    hy_settings_describe(stdout);
    (void)fflush(stdout); /* The caller looks for errors. */
    hy_settings_warn_of_unknown(TOOL);
    if (!are_settings_good)
        hy_warn(TOOL, "%s", why.text);
    return are_settings_good;
}

static bool is_either(const char *argument, const char *short_name, const char *long_name)
{
    return strcmp(argument, short_name) == 0 || strcmp(argument, long_name) == 0;
}

int main(int argc, char **argv)
{
    bool is_ok = true;

    hy_error_set_pe(HY_NO_PE);
    if (argc == 1) {
        is_ok = print_report();
    } else if (is_either(argv[1], "-h", "--help")) {
        printf("Usage: %s [option]\n%s", TOOL, usage);
    } else if (is_either(argv[1], "-V", "--version")) {
        printf("%s (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", TOOL);
    } else {
        hy_warn(TOOL, "unknown argument %s; see %s --help", argv[1], TOOL);
        return STATUS_USAGE;
    }
    hy_check_system(TOOL, "write to standard output",
                    fflush(stdout) == 0 && !ferror(stdout) ? 0 : -1);
    return is_ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
