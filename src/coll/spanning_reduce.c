/*
 * Reductions and scans across nodes. The order of the terms depends on where the members are and on
 * the size, but not on timing, and every member gets the same bits.
 */
#include "coll/spanning.h"

#include "coll/coll.h"
#include "coll/combine.h"
#include "core/access.h"
#include "core/check.h"

#include <stdlib.h>

/* A leader takes so much at a time. */
#define REDUCED_AT_ONCE (16 * HY_MIB)
#define SCANNED_AT_ONCE (256 * HY_KIB)

typedef struct {
    const char *call;
    hy_team_t *team;
    hy_combiner_t *combine;
    bool is_exclusive;
    bool is_pipelined; /* With a piece for each leader, a chain moves less than doubling does. */
    char *total, *before, *terms;
} scan_t;

/* Where the terms can be worked on, for results that belong in `dest`. */
static char *open_terms(const char *call, char *dest, const char *terms, size_t bytes)
{
    char *work = hy_spanning_open(call, dest, bytes, 0, 0);

    if (work != terms)
        hy_get(call, SHMEM_CTX_DEFAULT, work, terms, bytes, hy_job.pe);
    return work;
}

static void reduce_across(const char *call, const hy_team_t *team, char *dest, const char *terms,
                          size_t bytes, hy_combiner_t *combine)
{
    char *work = open_terms(call, dest, terms, bytes);
    size_t *offsets = hy_leaders_divide(call, team, bytes);

    hy_leaders_reduce_scatter(call, team, (hy_blocks_t){work, offsets}, combine);
    hy_leaders_allgather(call, team, (hy_blocks_t){work, offsets});
    free(offsets);
    hy_spanning_close(call, dest, work, bytes);
}

static void lead_reduction(const char *call, const hy_team_t *team, hy_signature_t signature,
                           char *dest, const char *terms, size_t bytes, hy_combiner_t *combine)
{
    if (bytes <= HY_MEETING_MOST_BYTES) {
        char *work = open_terms(call, dest, terms, bytes);

        hy_leaders_meet(call, team, signature, work, bytes, combine);
        hy_spanning_close(call, dest, work, bytes);
        return;
    }
    hy_leaders_meet(call, team, signature, NULL, 0, NULL);
    for (size_t done = 0; done < bytes; done += REDUCED_AT_ONCE)
        reduce_across(call, team, dest + done, terms + done, hy_min(bytes - done, REDUCED_AT_ONCE),
                      combine);
}

/* Fills `before` with the sum of the earlier parts' totals, except in the first part. */
static void scan_across(const scan_t *scan, size_t bytes)
{
    const int me = scan->team->own_part, later = scan->team->parts.count - 1 - me;

    if (scan->is_pipelined) {
        hy_leaders_shift(scan->call, scan->team, 0, NULL, me > 0, scan->before, bytes);
        if (me > 0)
            scan->combine(scan->total, scan->before, scan->total, bytes);
        hy_leaders_shift(scan->call, scan->team, later > 0, scan->total, 0, NULL, bytes);
        return;
    }
    for (int reach = 1; reach <= me || reach <= later; reach *= 2) {
        char *earlier = reach == 1 ? scan->before : scan->terms;

        hy_leaders_shift(scan->call, scan->team, reach <= later ? reach : 0, scan->total,
                         reach <= me ? reach : 0, earlier, bytes);
        if (reach > me)
            continue;
        scan->combine(scan->total, earlier, scan->total, bytes);
        if (reach > 1)
            scan->combine(scan->before, earlier, scan->before, bytes);
    }
}

static void read_terms(const scan_t *scan, int member, size_t offset, size_t bytes, char *into)
{
    const hy_arrays_t *arrays = hy_sync_inbox(scan->team->part, member);

    hy_get(scan->call, SHMEM_CTX_DEFAULT, into, hy_place_address(arrays->source) + offset, bytes,
           hy_team_job_pe(scan->team->part, member));
}

static void deliver(const scan_t *scan, int member, size_t offset, size_t bytes)
{
    const hy_arrays_t *arrays = hy_sync_inbox(scan->team->part, member);

    hy_put(scan->call, SHMEM_CTX_DEFAULT, hy_place_address(arrays->dest) + offset, scan->before,
           bytes, hy_team_job_pe(scan->team->part, member));
}

static void scan_piece(const scan_t *scan, size_t offset, size_t bytes)
{
    const int members = scan->team->part->size;

    read_terms(scan, 0, offset, bytes, scan->total);
    for (int member = 1; member < members; member++) {
        read_terms(scan, member, offset, bytes, scan->terms);
        scan->combine(scan->total, scan->total, scan->terms, bytes);
    }
    memset(scan->before, 0, bytes);
    scan_across(scan, bytes);
    for (int member = 0; member < members; member++) {
        read_terms(scan, member, offset, bytes, scan->terms);
        if (scan->is_exclusive)
            deliver(scan, member, offset, bytes);
        /* Adding to the zeros would lose the sign of a negative zero. */
        if (member == 0 && scan->team->own_part == 0)
            memcpy(scan->before, scan->terms, bytes);
        else
            scan->combine(scan->before, scan->before, scan->terms, bytes);
        if (!scan->is_exclusive)
            deliver(scan, member, offset, bytes);
    }
    hy_settle(scan->call);
}

static void lead_scan(const char *call, hy_team_t *team, size_t bytes, bool is_exclusive,
                      hy_combiner_t *combine)
{
    const size_t piece = hy_min(bytes, SCANNED_AT_ONCE);
    char *room = hy_allocate(call, 3, piece);
    const scan_t scan = {.call = call,
                         .team = team,
                         .combine = combine,
                         .is_exclusive = is_exclusive,
                         .is_pipelined = bytes / SCANNED_AT_ONCE >= (size_t)team->parts.count,
                         .total = room,
                         .before = room + piece,
                         .terms = room + 2 * piece};

    for (size_t done = 0; done < bytes; done += piece)
        scan_piece(&scan, done, hy_min(bytes - done, piece));
    free(room);
}

void hy_spanning_reduce(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                        const void *source, size_t count, halyard_reduction_t kind,
                        halyard_element_t element)
{
    const size_t bytes = hy_saturating_multiply(count, halyard_element_size(element));
    hy_combiner_t *combine = hy_combiner(kind, element, bytes);
    hy_team_t *part = team->part;

    if (bytes == 0) {
        hy_sync(call, team, signature);
    } else if (kind <= HALYARD_SUM) {
        if (part->size > 1)
            hy_reduce(call, part, dest, source, count, kind, element);
        else
            hy_check_reduction(call, dest, source, bytes);
        if (part->me == 0)
            lead_reduction(call, team, signature, dest, part->size > 1 ? dest : source, bytes,
                           combine);
        hy_broadcast_to_others(call, part, dest, dest, bytes, 0);
    } else {
        const hy_arrays_t arrays = hy_check_reduction(call, dest, source, bytes);

        hy_sync_carry(call, part, signature, &arrays, sizeof arrays);
        if (part->me == 0) {
            hy_leaders_meet(call, team, signature, NULL, 0, NULL);
            lead_scan(call, team, bytes, kind == HALYARD_SUM_EXSCAN, combine);
        }
        hy_sync(call, part, signature);
    }
}
