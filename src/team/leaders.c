#include "team/leaders.h"

#include "ucx/net.h"

#include <stdlib.h>

/*
 * From these sizes on, a scatter and an allgather beat sending everything down a tree. With up to
 * four leaders they save the root only a quarter, and take twice the steps.
 */
#define LEAST_BYTES_SCATTERED (128 * HY_KIB)
#define LEAST_BYTES_SCATTERED_TO_FEW (4 * HY_MIB)

enum { NO_ROOT = -1 };

/* The leaders, numbered by their node runs, and this one's messages for the current step. */
typedef struct {
    const char *call;
    const hy_team_t *team;
    int count, me;
    int root, root_run;
    uint64_t tag;
    bool has_root_sent_eagerly; /* The leaders that check its signature have its data too. */
    hy_tagged_message_t messages[4];
    int message_count;
    bool is_first_step;
} leaders_t;

typedef struct {
    uint64_t code, argument;
    _Alignas(max_align_t) char data[HY_LEADERS_EAGER_BYTES];
} eager_message_t;

static leaders_t leaders_of(const char *call, const hy_team_t *team, int root)
{
    return (leaders_t){.call = call,
                       .team = team,
                       .count = team->node_runs.count,
                       .me = team->own_run,
                       .tag = team->wait_group.tag,
                       .root = root,
                       .root_run = root == NO_ROOT ? NO_ROOT : hy_run_of(&team->node_runs, root)};
}

/* Run numbers wrap around. `run` may be negative, by at most the number of runs. */
static int wrap(const leaders_t *leaders, int run)
{
    return (run + leaders->count) % leaders->count;
}

static int pe_of(const leaders_t *leaders, int run)
{
    run = wrap(leaders, run);
    return hy_team_job_pe(leaders->team, run == leaders->root_run
                                             ? leaders->root
                                             : leaders->team->node_runs.firsts[run]);
}

/*
 * Recursive doubling needs a power of two. So the first leaders form pairs, of which only the even
 * one has a rank.
 */
static int count_ranks(const leaders_t *leaders)
{
    return 1 << hy_log2((size_t)leaders->count);
}

static int count_pairs(const leaders_t *leaders)
{
    return leaders->count - count_ranks(leaders);
}

static bool is_paired(const leaders_t *leaders, int run)
{
    return run < 2 * count_pairs(leaders);
}

static int rank_of(const leaders_t *leaders, int run)
{
    return is_paired(leaders, run) ? run / 2 : run - count_pairs(leaders);
}

static int run_of(const leaders_t *leaders, int rank)
{
    return rank < count_pairs(leaders) ? 2 * rank : rank + count_pairs(leaders);
}

/* The ranks form a binomial tree, whose edges recursive doubling uses too. Returns -1 for none. */
static int parent_of(const leaders_t *leaders, int run)
{
    const int rank = rank_of(leaders, run);

    return rank == 0 || run != run_of(leaders, rank) ? -1 : run_of(leaders, rank & (rank - 1));
}

static bool has_data(const leaders_t *leaders, int run)
{
    return run == leaders->root_run ||
           (leaders->has_root_sent_eagerly && parent_of(leaders, run) == leaders->root_run);
}

/* Adds a message to the step. None goes to a leader that has all of a broadcast's data already. */
static void add_message(leaders_t *leaders, int run, bool is_incoming, void *data, size_t bytes)
{
    if (bytes > 0 && !has_data(leaders, is_incoming ? leaders->me : wrap(leaders, run)))
        leaders->messages[leaders->message_count++] =
            (hy_tagged_message_t){pe_of(leaders, run), leaders->tag, is_incoming, data, bytes};
}

static void exchange_messages(leaders_t *leaders)
{
    if (leaders->message_count > 0)
        hy_net_sendrecv(leaders->call, &leaders->team->wait_group, leaders->is_first_step,
                        leaders->messages, leaders->message_count);
    leaders->message_count = 0;
}

/* Sends to and receives from the leader of `run`. With no `combine`, its data replaces ours. */
static void sendrecv(leaders_t *leaders, int run, eager_message_t *mine, size_t bytes,
                     hy_combiner_t *combine, bool sends, bool receives)
{
    eager_message_t theirs;

    theirs.code = theirs.argument = 0;
    add_message(leaders, run, true, &theirs, receives ? sizeof theirs : 0);
    add_message(leaders, run, false, mine, sends ? offsetof(eager_message_t, data) + bytes : 0);
    exchange_messages(leaders);
    if (!receives)
        return;
    if (theirs.code != mine->code || theirs.argument != mine->argument)
        hy_reject_mismatch(leaders->call, pe_of(leaders, leaders->me),
                           (hy_signature_t){(uint32_t)mine->code, mine->argument},
                           pe_of(leaders, run),
                           (hy_signature_t){(uint32_t)theirs.code, theirs.argument});
    if (!combine)
        memcpy(mine->data, theirs.data, bytes);
    else if (run < leaders->me)
        combine(mine->data, theirs.data, mine->data, bytes);
    else
        combine(mine->data, mine->data, theirs.data, bytes);
}

/* The odd leader of a pair first gives its data to the even one, and gets the result at the end. */
void hy_leaders_allreduce(const char *call, const hy_team_t *team, hy_signature_t signature,
                          void *data, size_t bytes, hy_combiner_t *combine)
{
    leaders_t leaders = leaders_of(call, team, NO_ROOT);
    const int me = leaders.me;
    const bool has_partner = is_paired(&leaders, me);
    eager_message_t mine;

    leaders.is_first_step = true;
    mine.code = signature.code;
    mine.argument = signature.argument;
    if (bytes > 0)
        memcpy(mine.data, data, bytes);
    if (has_partner && me % 2 == 1) {
        sendrecv(&leaders, me - 1, &mine, bytes, NULL, true, true);
    } else {
        sendrecv(&leaders, me + 1, &mine, bytes, combine, false, has_partner);
        for (int bit = 1; bit < count_ranks(&leaders); bit *= 2)
            sendrecv(&leaders, run_of(&leaders, rank_of(&leaders, me) ^ bit), &mine, bytes, combine,
                     true, true);
        sendrecv(&leaders, me + 1, &mine, bytes, combine, has_partner, false);
    }
    if (bytes > 0)
        memcpy(data, mine.data, bytes);
}

/* Consecutive blocks may wrap around, so they are at most two ranges of bytes. */
typedef struct {
    size_t offsets[2], sizes[2];
} ranges_t;

static ranges_t ranges_of(const leaders_t *leaders, hy_blocks_t blocks, int first, int count)
{
    first = wrap(leaders, first);

    const int end = first + count < leaders->count ? first + count : leaders->count;
    return (ranges_t){
        {blocks.offsets[first], 0},
        {blocks.offsets[end] - blocks.offsets[first], blocks.offsets[first + count - end]}};
}

static void add_blocks(leaders_t *leaders, int run, bool is_incoming, hy_blocks_t blocks, int first,
                       int count)
{
    const ranges_t ranges = ranges_of(leaders, blocks, first, count);

    for (int i = 0; i < 2; i++)
        add_message(leaders, run, is_incoming, blocks.data + ranges.offsets[i], ranges.sizes[i]);
}

/* How many blocks a leader deals with after so many halvings, rounding up. */
static int held_after(const leaders_t *leaders, int halvings)
{
    return ((leaders->count - 1) >> halvings) + 1;
}

static int halvings_of(const leaders_t *leaders)
{
    return (int)hy_log2((size_t)leaders->count - 1) + 1;
}

/*
 * A leader holds the blocks from its own onwards, and in each step sends the later half to the
 * leader of the first of those. Each block but its own leaves it once, whatever the number of
 * leaders.
 */
void hy_leaders_reduce_scatter(const char *call, const hy_team_t *team, hy_blocks_t blocks,
                               const char *terms, hy_combiner_t *combine)
{
    leaders_t leaders = leaders_of(call, team, NO_ROOT);

    for (int step = 0; step < halvings_of(&leaders); step++, terms = blocks.data) {
        const int kept = held_after(&leaders, step + 1), given = held_after(&leaders, step) - kept;
        const ranges_t ranges = ranges_of(&leaders, blocks, leaders.me, given);

        /* While the terms are elsewhere, the blocks themselves can take what arrives. */
        const bool is_in_place = terms == blocks.data;
        char *scratch = is_in_place ? malloc(ranges.sizes[0] + ranges.sizes[1] + 1) : NULL;
        char *arrivals[2];

        hy_check_system(call, "allocate memory", is_in_place && !scratch ? -1 : 0);
        for (int i = 0; i < 2; i++) {
            arrivals[i] = scratch ? scratch + i * ranges.sizes[0] : blocks.data + ranges.offsets[i];
            add_message(&leaders, leaders.me - kept, true, arrivals[i], ranges.sizes[i]);
        }
        add_blocks(&leaders, leaders.me + kept, false, (hy_blocks_t){(char *)terms, blocks.offsets},
                   leaders.me + kept, given);
        exchange_messages(&leaders);
        for (int i = 0; i < 2; i++)
            combine(blocks.data + ranges.offsets[i], terms + ranges.offsets[i], arrivals[i],
                    ranges.sizes[i]);
        free(scratch);
        if (!is_in_place && kept > given) {
            const size_t *odd = &blocks.offsets[wrap(&leaders, leaders.me + given)];

            memcpy(blocks.data + odd[0], terms + odd[0], odd[1] - odd[0]);
        }
    }
}

/* The same steps, backwards. */
static void allgather(leaders_t *leaders, hy_blocks_t blocks)
{
    for (int step = halvings_of(leaders) - 1; step >= 0; step--) {
        const int held = held_after(leaders, step + 1), gained = held_after(leaders, step) - held;

        add_blocks(leaders, leaders->me + held, true, blocks, leaders->me + held, gained);
        add_blocks(leaders, leaders->me - held, false, blocks, leaders->me, gained);
        exchange_messages(leaders);
    }
}

void hy_leaders_allgather(const char *call, const hy_team_t *team, hy_blocks_t blocks)
{
    leaders_t leaders = leaders_of(call, team, NO_ROOT);

    allgather(&leaders, blocks);
}

size_t *hy_leaders_divide(const char *call, const hy_team_t *team, size_t bytes)
{
    const size_t count = (size_t)team->node_runs.count;
    const size_t share = hy_round_up(hy_divide_up(bytes, count), HY_CACHE_LINE);
    size_t *offsets = hy_allocate(call, count + 1, sizeof *offsets);

    for (size_t run = 0; run <= count; run++)
        offsets[run] = hy_min(run * share, bytes);
    return offsets;
}

/* With `offsets` this is a scatter: each subtree gets only the blocks of its own runs. */
static void binomial_broadcast(leaders_t *leaders, hy_blocks_t blocks, size_t bytes)
{
    const int distance_from_root = wrap(leaders, leaders->me - leaders->root_run);

    for (int reach = 1 << (halvings_of(leaders) - 1); reach > 0; reach /= 2) {
        const bool receives = distance_from_root % (2 * reach) == reach;
        const int branch = receives ? distance_from_root : distance_from_root + reach;
        const int other = receives ? leaders->me - reach : leaders->me + reach;
        const int rest = leaders->count - branch;

        if (distance_from_root % reach != 0 || rest <= 0)
            continue;
        if (blocks.offsets)
            add_blocks(leaders, other, receives, blocks, leaders->root_run + branch,
                       rest < reach ? rest : reach);
        else
            add_message(leaders, other, receives, blocks.data, bytes);
        exchange_messages(leaders);
    }
}

/*
 * A broadcast's signature passes along the edges of the tree of ranks, and within the pairs, in the
 * direction in which an allreduce first uses them. So wherever two leaders differ, one on such an
 * edge receives the other's signature. The edges do not depend on the root, which may differ too.
 */
static void send_signature(leaders_t *leaders, eager_message_t *mine, size_t bytes)
{
    const int me = leaders->me, rank = rank_of(leaders, me);

    if (me != run_of(leaders, rank)) {
        sendrecv(leaders, me - 1, mine, 0, NULL, true, false);
        return;
    }
    for (int bit = (rank > 0 ? rank & -rank : count_ranks(leaders)) / 2; bit > 0; bit /= 2)
        sendrecv(leaders, run_of(leaders, rank + bit), mine, bytes, NULL, true, false);
}

static void check_signatures(leaders_t *leaders, eager_message_t *mine, size_t bytes_from_parent)
{
    const int me = leaders->me, parent = parent_of(leaders, me);

    if (is_paired(leaders, me) && me % 2 == 0)
        sendrecv(leaders, me + 1, mine, 0, NULL, false, true);
    if (parent >= 0)
        sendrecv(leaders, parent, mine, bytes_from_parent, NULL, false, true);
}

static void move_broadcast_data(leaders_t *leaders, void *data, size_t bytes)
{
    const bool scatters =
        leaders->count > 2 &&
        bytes >= (leaders->count > 4 ? LEAST_BYTES_SCATTERED : LEAST_BYTES_SCATTERED_TO_FEW);
    size_t *offsets = scatters ? hy_leaders_divide(leaders->call, leaders->team, bytes) : NULL;

    binomial_broadcast(leaders, (hy_blocks_t){data, offsets}, bytes);
    if (scatters)
        allgather(leaders, (hy_blocks_t){data, offsets});
    free(offsets);
}

void hy_leaders_broadcast(const char *call, const hy_team_t *team, void *data, size_t bytes,
                          int root, bool checks)
{
    const hy_signature_t signature = hy_signature(HY_SYNC_BROADCAST, (uint32_t)root, bytes);
    leaders_t checkers = leaders_of(call, team, NO_ROOT), movers = leaders_of(call, team, root);
    const bool is_leader = team->node_team->me == 0, is_root = team->me == root;
    const bool is_eager = bytes <= HY_LEADERS_EAGER_BYTES;
    eager_message_t mine;

    /* The data of another call never matches, so it cannot be taken before the check has failed. */
    movers.tag = hy_mix(hy_mix(movers.tag, signature.code), signature.argument);
    movers.is_first_step = checkers.is_first_step = true;
    movers.has_root_sent_eagerly =
        checks && is_eager && root == team->node_runs.firsts[movers.root_run];
    mine.code = signature.code;
    mine.argument = signature.argument;

    const size_t carried = has_data(&movers, movers.me) && movers.has_root_sent_eagerly ? bytes : 0;
    if (checks && is_leader) {
        if (is_root && carried > 0)
            memcpy(mine.data, data, bytes);
        send_signature(&checkers, &mine, is_root ? carried : 0);
    }

    /* A longer message waits for its receiver, so the check has to come first. */
    if (is_root && is_eager)
        move_broadcast_data(&movers, data, bytes);
    if (checks && is_leader) {
        check_signatures(&checkers, &mine, is_root ? 0 : carried);
        if (!is_root && carried > 0)
            memcpy(data, mine.data, bytes);
    }
    if (is_root ? !is_eager : is_leader && movers.me != movers.root_run)
        move_broadcast_data(&movers, data, bytes);
}

void hy_leaders_shift(const char *call, const hy_team_t *team, int ahead, void *out, int behind,
                      void *in, size_t bytes)
{
    leaders_t leaders = leaders_of(call, team, NO_ROOT);

    add_message(&leaders, leaders.me - behind, true, in, behind > 0 ? bytes : 0);
    add_message(&leaders, leaders.me + ahead, false, out, ahead > 0 ? bytes : 0);
    exchange_messages(&leaders);
}
