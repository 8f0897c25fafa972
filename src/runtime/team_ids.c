/*
 * Each member publishes the ID and its place in a symmetric word, and reads that word on all PEs
 * until it has the whole list. The other PEs take no part.
 */
#include "runtime/team_ids.h"

#include "diag/wait_record.h"
#include "rma/access.h"
#include "rma/check.h"
#include "runtime/lifecycle.h"
#include "runtime/team_block.h"
#include "team/sync.h"

#include <inttypes.h>
#include <stdlib.h>

/* An ID is a count and the PE that made it. A word is an ID and a place, or else 0. */
enum { PE_BITS = 20, COUNT_BITS = 64 - 2 * PE_BITS };

static uint64_t *word;
static _Atomic uint32_t ids_made;
static atomic_bool is_in_use;

static void forget(const char *call)
{
    (void)call;
    word = NULL;
}

bool hy_team_ids_prepare(const char *call)
{
    static hy_finalizer_t finalizer = {.forget = forget};

    if (word)
        return true;
    word = (uint64_t *)hy_team_block_take(call, &hy_world, SHMEMX_SPACE_HOST, sizeof *word);
    if (!word)
        return false;
    *word = 0;
    hy_at_finalize(&finalizer);
    hy_sync(call, &hy_world, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    return true;
}

uint64_t hy_team_new_id(const char *call)
{
    const uint32_t made = atomic_fetch_add_explicit(&ids_made, 1, memory_order_relaxed);

    hy_job_require(call);
    return (uint64_t)(1 + made % ((1U << COUNT_BITS) - 1)) << PE_BITS | (uint64_t)hy_job.pe;
}

/* Reads the word of every PE once, and returns the number of members that are new in `pes`. */
static int find_members(const char *call, uint64_t id, int *pes, int npes)
{
    int found = 0;

    for (int pe = 0; pe < hy_job.npes; pe++) {
        const uint64_t seen =
            hy_atomic_word(call, HALYARD_ATOMIC_FETCH, word, sizeof *word, 0, 0, pe);
        const int member = (int)(seen % (1U << PE_BITS));

        if (seen >> PE_BITS != id)
            continue;
        if (member >= npes || (pes[member] >= 0 && pes[member] != pe))
            hy_fatal(call,
                     "PE %d passed place %d, which is taken or beyond this PE's %d; pass one size "
                     "and distinct places on all members",
                     pe, member, npes);
        found += pes[member] < 0;
        pes[member] = pe;
    }
    return found;
}

static void publish(const char *call, uint64_t value)
{
    hy_atomic_word(call, HALYARD_ATOMIC_SET, word, sizeof *word, value, 0, hy_job.pe);
}

static bool try_arguments(uint64_t id, int npes, int me, hy_reason_t *why)
{
    if (!word)
        return hy_fail(
            why, "teams from IDs are not prepared; call shmemx_teams_prepare on all PEs first");
    if (id >> PE_BITS == 0 || id >> (PE_BITS + COUNT_BITS) != 0)
        return hy_fail(why, "%#" PRIx64 " is no team's ID; pass one that a PE of this job has made",
                       id);
    return (me >= 0 && me < npes && npes <= hy_job.npes) ||
           hy_fail(why,
                   "there is no place %d in a team of %d; pass the caller's place, from 0, and a "
                   "size of at most %d",
                   me, npes, hy_job.npes);
}

bool hy_team_create_from_id(const char *call, uint64_t id, int npes, int me, hy_new_team_t team)
{
    hy_reason_t why;

    hy_job_require(call);
    hy_check_local(call, "team", team.handle);
    *team.handle = SHMEM_TEAM_INVALID;
    if (!try_arguments(id, npes, me, &why)) {
        hy_warn(call, "%s", why.text);
        return false;
    }
    if (atomic_exchange_explicit(&is_in_use, true, memory_order_acquire))
        hy_fatal(call, "another thread is making a team from an ID; let one call this at a time");

    int *pes = hy_allocate(call, (size_t)npes, sizeof *pes), found = 0;
    memset(pes, -1, (size_t)npes * sizeof *pes);
    publish(call, id << PE_BITS | (uint64_t)me);
    for (hy_wait_t wait = {0}; (found += find_members(call, id, pes, npes)) < npes;)
        if (hy_wait_step(&wait))
            hy_record_wait(&wait, HY_WAIT_WORD, call,
                           "%d more of the %d members of team ID %#" PRIx64, npes - found, npes,
                           id);

    /* No member leaves this before all have entered it, and so have read the caller's word. */
    const bool is_made = hy_team_create(call, pes, npes, id, team, false);
    publish(call, 0);
    free(pes);
    atomic_store_explicit(&is_in_use, false, memory_order_release);
    return is_made;
}
