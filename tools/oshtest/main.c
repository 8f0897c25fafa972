/* oshtest: tests whether Halyard is right and fast on the machine that a job runs on. */
#include "options.h"
#include "ordering.h"
#include "progress.h"
#include "report.h"
#include "speed.h"
#include "util/tool_names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { NEAR_SHIFTS = 7, MOST_SHIFTS = NEAR_SHIFTS + 2 };

/* A lost signal ends in the library's report of who waits for what, after this much longer. */
enum { SPARE_SECONDS = 300 };

typedef struct {
    caller_t callers[MOST_CALLERS];
    memory_t memories[MOST_MEMORIES];
    int shifts[MOST_SHIFTS];
    int ncallers, nmemories, nshifts;
    int trials, done;
    double seconds_for_a_trial;
    bool prints_table;
} plan_t;

static report_t report;

static void add_shift(plan_t *plan, int shift)
{
    for (int i = 0; i < plan->nshifts; i++)
        if (plan->shifts[i] == shift)
            return;
    if (shift < shmem_n_pes())
        plan->shifts[plan->nshifts++] = shift;
}

/*
 * In a trial each PE has one partner, so the job's size does not add to the time. The near shifts
 * pair all PEs of a node of eight, and the others pair PEs of neighbouring and of distant nodes.
 */
static void choose_shifts(plan_t *plan)
{
    const int largest_node = (int)-least_of_all(-shmem_team_n_pes(SHMEM_TEAM_SHARED));

    for (int shift = 1; shift <= NEAR_SHIFTS; shift++)
        add_shift(plan, shift);
    add_shift(plan, largest_node);
    add_shift(plan, shmem_n_pes() / 2);
}

static int count_nodes(void)
{
    static int nodes;

    nodes = shmem_team_my_pe(SHMEM_TEAM_SHARED) == 0;
    (void)shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &nodes, &nodes, 1); /* Its failures are fatal. */
    return nodes;
}

static plan_t make_plan(const options_t *options)
{
    plan_t plan = {.callers = {cpu_caller},
                   .memories = {memory_open("host", SHMEMX_SPACE_HOST)},
                   .ncallers = 1,
                   .nmemories = 1,
                   .prints_table =
                       shmem_my_pe() == 0 && !(options->json && strcmp(options->json, "-") == 0)};

    report.nodes = count_nodes();
    report.gpu_is_tested = least_of_all(shmemx_space_available(SHMEMX_SPACE_DEVICE)) != 0;
    if (report.gpu_is_tested) {
        plan.memories[plan.nmemories++] = memory_open("pinned", SHMEMX_SPACE_PINNED);
        plan.memories[plan.nmemories++] = memory_open("GPU", SHMEMX_SPACE_DEVICE);
        plan.ncallers += list_gpu_callers(plan.callers + plan.ncallers);
    }
    choose_shifts(&plan);
    plan.trials = plan.ncallers * plan.nmemories * plan.nshifts;
    plan.seconds_for_a_trial = (double)options->seconds / plan.trials;
    return plan;
}

/* The heap grows only after the first trial has used it. Two rounds then visit both blocks. */
static void run_trial(const trial_t *trial, double seconds)
{
    speed_measure(trial);
    if (!trial->memory->grown)
        memory_grow(trial->memory);

    const double end = seconds_now() + seconds;
    for (int round = 1;; round++) {
        ordering_run_round(trial);
        if (least_of_all(end - seconds_now()) < 0 && round % 2 == 0)
            return;
    }
}

static void test(plan_t *plan, const caller_t *caller, memory_t *memory)
{
    /* A kernel cannot address the host heap, so there its operands lie in the last memory. */
    const memory_t *local = caller->is_on_gpu && memory->space == SHMEMX_SPACE_HOST
                                ? &plan->memories[plan->nmemories - 1]
                                : memory;
    row_t rows[KINDS];

    rows_start(rows, caller, memory);
    for (int i = 0; i < plan->nshifts; i++) {
        const trial_t trial = {caller, memory, &local->first->operands, plan->shifts[i], rows};

        progress_show(&trial, plan->done++, plan->trials);
        run_trial(&trial, plan->seconds_for_a_trial);
    }
    rows_combine(rows);
    progress_hide();
    for (const row_t *row = rows; row < rows + KINDS; row++) {
        if (row->sums.pairs + row->sums.rounds == 0)
            continue;
        report.rows[report.count++] = *row;
        if (plan->prints_table)
            report_print_row(row);
    }
}

/* The pinned heap has the paths of the host heap. */
static void find_slow_pairs(const plan_t *plan)
{
    for (int i = 0; i < plan->nmemories; i++)
        if (plan->memories[i].space != SHMEMX_SPACE_PINNED)
            findings_add_known(&report.findings, &plan->memories[i], plan->shifts, plan->nshifts);
    for (int i = 0; i < report.count; i++)
        findings_add_measured(&report.findings, &report.rows[i]);
}

static _Noreturn void fail_to_write(const char *path)
{
    fprintf(stderr,
            "halyard: PE 0: " HY_OSHTEST ": cannot write %s: %s; give --json another file\n", path,
            strerror(errno));
    shmem_global_exit(STATUS_USAGE);
    abort();
}

/* It is opened first, so that a wrong path costs no run. */
static FILE *open_json(const char *path)
{
    if (!path || shmem_my_pe() != 0)
        return NULL;

    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!file)
        fail_to_write(path);
    return file;
}

int main(int argc, char **argv)
{
    const options_t options = options_parse(argc, argv);
    char timeout[32];

    snprintf(timeout, sizeof timeout, "%zu", options.seconds + SPARE_SECONDS);
    if (setenv("HALYARD_TIMEOUT", timeout, 0) != 0)
        return EXIT_FAILURE;
    shmem_init();

    FILE *json = open_json(options.json);
    plan_t plan = make_plan(&options);
    if (plan.prints_table)
        report_print_heading(&report);
    for (int caller = 0; caller < plan.ncallers; caller++)
        for (int memory = 0; memory < plan.nmemories; memory++)
            test(&plan, &plan.callers[caller], &plan.memories[memory]);
    find_slow_pairs(&plan);
    if (plan.prints_table)
        report_print_conclusion(&report);
    if (json) {
        report_write_json(&report, json);
        if (ferror(json) || (json == stdout ? fflush(json) : fclose(json)) != 0)
            fail_to_write(options.json);
    }
    (void)fflush(stdout);
    for (int i = 0; i < plan.nmemories; i++) {
        shmem_free(plan.memories[i].grown);
        shmem_free(plan.memories[i].first);
    }
    shmem_finalize();
    return report_is_right(&report) ? EXIT_SUCCESS : EXIT_FAILURE;
}
