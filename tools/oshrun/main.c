/* oshrun: runs a job on this machine, as its PMIx server, or delegates it to another launcher. */
#include "binding.h"
#include "delegate.h"
#include "folder.h"
#include "job.h"
#include "message.h"
#include "mps.h"
#include "process.h"
#include "profiler.h"
#include "program.h"
#include "reaper.h"
#include "server.h"
#include "status_table.h"
#include "util/gpus.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    /* Static, because the exit handlers that clean up still use them. */
    static options_t options;
    static job_t job = {.options = &options};

    (void)argc;
    process_open_null();
    must("unset a variable", hy_unset_chosen_gpu_connections());
    must("unset a variable", unsetenv(HY_MPS_VARIABLE));
    options = options_parse(argv);
    job.path = program_find(options.command[0]);
    profiler_prepare(&options);
    if (delegate_is_needed(&options))
        delegate_run(&options, job.path);
    if (options.npes > HY_MOST_PES_ON_A_HOST)
        die(STATUS_USAGE, "%d PEs are too many for one machine; start at most %d, or add hosts",
            options.npes, HY_MOST_PES_ON_A_HOST);
    if (options.dry_run) {
        print_message("no other launcher is needed: " HY_OSHRUN
                      " would start the job on this machine, with -n %d",
                      options.npes);
        return EXIT_SUCCESS;
    }
    job.signals = process_prepare(options.npes);

    const char *folder = folder_choose();
    job.reaper = reaper_start(folder);
    folder_create();
    job.topology = binding_load_topology();
    binding_plan(job.topology, &options);
    must("set a variable", hy_set_gpu_connections(options.npes, hy_count_gpus()));
    job.mps_daemon = mps_start(&options, folder);
    job.server_events = server_start(job.topology, folder, options.npes);
    job.status_table = status_table_create(folder, server_job_name(), options.npes);

    const int status = job_run(&job);
    profiler_check(status);
    return status;
}
