#include "graph/control.h"

#include "rma/access.h"
#include "rma/task.h"
#include "runtime/team_block.h"
#include "team/sync.h"

#include <inttypes.h>

enum { FAILURE_WORDS = 64, MEMBER_BITS = 24 };

typedef struct hy_control {
    hy_sync_block_t sync_block;

    /*
     * Indexed by the launch number modulo FAILURE_WORDS. A word holds the latest such launch that
     * failed and, in its low MEMBER_BITS, the member on which the failure began.
     */
    _Atomic uint64_t failures[FAILURE_WORDS];

    /* The left neighbour's totals of collectives and launches, plus one. 0 until it sends them. */
    _Atomic uint64_t left_collectives, left_launches;

    _Atomic uint64_t round;
} hy_control_t;

static shmem_ctx_t context = SHMEM_CTX_INVALID;

bool hy_control_open(const char *call, hy_team_t *team, hy_graph_t *graph)
{
    char *block = hy_team_block_take(call, team, SHMEMX_SPACE_HOST, sizeof(hy_control_t));

    if (!block)
        return false;
    graph->control = memset(block, 0, sizeof(hy_control_t));
    graph->team = hy_team_duplicate(call, team, &graph->control->sync_block);
    graph->team->is_negotiated = true;

    /* stalls.c posts the wait records, because it can name the vertex. */
    graph->team->wait_group.size = hy_team_on_node(graph->team)->wait_group.size = 0;
    return true;
}

void hy_control_close(const char *call, hy_graph_t *graph)
{
    if (graph->team)
        hy_team_abandon(graph->team);
    hy_team_block_release(call, SHMEMX_SPACE_HOST, (char *)graph->control);
}

void hy_control_stop(const char *call)
{
    if (context != SHMEM_CTX_INVALID)
        hy_context_destroy(call, context);
    context = SHMEM_CTX_INVALID;
}

uint64_t hy_control_id(const hy_graph_t *graph)
{
    return hy_region_offset(&hy_regions[HY_REGION_TEAMS + SHMEMX_SPACE_HOST], graph->control);
}

/* Member numbers wrap around. */
static int pe_of(const hy_graph_t *graph, int member)
{
    return hy_team_job_pe(graph->team, member % graph->team->size);
}

static void update(const char *call, halyard_atomic_t op, const _Atomic uint64_t *word,
                   uint64_t operand, uint64_t *old, int pe)
{
    if (context == SHMEM_CTX_INVALID)
        context = hy_background_context_create(call, HY_EXEC_BACKGROUND);
    hy_atomic(call, context, op, (const void *)word, sizeof operand, &operand, old ? old : &operand,
              old, pe);
}

void hy_control_send_collective_count(const char *call, const hy_graph_t *graph)
{
    update(call, HALYARD_ATOMIC_SET, &graph->control->left_collectives,
           (uint64_t)graph->collectives.count + 1, NULL, pe_of(graph, graph->team->me + 1));
}

void hy_control_send_launch_count(const char *call, const hy_graph_t *graph)
{
    update(call, HALYARD_ATOMIC_SET, &graph->control->left_launches,
           atomic_load_explicit(&graph->launched, memory_order_relaxed) + 1, NULL,
           pe_of(graph, graph->team->me + 1));
}

void hy_control_quiet(const char *call, const hy_graph_t *graph)
{
    hy_context_complete(call, context, pe_of(graph, graph->team->me + 1));
}

static _Atomic uint64_t *failure_word(const hy_graph_t *graph)
{
    return &graph->control->failures[graph->number % FAILURE_WORDS];
}

static void raise_failure_word(const char *call, const hy_graph_t *graph, uint64_t failure, int pe)
{
    uint64_t old = 0, expected;

    do {
        expected = old;
        update(call, HALYARD_ATOMIC_COMPARE_SWAP, failure_word(graph), failure, &old, pe);
    } while (old != expected && old >> MEMBER_BITS < failure >> MEMBER_BITS);
}

void hy_control_send_failure(const char *call, const hy_graph_t *graph)
{
    for (int member = 0; member < graph->team->size; member++)
        raise_failure_word(call, graph, graph->number << MEMBER_BITS | (uint64_t)graph->team->me,
                           pe_of(graph, member));
}

/* The failure of a later launch may have overwritten this launch's, so it counts too. */
static uint64_t failure_of_launch(const hy_graph_t *graph)
{
    const uint64_t failure = atomic_load_explicit(failure_word(graph), memory_order_seq_cst);

    return failure >> MEMBER_BITS >= graph->number ? failure : 0;
}

static int origin_of(uint64_t failure)
{
    return (int)(failure % (1 << MEMBER_BITS));
}

bool hy_control_has_launch_failed(const hy_graph_t *graph)
{
    return failure_of_launch(graph) != 0;
}

bool hy_control_has_any_launch_failed(const hy_graph_t *graph)
{
    for (int i = 0; i < FAILURE_WORDS; i++)
        if (atomic_load_explicit(&graph->control->failures[i], memory_order_relaxed) != 0)
            return true;
    return false;
}

/* If the counts differ, some member has more than its left neighbour, and that member waits. */
int hy_control_check_peers(const hy_graph_t *graph, hy_reason_t *why)
{
    const hy_control_t *control = graph->control;
    const uint64_t collectives =
                       atomic_load_explicit(&control->left_collectives, memory_order_relaxed) - 1,
                   launches =
                       atomic_load_explicit(&control->left_launches, memory_order_acquire) - 1,
                   failure = failure_of_launch(graph);

    if (HY_UNLIKELY(failure)) {
        hy_fail(why, "launch %" PRIu64 " has failed on PE %d; see the message of that PE",
                failure >> MEMBER_BITS, pe_of(graph, origin_of(failure)));
        return SHMEMX_ERROR_PEER;
    }
    if (graph->collectives.count == 0 ||
        (collectives >= graph->collectives.count && launches >= graph->number))
        return 0;

    const int left = pe_of(graph, graph->team->me + graph->team->size - 1);
    if (collectives < graph->collectives.count)
        hy_fail(why,
                "this PE's graph has %" PRIu32 " collective nodes, but that of PE %d has %" PRIu64
                "; make the same ones on all members",
                graph->collectives.count, left, collectives);
    else
        hy_fail(why,
                "PE %d is done with the graph after %" PRIu64
                " launches; launch it equally often on all members",
                left, launches);
    return SHMEMX_ERROR_ORDER;
}

/*
 * A member that makes an offer stores its round and then loads its failure word. One that looks for
 * an absentee raises that word and then loads the round. So one of them sees the other's store.
 */
void hy_control_set_round(const hy_graph_t *graph, uint64_t round)
{
    atomic_store_explicit(&graph->control->round, round, memory_order_seq_cst);
}

/* The member on which the failure began is the likeliest, so it is asked first. */
bool hy_control_find_absentee(const char *call, const hy_graph_t *graph, uint64_t round,
                              size_t count)
{
    const uint64_t failure = failure_of_launch(graph);
    uint64_t theirs = round;

    for (int i = 0; (size_t)i < count && i < graph->team->size && theirs >= round; i++) {
        const int pe = pe_of(graph, origin_of(failure) + i);

        raise_failure_word(call, graph, failure, pe);
        atomic_thread_fence(memory_order_seq_cst);
        update(call, HALYARD_ATOMIC_FETCH, &graph->control->round, 0, &theirs, pe);
    }
    return theirs < round;
}
