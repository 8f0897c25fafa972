#include "graph/negotiation.h"

#include "graph/collectives.h"
#include "graph/control.h"
#include "graph/failure.h"
#include "rma/task.h"
#include "team/sync.h"
#include "util/clock.h"

enum { MOST_IN_AN_OFFER = 256 };

/* After a search that found nothing, the next waits for a share of the time spent so far. */
enum { PAUSE_DIVISOR = 16, LONGEST_PAUSE_NS = 1000000 };

/* One member's offer, or all offers combined. A member that is closing offers no vertices. */
typedef struct {
    uint64_t hash; /* Of the launch's number, and the vertices' indices and descriptions. */
    uint32_t
        first; /* The index of the first vertex among the collectives. Combined, the highest. */
    uint16_t count; /* Combined, the lowest. */
    bool hashes_differ, firsts_differ;
} offer_t;

_Static_assert(sizeof(offer_t) <= HY_SYNC_LEAST_BYTES &&
                   sizeof(hy_collective_description_t) <= HY_SYNC_LEAST_BYTES,
               "both must fit any sync slot");

static hy_task_pool_t pool;

/* A task leaves its error here as it ends. Its poller raises it, since that communicates too. */
static struct {
    hy_vertex_t *vertex;
    hy_reason_t why;
} mismatch;

static hy_vertex_t *vertex_at(const hy_graph_t *graph, uint32_t index)
{
    return &graph->vertices.items[graph->collectives.items[index]];
}

static bool is_posted(const hy_graph_t *graph, uint32_t index)
{
    return index < graph->collectives.count && graph->posted[index / 64] >> index % 64 & 1;
}

/* Returns the first posted vertex from `index` on, wrapping around. There must be one. */
static uint32_t next_posted(const hy_graph_t *graph, uint32_t index)
{
    for (;; index = (index | 63) + 1) {
        index = index < graph->collectives.count ? index : 0;

        const uint64_t bits = graph->posted[index / 64] >> index % 64;
        if (bits)
            return index + (uint32_t)__builtin_ctzll(bits);
    }
}

static offer_t make_offer(const hy_graph_t *graph)
{
    const hy_negotiation_t *negotiation = &graph->negotiation;
    const unsigned limit = negotiation->limit ? negotiation->limit : MOST_IN_AN_OFFER;
    offer_t offer = {.first = next_posted(graph, negotiation->from)};

    offer.hash = hy_mix(graph->number, offer.first);
    for (; offer.count < limit && is_posted(graph, offer.first + offer.count); offer.count++) {
        const hy_collective_description_t description =
            hy_collective_describe(vertex_at(graph, offer.first + offer.count));
        uint64_t words[2];

        memcpy(words, &description, sizeof words);
        offer.hash = hy_mix(hy_mix(offer.hash, words[0]), words[1]);
    }
    return offer;
}

static void combine_offers(void *results, const void *left, const void *right, size_t bytes)
{
    offer_t one, other;

    memcpy(&one, left, sizeof one);
    memcpy(&other, right, sizeof other);
    one.hashes_differ |= other.hashes_differ || one.hash != other.hash;
    one.firsts_differ |= other.firsts_differ || one.first != other.first;
    one.first = (uint32_t)hy_max(one.first, other.first);
    one.count = (uint16_t)hy_min(one.count, other.count);
    memcpy(results, &one, bytes);
}

static void combine_bits(void *results, const void *left, const void *right, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((char *)results)[i] = (char)(((const char *)left)[i] | ((const char *)right)[i]);
}

/* Collective. The first member whose vertex differs from that of member 0 gets the error. */
static void explain_mismatch(hy_graph_t *graph, uint32_t index, uint64_t launch,
                             hy_collective_description_t own)
{
    hy_team_t *team = graph->team;
    hy_collective_description_t first = team->me == 0 ? own : (hy_collective_description_t){0};

    /* A withdrawn offer of an earlier launch differs too. */
    if (!hy_sync_is_same(HY_SCHEDULER, team, launch))
        return;
    hy_sync_combine(HY_SCHEDULER, team, &first, sizeof first, combine_bits);

    const int candidate = memcmp(&first, &own, sizeof own) != 0 ? team->me : team->size;
    if (hy_sync_least(HY_SCHEDULER, team, (uint64_t)candidate) != (uint64_t)team->me ||
        !hy_negotiation_is_bound(graph))
        return;

    mismatch.vertex = vertex_at(graph, index);
    hy_fail(&mismatch.why,
            "it is %s, but on PE %d %s; give all members the same collective nodes and symmetric "
            "frees, in the same order",
            hy_collective_name(own).text, hy_team_job_pe(team, 0), hy_collective_name(first).text);
}

static void withdraw_offer(hy_graph_t *graph)
{
    hy_control_set_round(graph, graph->negotiation.round - 1);
    graph->negotiation.state = HY_NO_OFFER;
}

static bool can_offer(const hy_graph_t *graph)
{
    return graph->nposted > 0 && !hy_control_has_launch_failed(graph);
}

/* The failure word is read once more after the round is published; see hy_control_set_round. */
static bool begin_offer(hy_graph_t *graph)
{
    hy_negotiation_t *negotiation = &graph->negotiation;

    hy_control_set_round(graph, negotiation->round + 1);
    if (!can_offer(graph)) {
        hy_control_set_round(graph, negotiation->round);
        return false;
    }
    negotiation->state = HY_OFFERED;
    negotiation->members_to_ask = 1;
    return true;
}

static void run_vertices(hy_graph_t *graph, offer_t agreed)
{
    hy_negotiation_t *negotiation = &graph->negotiation;

    negotiation->state = HY_AGREED;
    for (uint32_t i = 0; i < agreed.count; i++)
        hy_collective_run(vertex_at(graph, agreed.first + i));
    negotiation->from = agreed.first + agreed.count;
    negotiation->limit = 0;
    negotiation->idle_since = negotiation->paused_until = 0;
}

/*
 * No vertex that all have posted lies between `from` and the highest offer, so the search goes on
 * from that offer, or after it if it has been tried. Returns false once it has wrapped around.
 */
static bool advance_search(hy_negotiation_t *negotiation, uint32_t highest)
{
    const bool has_wrapped = highest < negotiation->from;

    negotiation->from = highest + (highest == negotiation->from);
    negotiation->limit = 0;
    if (has_wrapped) {
        const uint64_t now = hy_nanoseconds();

        negotiation->idle_since = negotiation->idle_since ? negotiation->idle_since : now;
        negotiation->paused_until =
            now + hy_min((now - negotiation->idle_since) / PAUSE_DIVISOR, LONGEST_PAUSE_NS);
    }
    return !has_wrapped;
}

/*
 * Returns whether another round should follow at once. Only the combined offers change `from` and
 * `limit`, so all members take the same branches.
 */
static bool run_round(hy_graph_t *graph)
{
    hy_negotiation_t *negotiation = &graph->negotiation;
    const bool has_offer = negotiation->state == HY_OFFERED;
    const uint64_t launch = graph->number;
    offer_t all = has_offer ? make_offer(graph) : (offer_t){0};
    const hy_collective_description_t own =
        has_offer ? hy_collective_describe(vertex_at(graph, all.first))
                  : (hy_collective_description_t){0};

    negotiation->round++;
    hy_sync_combine(HY_SCHEDULER, graph->team, &all, sizeof all, combine_offers);
    if (all.count == 0) {
        negotiation->is_closed = !all.hashes_differ;
        return !negotiation->is_closed;
    }
    if (!all.hashes_differ) {
        run_vertices(graph, all);
        return false;
    }
    if (all.firsts_differ)
        return advance_search(negotiation, all.first);

    /* The offers have different lengths, or else shorter ones will find the vertex that differs. */
    negotiation->from = all.first;
    if (negotiation->limit == 1) {
        explain_mismatch(graph, all.first, launch, own);
        return false;
    }
    negotiation->limit = negotiation->limit ? 1 : all.count;
    return true;
}

static void negotiate(void *argument)
{
    hy_graph_t *graph = argument;

    for (bool goes_on = true; goes_on && (graph->negotiation.is_closing || begin_offer(graph));) {
        goes_on = run_round(graph);
        graph->negotiation.state = HY_NO_OFFER;
    }
}

static hy_fiber_status_t poll_task(hy_graph_t *graph)
{
    hy_negotiation_t *negotiation = &graph->negotiation;

    if (!negotiation->task)
        negotiation->task = hy_task_start(HY_SCHEDULER, &pool, graph->team, negotiate, graph);

    const hy_fiber_status_t status = hy_task_poll(negotiation->task);
    if (status == HY_FIBER_DONE)
        negotiation->task = NULL;
    if (mismatch.vertex)
        hy_vertex_fail(mismatch.vertex, SHMEMX_ERROR_ARGUMENT, &mismatch.why);
    mismatch.vertex = NULL;
    return status;
}

static bool is_paused(const hy_negotiation_t *negotiation)
{
    return !negotiation->task && negotiation->paused_until &&
           hy_nanoseconds() < negotiation->paused_until;
}

/* Rounds that match nothing are no progress, so that threads sleep and stalls are reported. */
void hy_negotiation_progress(hy_graph_t *graph)
{
    hy_negotiation_t *negotiation = &graph->negotiation;

    if (!hy_negotiation_is_bound(graph) && (!can_offer(graph) || is_paused(negotiation)))
        return;
    if (poll_task(graph) != HY_FIBER_BLOCKED && negotiation->state == HY_AGREED)
        graph->steps_in_turn++;
    if (negotiation->state != HY_OFFERED || !hy_control_has_launch_failed(graph))
        return;

    /* If no member is absent the round ends soon, so the first polls ask only a few. */
    if (hy_control_find_absentee(HY_SCHEDULER, graph, negotiation->round,
                                 negotiation->members_to_ask))
        withdraw_offer(graph);
    negotiation->members_to_ask = hy_saturating_multiply(negotiation->members_to_ask, 2);
}

bool hy_negotiation_try_close(hy_graph_t *graph)
{
    hy_negotiation_t *negotiation = &graph->negotiation;

    negotiation->is_closing = hy_control_has_any_launch_failed(graph);
    if (negotiation->is_closing && !negotiation->is_closed)
        (void)poll_task(graph);
    return !negotiation->is_closing || negotiation->is_closed;
}

void hy_negotiation_stop(const char *call)
{
    hy_task_pool_clear(call, &pool);
}
