#include "server.h"

#include "message.h"
#include "util/system.h"

#include <pmix.h>
#include <pmix_server.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { NO_ABORT = -1, STATUS_MASK = 0xff };

static pmix_proc_t job;
static int event_fd = -1;

/* PMIx's thread writes these. */
static _Atomic client_state_t *states;
static atomic_bool has_had_clients;
static atomic_int abort_status = NO_ABORT;

static void check(const char *action, pmix_status_t status)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        die(EXIT_FAILURE, "cannot %s: %s; check the PMIx installation and any PMIX_MCA_ variables",
            action, PMIx_Error_string(status));
}

static pmix_status_t set_client_state(void *client, client_state_t state)
{
    atomic_store_explicit((_Atomic client_state_t *)client, state, memory_order_release);
    atomic_store_explicit(&has_had_clients, true, memory_order_release);
    return eventfd_write(event_fd, 1) == 0 ? PMIX_OPERATION_SUCCEEDED : PMIX_ERROR;
}

/* PMIx fixes the parameters of these. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static pmix_status_t on_connect(const pmix_proc_t *proc, void *client, pmix_op_cbfunc_t done,
                                void *data)
{
    return set_client_state(client, CLIENT_CONNECTED);
}

static pmix_status_t on_finalize(const pmix_proc_t *proc, void *client, pmix_op_cbfunc_t done,
                                 void *data)
{
    return set_client_state(client, CLIENT_FINALIZED);
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *client, int status, const char text[],
                              pmix_proc_t procs[], size_t nprocs, pmix_op_cbfunc_t done, void *data)
{
    int none = NO_ABORT;

    /* Halyard prints its own message and sends no text, but MPI_Abort sends one. */
    if (atomic_compare_exchange_strong_explicit(&abort_status, &none, status & STATUS_MASK,
                                                memory_order_acq_rel, memory_order_acquire) &&
        text && *text)
        print_message("PE %u ended the job with status %d: %s", proc->rank, status, text);

    const pmix_status_t result = set_client_state(client, CLIENT_ABORTED);
    if (done)
        done(result == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : result, data);
    return PMIX_SUCCESS;
}

/*
 * PMIx completes a collective of its own clients by itself. Once one has died, it takes that one
 * for a remote process and calls these, in places without testing for NULL. They answer by the
 * callback, because PMIx can free a collective twice if they return the error.
 */
static pmix_status_t on_fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo, char *collected, size_t bytes, pmix_modex_cbfunc_t done,
                              void *data)
{
    free(collected);
    done(PMIX_ERR_UNREACH, NULL, 0, data, NULL, NULL);
    return PMIX_SUCCESS;
}

static pmix_status_t on_connect_or_disconnect(const pmix_proc_t procs[], size_t nprocs,
                                              const pmix_info_t info[], size_t ninfo,
                                              pmix_op_cbfunc_t done, void *data)
{
    done(PMIX_ERR_UNREACH, data);
    return PMIX_SUCCESS;
}

#pragma GCC diagnostic pop

void server_stop(void)
{
    const pmix_status_t status = PMIx_server_finalize();

    if (status != PMIX_SUCCESS)
        print_message("cannot stop the PMIx server: %s", PMIx_Error_string(status));
}

#define INFO(name, kind, member, ...)                                     \
    {                                                                     \
        .key = name, .value = {.type = kind, .data.member = __VA_ARGS__ } \
    }

static void start_pmix(hwloc_topology_t topology, const char *folder)
{
    static pmix_server_module_t module = {.client_connected = on_connect,
                                          .client_finalized = on_finalize,
                                          .abort = on_abort,
                                          .fence_nb = on_fence,
                                          .connect = on_connect_or_disconnect,
                                          .disconnect = on_connect_or_disconnect};
    static pmix_topology_t shared = {.source = "hwloc"};

    /* Given our topology, neither the server nor its clients spend time discovering their own. */
    pmix_info_t settings[] = {
        INFO(PMIX_SERVER_TMPDIR, PMIX_STRING, string, (char *)folder),
        INFO(PMIX_SYSTEM_TMPDIR, PMIX_STRING, string, (char *)folder),
        INFO(PMIX_TOPOLOGY2, PMIX_TOPO, topo, &shared),
        INFO(PMIX_SERVER_SHARE_TOPOLOGY, PMIX_BOOL, flag, true),
    };

    shared.topology = topology;
    /* The other stores set up shared files, which costs more than a small job's whole run. */
    must("set a variable", setenv("PMIX_MCA_gds", "hash", 0));
    /* Open MPI 4 would otherwise run each process as a job of its own. */
    must("set a variable", setenv("OMPI_MCA_schizo", "^orte", 0));
    check("start the PMIx server", PMIx_server_init(&module, settings, HY_COUNT(settings)));
}

static char *list_ranks(int npes)
{
    char *list = NULL;
    size_t length;
    FILE *text = must_have("allocate memory", open_memstream(&list, &length));

    for (int pe = 0; pe < npes; pe++)
        must("allocate memory", fprintf(text, pe == 0 ? "%d" : ",%d", pe));
    must("allocate memory", fclose(text));
    return list;
}

/* PMIx derives everything else, such as local ranks, from the two maps. */
static void register_job(int npes)
{
    char *ranks = list_ranks(npes), *node_map, *process_map;

    check("describe the job", PMIx_generate_regex(hy_host_name().text, &node_map));
    check("describe the job", PMIx_generate_ppn(ranks, &process_map));

    pmix_info_t job_info[] = {
        INFO(PMIX_JOB_SIZE, PMIX_UINT32, uint32, (uint32_t)npes),
        INFO(PMIX_UNIV_SIZE, PMIX_UINT32, uint32, (uint32_t)npes),
        INFO(PMIX_NODE_MAP, PMIX_STRING, string, node_map),
        INFO(PMIX_PROC_MAP, PMIX_STRING, string, process_map),
    };
    snprintf(job.nspace, sizeof job.nspace, "halyard.%ld", (long)getpid());
    check("register the job",
          PMIx_server_register_nspace(job.nspace, npes, job_info, HY_COUNT(job_info), NULL, NULL));
    free(ranks);
    free(node_map);
    free(process_map);
}

int server_start(hwloc_topology_t topology, const char *folder, int npes)
{
    states = must_have("allocate memory", calloc((size_t)npes, sizeof *states));
    event_fd = must("open an event descriptor", eventfd(0, EFD_CLOEXEC));
    start_pmix(topology, folder);
    register_job(npes);
    return event_fd;
}

const char *server_job_name(void)
{
    return job.nspace;
}

void server_clear_events(void)
{
    eventfd_t count;

    must("read an event descriptor", eventfd_read(event_fd, &count));
}

/* PMIx needs the array and its strings on the heap. */
static char **copy_environment(void)
{
    size_t count = 0;

    while (environ[count])
        count++;

    char **copy = must_have("allocate memory", calloc(count + 1, sizeof *copy));
    for (size_t i = 0; i < count; i++)
        copy[i] = must_have("allocate memory", strdup(environ[i]));
    return copy;
}

char **server_register_pe(int pe)
{
    char **environment = copy_environment();
    pmix_proc_t client = job;

    client.rank = (pmix_rank_t)pe;
    check("register a PE", PMIx_server_register_client(&client, geteuid(), getegid(),
                                                       (void *)&states[pe], NULL, NULL));
    check("register a PE", PMIx_server_setup_fork(&client, &environment));
    return environment;
}

void server_free_environment(char **environment)
{
    for (char **variable = environment; *variable; variable++)
        free(*variable);
    free(environment);
}

client_state_t server_client_state(int pe)
{
    return atomic_load_explicit(&states[pe], memory_order_acquire);
}

bool server_has_had_clients(void)
{
    return atomic_load_explicit(&has_had_clients, memory_order_acquire);
}

bool server_abort_requested(int *status)
{
    *status = atomic_load_explicit(&abort_status, memory_order_acquire);
    return *status != NO_ABORT;
}
