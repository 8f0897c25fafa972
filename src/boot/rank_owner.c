#include "boot/rank_owner.h"

#include "util/environment.h"
#include "util/error.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its value is "rank:process:executable", each a hexadecimal number. */
#define OWNER "HALYARD_RANK_OWNER"

/*
 * Hashes the launcher's variables, so that the PEs of a job which a PE launches get other values.
 * Returns 0 if there is no launcher.
 */
static uint64_t hash_of_rank(void)
{
    static const char *const names[] = {
        "PMIX_NAMESPACE", "PMIX_RANK",           "PMI_RANK", "PMI_SIZE", "SLURM_JOB_ID",
        "SLURM_STEP_ID",  "SLURM_STEP_NUM_TASKS"};
    uint64_t hash = 0;

    for (size_t i = 0; i < HY_COUNT(names); i++) {
        const char *value = getenv(names[i]);

        if (value)
            hash = hy_mix(hash + i, hy_hash_text(value));
    }
    return hash;
}

/* Identifies a process's executable. Returns 0 if it cannot, as after the process has exited. */
static uint64_t executable_of(pid_t process)
{
    char path[32];
    struct stat file;

    snprintf(path, sizeof path, "/proc/%d/exe", process);
    return stat(path, &file) == 0 ? hy_mix(file.st_dev, file.st_ino) : 0;
}

bool hy_rank_is_owned_by_ancestor(void)
{
    char *rest = getenv(OWNER);

    if (!rest || strtoull(rest, &rest, 16) != hash_of_rank() || *rest != ':')
        return false;

    const pid_t owner = (pid_t)strtol(rest + 1, &rest, 16);
    if (owner == getpid() || *rest != ':')
        return false;

    /*
     * An owner that has executed another program, as a wrapper script does, has given up the rank.
     */
    const uint64_t executable = executable_of(owner);
    return executable == 0 || executable == strtoull(rest + 1, NULL, 16);
}

void hy_rank_claim(const char *call)
{
    const uint64_t rank = hash_of_rank();
    const char *before = getenv(OWNER);
    char value[64];

    if (rank == 0)
        return;
    snprintf(value, sizeof value, "%" PRIx64 ":%x:%" PRIx64, rank, (unsigned)getpid(),
             executable_of(getpid()));
    if (!before || strcmp(before, value) != 0)
        hy_check_system(call, "set the environment", hy_environment_set(OWNER, value));
}

/* A fully static program has no dynamic section. */
#pragma weak _DYNAMIC

/* The executable either holds this code, or names the shared library. */
static bool is_linked_with_executable(void)
{
    const ElfW(Dyn) *const entries = _r_debug.r_map ? _r_debug.r_map->l_ld : NULL;
    const char *names = NULL;

    if (!entries || entries == _DYNAMIC)
        return true;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            names = (const char *)entry->d_un.d_ptr;
    for (const ElfW(Dyn) *entry = entries; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strstr(names + entry->d_un.d_val, "libhalyard.so"))
            return true;
    return false;
}

void hy_rank_claim_at_load(void)
{
    if (!getenv("LD_PRELOAD") || is_linked_with_executable())
        hy_rank_claim("start-up");
}
