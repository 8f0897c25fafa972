#include "findings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SLOW_FACTOR = 4 };

/* Fills in `finding` if the pair with this shift is slow for a known reason. */
static bool is_slow(const memory_t *memory, int shift, finding_t *finding)
{
    const int pe = trial_pe(&(trial_t){.shift = shift}, 1);
    halyard_path_t path;

    halyard_describe_path(memory->space, pe, &path);
    *finding = (finding_t){.pair = {shmem_my_pe(), pe}};
    snprintf(finding->why, sizeof finding->why, "%s memory is reached by %s", memory->name,
             path.why);
    return path.is_slow || path.kind == HALYARD_PATH_UNMAPPED;
}

static bool is_listed(const findings_t *findings, const finding_t *finding)
{
    for (int i = 0; i < findings->count; i++)
        if (strcmp(findings->at[i].why, finding->why) == 0)
            return true;
    return false;
}

/* In each pass the first PE that has a new reason tells the others, who count their like pairs. */
void findings_add_known(findings_t *findings, const memory_t *memory, const int *shifts, int count)
{
    static finding_t mine, told;
    static int like;

    while (findings->count < MOST_FINDINGS / 2) {
        bool has_new = false;

        for (int i = 0; i < count && !has_new; i++)
            has_new = is_slow(memory, shifts[i], &mine) && !is_listed(findings, &mine);

        const double teller = least_of_all(has_new ? (double)shmem_my_pe() : INFINITY);
        if (isinf(teller))
            return;
        (void)shmem_broadcastmem(SHMEM_TEAM_WORLD, &told, &mine, sizeof told, (int)teller);
        like = 0;
        for (int i = 0; i < count; i++) {
            finding_t other;

            like += is_slow(memory, shifts[i], &other) && strcmp(other.why, told.why) == 0;
        }
        (void)shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &told.pairs, &like, 1);
        findings->at[findings->count++] = told;
    }
}

void findings_add_measured(findings_t *findings, const row_t *row)
{
    if (findings->count == MOST_FINDINGS || row->sums.pairs < 2)
        return;

    const double others =
        (row->sums.bytes_per_second - row->lowest_bytes_per_second) / (row->sums.pairs - 1);
    if (row->lowest_bytes_per_second * SLOW_FACTOR > others)
        return;

    finding_t *finding = &findings->at[findings->count++];
    *finding = (finding_t){.pair = {row->slowest[0], row->slowest[1]}, .pairs = 1};
    snprintf(finding->why, sizeof finding->why,
             "%s puts to %s %s memory move %.2f GB/s, and %.2f between other pairs; check their "
             "link, and that each PE has a core of its own",
             row->caller, row->kind, row->memory, row->lowest_bytes_per_second / 1e9, others / 1e9);
}
