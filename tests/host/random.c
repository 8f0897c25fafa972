/*
 * Random programs of puts, gets, atomics and collectives. Every PE draws the same program, does its
 * own part, and keeps a serial model of all PEs' memory. TEST_SEED chooses the first program.
 */
#include "../support/groups.h"

enum { MOST_PES = 8, SLICE = 64, WORDS = MOST_PES * SLICE, PROGRAMS = 4, STEPS = 60 };

/* Each PE writes only its own slice of another's `data`, so that transfers need no order. */
typedef struct {
    uint64_t data[WORDS], results[WORDS], counters[4];
} memory_t;

static memory_t *memory, model[MOST_PES];
static uint64_t seed;

static size_t draw(size_t below)
{
    return next_random(&seed) % below;
}

static uint64_t draw_word(void)
{
    const uint64_t high = next_random(&seed);

    return high << 33 ^ next_random(&seed);
}

static void transfer(int origin)
{
    const int target = (int)draw((size_t)npes);
    const size_t bsize = 1 + draw(4), stride = bsize + draw(3), nblocks = draw(8);
    const size_t at = (size_t)origin * SLICE + draw(16);
    uint64_t values[SLICE];

    for (size_t i = 0; i < nblocks * bsize; i++)
        model[target].data[at + i / bsize * stride + i % bsize] = values[i] = draw_word();
    if (origin != me)
        return;
    if (stride == bsize)
        shmem_uint64_put_nbi(&memory->data[at], values, nblocks * bsize, target);
    else
        shmem_uint64_ibput(&memory->data[at], values, (ptrdiff_t)stride, (ptrdiff_t)bsize, bsize,
                           nblocks, target);
    shmem_quiet();
    shmem_uint64_get(values, &memory->data[origin * SLICE], SLICE, target);
    CHECK(memcmp(values, &model[target].data[origin * SLICE], sizeof values) == 0);
}

/* Each counter has one operation, which commutes. */
static void update(int origin)
{
    const int target = (int)draw((size_t)npes);
    const size_t which = draw(COUNT(memory->counters));
    const uint64_t value = draw_word();
    uint64_t *counter = &model[target].counters[which];

    *counter = which == 0 ? *counter ^ value : *counter + (which == 1 ? 1 : value);
    if (origin != me)
        return;
    if (which == 0)
        shmem_uint64_atomic_xor(&memory->counters[0], value, target);
    else if (which == 1)
        shmem_uint64_atomic_inc(&memory->counters[1], target);
    else if (which == 2)
        shmem_uint64_atomic_fetch_add(&memory->counters[2], value, target);
    else
        shmem_signal_add(&memory->counters[3], value, target);
}

enum { SUM, MAX, EXSCAN, BROADCAST, FCOLLECT, ALLTOALL, KINDS };

static uint64_t predict(int kind, int rank, size_t index, size_t count, int root)
{
    uint64_t result = 0;

    if (kind == BROADCAST)
        return model[pe_of(root)].data[index];
    if (kind >= FCOLLECT)
        return model[pe_of((int)(index / count))]
            .data[index % count + (kind == ALLTOALL ? (size_t)rank * count : 0)];
    for (int member = 0; member < (kind == EXSCAN ? rank : group.size); member++) {
        const uint64_t term = model[pe_of(member)].data[index];

        result = kind != MAX ? result + term : term > result ? term : result;
    }
    return result;
}

static void collective(void)
{
    const int kind = (int)draw(KINDS), root = (int)draw((size_t)group.size);
    const size_t count = draw(2) ? draw(8) : draw(kind >= FCOLLECT ? SLICE : WORDS);
    uint64_t *dest = memory->results, *source = memory->data;

    for (int rank = 0; rank < group.size; rank++)
        for (size_t i = 0; i < count * (size_t)(kind >= FCOLLECT ? group.size : 1); i++)
            model[pe_of(rank)].results[i] = predict(kind, rank, i, count, root);
    if (group.team == SHMEM_TEAM_INVALID)
        return;
    if (kind == BROADCAST)
        CHECK(shmem_broadcast(group.team, dest, source, count, root) == 0);
    else
        CHECK((kind == SUM        ? shmem_uint64_sum_reduce
               : kind == MAX      ? shmem_uint64_max_reduce
               : kind == EXSCAN   ? shmem_uint64_sum_exscan
               : kind == FCOLLECT ? shmem_uint64_fcollect
                                  : shmem_uint64_alltoall)(group.team, dest, source, count) == 0);
    CHECK(holds(dest, model[me].results, sizeof memory->results));
}

static void collectives_on_a_new_team(void)
{
    const int start = (int)draw((size_t)npes), stride = (draw(2) ? 1 : -1) * (1 + (int)draw(2));
    const int most = (stride > 0 ? npes - 1 - start : start) / abs(stride) + 1;
    const int size = draw(2) ? most : 1 + (int)draw((size_t)most);
    shmem_team_t team;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, NULL, 0, &team) == 0);
    enter_group(team, start, stride, size);
    for (size_t left = draw(6); left > 0; left--)
        collective();
    shmem_team_destroy(team);
}

int main(int argc, char **argv)
{
    const char *chosen = getenv("TEST_SEED");
    const uint64_t first = chosen ? strtoull(chosen, NULL, 10) : 1;

    start_job(argc, argv);
    CHECK(npes <= MOST_PES);
    memory = (memory_t *)arena;
    for (uint64_t program = first; program < first + PROGRAMS; program++) {
        seed = program;
        if (me == 0)
            printf("seed %llu\n", (unsigned long long)seed);
        for (int step = 0; step < STEPS; step++) {
            for (size_t left = draw(20); left > 0; left--) {
                const int origin = (int)draw((size_t)npes);

                (draw(2) ? transfer : update)(origin);
            }
            shmem_barrier_all();
            collectives_on_a_new_team();
            CHECK(holds(memory, &model[me], sizeof *memory));
            shmem_sync_all();
        }
    }
    return finish_job();
}
