#include "boot/pmix.h"

#include "diag/abort.h"
#include "diag/wait.h"
#include "util/descriptors.h"
#include "util/environment.h"
#include "util/error.h"
#include "util/leaks.h"
#include "util/system.h"
#include "util/thread.h"
#include "util/topology.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RETRY_NS = 1000000, RETRY_TIMEOUT_NS = 2000000000 };
enum { DESCRIPTORS = 6 };

static pmix_proc_t self;
static pid_t launched; /* A forked child has no connection of its own. */
static bool connected;

/* These are kept from the first init: after a finalize, PMIx 4.2 loses or mixes up the hosts. */
static int npes;
static uint64_t *hosts;

/* A key is never put twice: peers would keep seeing the old value. */
static unsigned keys_used;
static pmix_key_t key;

static void check(const char *call, const char *action, pmix_status_t status)
{
    if (status == PMIX_SUCCESS)
        return;
    hy_abort_await_cause();
    hy_fatal(call,
             "cannot %s: %s; check that every PE calls shmem_init and that the launcher is still "
             "running",
             action, PMIx_Error_string(status));
}

/* Under Slurm, one of two PEs that ask for a remote value at once is told that there is none. */
static pmix_status_t get_with_retries(const pmix_proc_t *owner, const char *name,
                                      pmix_value_t **value)
{
    const pmix_info_t refresh = {.key = PMIX_GET_REFRESH_CACHE,
                                 .value = {.type = PMIX_BOOL, .data.flag = true}};
    const uint64_t deadline = hy_nanoseconds() + RETRY_TIMEOUT_NS;
    pmix_status_t status = PMIx_Get(owner, name, NULL, 0, value);

    while (status == PMIX_ERR_NOT_FOUND && hy_nanoseconds() < deadline) {
        hy_sleep(RETRY_NS);
        status = PMIx_Get(owner, name, &refresh, 1, value);
    }
    return status;
}

static pmix_value_t *get(const char *call, pmix_rank_t rank, const char *name,
                         pmix_data_type_t type)
{
    pmix_proc_t owner = self;
    pmix_value_t *value = NULL;

    owner.rank = rank;
    hy_leaks_ignore(true);
    check(call, "read from the PMIx launcher", get_with_retries(&owner, name, &value));
    hy_leaks_ignore(false);
    if (!value || value->type != type)
        hy_fatal(call, "the launcher's %s has the wrong type; start the job with " HY_OSHRUN, name);
    return value;
}

static int get_count(const char *call, const char *name)
{
    pmix_value_t *value = get(call, PMIX_RANK_WILDCARD, name, PMIX_UINT32);
    const int count = (int)value->data.uint32;

    PMIX_VALUE_RELEASE(value);
    return count;
}

/* PMIx's own numbers for hosts cannot be trusted, but it knows every PE's host by name. */
static void find_hosts(const char *call)
{
    npes = get_count(call, PMIX_JOB_SIZE);
    if (get_count(call, PMIX_LOCAL_SIZE) == npes)
        return;
    hosts = hy_allocate(call, (size_t)npes, sizeof *hosts);
    for (int pe = 0; pe < npes; pe++) {
        pmix_value_t *value = get(call, (pmix_rank_t)pe, PMIX_HOSTNAME, PMIX_STRING);

        hosts[pe] = hy_hash_text(value->data.string);
        PMIX_VALUE_RELEASE(value);
    }
}

/*
 * Collecting costs each PE time for every other, and otherwise a value travels only when it is
 * looked up. But a PMIx 4.2 client never gets another host's value from a PMIx 3 server.
 */
static bool should_collect(void)
{
    enum { MOST_ON_ONE_HOST = 64, MOST_ON_SEVERAL = 1024 };

    return hosts ? npes <= MOST_ON_SEVERAL || !getenv("PMIX_SERVER_URI4")
                 : npes <= MOST_ON_ONE_HOST;
}

static void publish(const char *call, const void *mine, size_t bytes)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)mine, bytes}};
    const pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                                 .value = {.type = PMIX_BOOL, .data.flag = should_collect()}};

    snprintf(key, sizeof key, "halyard.%u", keys_used++);
    check(call, "publish through PMIx", PMIx_Put(PMIX_GLOBAL, key, &value));
    check(call, "publish through PMIx", PMIx_Commit());
    check(call, "synchronize with the other PEs", PMIx_Fence(NULL, 0, &collect, 1));
}

static void *lookup(const char *call, int pe, size_t bytes)
{
    pmix_value_t *value = get(call, (pmix_rank_t)pe, key, PMIX_BYTE_OBJECT);
    const size_t size = value->data.bo.size;

    if (size < bytes)
        hy_fatal(call, "PE %d runs another release of Halyard; use one for the whole job", pe);

    void *copy = memcpy(hy_allocate(call, 1, size), value->data.bo.bytes, size);
    PMIX_VALUE_RELEASE(value);
    return copy;
}

/* PMIx starts a thread, which must take none of the program's signals. */
static pmix_status_t connect_to_launcher(const char *call)
{
    const sigset_t signals = hy_signals_block(call);

    hy_reserve_standard_descriptors();

    const pmix_status_t status = PMIx_Init(&self, NULL, 0);
    hy_signals_restore(call, &signals);
    return status;
}

/* The empty message tells oshrun that the reason has been printed. */
static void notify_launcher(int status)
{
    /* The caller exits whatever comes of this. */
    if (getpid() == launched && (connected || (hy_has_descriptors(DESCRIPTORS) &&
                                               connect_to_launcher("exit") == PMIX_SUCCESS)))
        (void)PMIx_Abort(status, "", NULL, 0);
}

void hy_boot_prepare_pmix(void)
{
    launched = getpid();
    hy_terminate_hooks.notify_launcher = notify_launcher;
}

static void stop(const char *call)
{
    connected = false;
    check(call, "leave the PMIx launcher", PMIx_Finalize(NULL, 0));
}

/* The program's MPI may hold a reference too, and will not be finalized any more. */
static void leave(void)
{
    connected = false;
    while (PMIx_Initialized() && PMIx_Finalize(NULL, 0) == PMIX_SUCCESS)
        continue;
}

/* PMIx would add this variable with setenv, which is safe only for one that exists. */
static const char *security_default(void)
{
    static char entry[128];
    const char *mode = getenv("PMIX_SECURITY_MODE");

    if (mode && !*entry)
        snprintf(entry, sizeof entry, "PMIX_MCA_psec=%s", mode);
    return *entry ? entry : NULL;
}

static void start(const char *call)
{
    /* From version 5 on, PMIx loads a topology in every PE. */
    const char *const defaults[] = {HY_NO_HWLOC_PLUGINS, security_default()};

    hy_check_descriptors(call, "PMIx", DESCRIPTORS);
    hy_check_system(call, "set the environment",
                    hy_environment_push_defaults(defaults, HY_COUNT(defaults)));

    const pmix_status_t status = connect_to_launcher(call);
    hy_check_system(call, "set the environment", hy_environment_pop_defaults());
    if (status != PMIX_SUCCESS)
        hy_fatal(call,
                 "cannot reach the PMIx launcher: %s; start the job with " HY_OSHRUN ", or unset "
                 "PMIX_NAMESPACE to run as one PE",
                 PMIx_Error_string(status));
    hy_error_set_pe((int)self.rank);
    hy_boot_prepare_pmix();
    connected = true;
}

hy_boot_t hy_boot_start_pmix(const char *call)
{
    if (!connected)
        start(call);
    if (npes == 0)
        find_hosts(call);
    return (hy_boot_t){.pe = (int)self.rank,
                       .npes = npes,
                       .id = hy_hash_text(self.nspace),
                       .hosts = hosts,
                       .publish = publish,
                       .lookup = lookup,
                       .stop = stop,
                       .leave = leave};
}
