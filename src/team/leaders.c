#include "team/leaders.h"

#include "ucx/net.h"

#include <stdlib.h>

/* From here on, sending everything to several parts costs more than twice the steps. */
#define LEAST_BYTES_SCATTERED (128 * HY_KIB)

enum { NO_ROOT = -1 };

/* The leaders, numbered by their parts, and their letters for one step. */
typedef struct {
    const char *call;
    const hy_team_t *team;
    int count, me;
    int root, root_part;
    hy_tagged_message_t letters[4];
    int nletters;
    bool opens;
} circle_t;

typedef struct {
    uint64_t code, argument;
    _Alignas(max_align_t) char data[HY_LEADERS_EAGER_BYTES];
} note_t;

static circle_t circle_of(const char *call, const hy_team_t *team, int root)
{
    return (circle_t){.call = call,
                      .team = team,
                      .count = team->node_runs.count,
                      .me = team->own_run,
                      .root = root,
                      .root_part = root == NO_ROOT ? NO_ROOT : hy_run_of(&team->node_runs, root)};
}

/* Parts are counted round the circle, from at most one turn back. */
static int wrap(const circle_t *circle, int part)
{
    return (part + circle->count) % circle->count;
}

static int pe_of(const circle_t *circle, int part)
{
    part = wrap(circle, part);
    return hy_team_job_pe(circle->team, part == circle->root_part
                                            ? circle->root
                                            : circle->team->node_runs.firsts[part]);
}

/* A root has all the data already. */
static void address(circle_t *circle, int part, bool is_incoming, void *data, size_t bytes)
{
    if (bytes > 0 && (is_incoming ? circle->me : wrap(circle, part)) != circle->root_part)
        circle->letters[circle->nletters++] =
            (hy_tagged_message_t){pe_of(circle, part), is_incoming, data, bytes};
}

static void post(circle_t *circle)
{
    if (circle->nletters > 0)
        hy_net_sendrecv(circle->call, &circle->team->wait_group, circle->opens, circle->letters,
                        circle->nletters);
    circle->nletters = 0;
}

/* Exchanges notes with `part`. With no `combine`, their data replaces ours. */
static void confer(circle_t *circle, int part, note_t *mine, size_t bytes, hy_combiner_t *combine,
                   bool sends, bool receives)
{
    note_t theirs;

    theirs.code = theirs.argument = 0;
    address(circle, part, true, &theirs, receives ? sizeof theirs : 0);
    address(circle, part, false, mine, sends ? offsetof(note_t, data) + bytes : 0);
    post(circle);
    if (!receives)
        return;
    if (theirs.code != mine->code || theirs.argument != mine->argument)
        hy_reject_mismatch(circle->call, pe_of(circle, circle->me),
                           (hy_signature_t){(uint32_t)mine->code, mine->argument},
                           pe_of(circle, part),
                           (hy_signature_t){(uint32_t)theirs.code, theirs.argument});
    if (!combine)
        memcpy(mine->data, theirs.data, bytes);
    else if (part < circle->me)
        combine(mine->data, theirs.data, mine->data, bytes);
    else
        combine(mine->data, mine->data, theirs.data, bytes);
}

/* Recursive doubling among a power of two. First, as many as are over each join a neighbour. */
void hy_leaders_allreduce(const char *call, const hy_team_t *team, hy_signature_t signature,
                          void *data, size_t bytes, hy_combiner_t *combine)
{
    circle_t circle = circle_of(call, team, NO_ROOT);
    const int seats = 1 << hy_log2((size_t)circle.count), over = circle.count - seats;
    const int me = circle.me, seat = me < 2 * over ? me / 2 : me - over;
    const bool is_paired = me < 2 * over;
    note_t mine;

    circle.opens = true;
    mine.code = signature.code;
    mine.argument = signature.argument;
    if (bytes > 0)
        memcpy(mine.data, data, bytes);
    if (is_paired && me % 2 == 1) {
        confer(&circle, me - 1, &mine, bytes, NULL, true, true);
    } else {
        confer(&circle, me + 1, &mine, bytes, combine, false, is_paired);
        for (int bit = 1; bit < seats; bit *= 2) {
            const int other = seat ^ bit;

            confer(&circle, other < over ? 2 * other : other + over, &mine, bytes, combine, true,
                   true);
        }
        confer(&circle, me + 1, &mine, bytes, combine, is_paired, false);
    }
    if (bytes > 0)
        memcpy(data, mine.data, bytes);
}

/* Blocks that follow each other round the circle are at most two ranges of bytes. */
typedef struct {
    size_t offsets[2], sizes[2];
} ranges_t;

static ranges_t ranges_of(const circle_t *circle, hy_blocks_t blocks, int first, int count)
{
    first = wrap(circle, first);

    const int end = first + count < circle->count ? first + count : circle->count;
    return (ranges_t){
        {blocks.offsets[first], 0},
        {blocks.offsets[end] - blocks.offsets[first], blocks.offsets[first + count - end]}};
}

static void address_blocks(circle_t *circle, int part, bool is_incoming, hy_blocks_t blocks,
                           int first, int count)
{
    const ranges_t ranges = ranges_of(circle, blocks, first, count);

    for (int i = 0; i < 2; i++)
        address(circle, part, is_incoming, blocks.data + ranges.offsets[i], ranges.sizes[i]);
}

/* How many blocks a leader deals with after so many halvings, rounding up. */
static int held_after(const circle_t *circle, int halvings)
{
    return ((circle->count - 1) >> halvings) + 1;
}

static int halvings_of(const circle_t *circle)
{
    return (int)hy_log2((size_t)circle->count - 1) + 1;
}

/*
 * A leader holds the blocks from its own onwards, and in each step hands the far half to the leader
 * of the first of those. Each block but its own leaves it once, whatever the number of parts.
 */
void hy_leaders_reduce_scatter(const char *call, const hy_team_t *team, hy_blocks_t blocks,
                               hy_combiner_t *combine)
{
    circle_t circle = circle_of(call, team, NO_ROOT);

    for (int step = 0; step < halvings_of(&circle); step++) {
        const int kept = held_after(&circle, step + 1), given = held_after(&circle, step) - kept;
        const ranges_t ranges = ranges_of(&circle, blocks, circle.me, given);
        char *room = hy_allocate(call, 1, ranges.sizes[0] + ranges.sizes[1] + 1);
        char *terms[] = {room, room + ranges.sizes[0]};

        for (int i = 0; i < 2; i++)
            address(&circle, circle.me - kept, true, terms[i], ranges.sizes[i]);
        address_blocks(&circle, circle.me + kept, false, blocks, circle.me + kept, given);
        post(&circle);
        for (int i = 0; i < 2; i++)
            combine(blocks.data + ranges.offsets[i], blocks.data + ranges.offsets[i], terms[i],
                    ranges.sizes[i]);
        free(room);
    }
}

/* The same steps, backwards. */
static void allgather(circle_t *circle, hy_blocks_t blocks)
{
    for (int step = halvings_of(circle) - 1; step >= 0; step--) {
        const int held = held_after(circle, step + 1), gained = held_after(circle, step) - held;

        address_blocks(circle, circle->me + held, true, blocks, circle->me + held, gained);
        address_blocks(circle, circle->me - held, false, blocks, circle->me, gained);
        post(circle);
    }
}

void hy_leaders_allgather(const char *call, const hy_team_t *team, hy_blocks_t blocks)
{
    circle_t circle = circle_of(call, team, NO_ROOT);

    allgather(&circle, blocks);
}

size_t *hy_leaders_divide(const char *call, const hy_team_t *team, size_t bytes)
{
    const size_t count = (size_t)team->node_runs.count;
    const size_t share = hy_round_up((bytes + count - 1) / count, HY_CACHE_LINE);
    size_t *offsets = hy_allocate(call, count + 1, sizeof *offsets);

    for (size_t part = 0; part <= count; part++)
        offsets[part] = hy_min(part * share, bytes);
    return offsets;
}

/* A binomial tree. With `offsets`, each branch gets only the blocks of its own parts. */
static void hand_down(circle_t *circle, hy_blocks_t blocks, size_t bytes)
{
    const int location = wrap(circle, circle->me - circle->root_part);

    for (int reach = 1 << (halvings_of(circle) - 1); reach > 0; reach /= 2) {
        const bool receives = location % (2 * reach) == reach;
        const int branch = receives ? location : location + reach;
        const int other = receives ? circle->me - reach : circle->me + reach;
        const int rest = circle->count - branch;

        if (location % reach != 0 || rest <= 0)
            continue;
        if (blocks.offsets)
            address_blocks(circle, other, receives, blocks, circle->root_part + branch,
                           rest < reach ? rest : reach);
        else
            address(circle, other, receives, blocks.data, bytes);
        post(circle);
    }
}

void hy_leaders_broadcast(const char *call, const hy_team_t *team, void *data, size_t bytes,
                          int root)
{
    circle_t circle = circle_of(call, team, root);
    const bool scatters = bytes >= LEAST_BYTES_SCATTERED && circle.count > 2;
    size_t *offsets = scatters ? hy_leaders_divide(call, team, bytes) : NULL;

    hand_down(&circle, (hy_blocks_t){data, offsets}, bytes);
    if (scatters)
        allgather(&circle, (hy_blocks_t){data, offsets});
    free(offsets);
}

void hy_leaders_shift(const char *call, const hy_team_t *team, int ahead, void *out, int behind,
                      void *in, size_t bytes)
{
    circle_t circle = circle_of(call, team, NO_ROOT);

    address(&circle, circle.me - behind, true, in, behind > 0 ? bytes : 0);
    address(&circle, circle.me + ahead, false, out, ahead > 0 ? bytes : 0);
    post(&circle);
}
