/*
 * Seeded random collectives, in which each member chooses its arrays for itself: symmetric at an
 * offset of its own or ordinary, aligned or not, apart or in place. Every byte around dest is
 * checked.
 */
#include "../support/groups.h"
#include "../support/halves.h"

#include <dlfcn.h>

enum { ROOM = ARENA_BYTES / 2, MARGIN = 256, MOST_BYTES = ROOM - 2 * MARGIN, UNTOUCHED = 0xa5 };

typedef enum {
    BROADCAST,
    COLLECT,
    FCOLLECT,
    ALLTOALL,
    STRIDED,
    VARYING,
    SUM,
    INSCAN,
    EXSCAN,
    SCATTER,
    HALF_SUM,
    HALF_SCATTER,
    KINDS
} kind_t;

/* What all members know of a call. */
static struct {
    kind_t kind;
    size_t count; /* Of a share, or of a reduction's dest. */
    int root;
    uint64_t number;
    bool is_same_symmetric;
} call;

static char *ordinary, *ordinary_on_gpu, *image;
static uint32_t *words;
static uint64_t own_seed;

static uint32_t term(int member, size_t index)
{
    return (uint32_t)(index * 2654435761U + (size_t)member * 40503 + call.number);
}

/* A third of the shares are empty, and the others differ in size. */
static size_t count_between(int from, int to)
{
    const size_t turn = (size_t)(from * 5 + to * 7) + call.number;

    return turn % 3 == 0 ? 0 : call.count - turn % 4 * (call.count / 4);
}

static size_t count_of(int member)
{
    return call.kind == COLLECT ? count_between(member, 0) : call.count;
}

static size_t element_bytes(void)
{
    return call.kind >= HALF_SUM ? sizeof(uint16_t) : sizeof(uint32_t);
}

static bool scatters(void)
{
    return call.kind == SCATTER || call.kind == HALF_SCATTER;
}

/* Makes the caller's source in `words`, and returns its size. */
static size_t make_source(void)
{
    const bool is_wide = call.kind == ALLTOALL || call.kind == STRIDED || scatters();
    size_t count = count_of(group.rank) * (is_wide ? (size_t)group.size : 1);

    if (call.kind == VARYING) {
        count = 0;
        for (int to = 0; to < group.size; to++)
            for (size_t i = 0; i < count_between(group.rank, to); i++)
                words[count++] = term(group.rank, (size_t)to + i);
        return count * sizeof *words;
    }
    count *= call.kind == STRIDED ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        if (call.kind >= HALF_SUM)
            ((uint16_t *)words)[i] =
                bits_of_whole(false, sum_term(false, group.rank, group.size, i));
        else
            words[i] = term(group.rank, i);
    return count * element_bytes();
}

static size_t make_sums(void)
{
    const int members = call.kind == INSCAN   ? group.rank + 1
                        : call.kind == EXSCAN ? group.rank
                                              : group.size;
    const size_t first = scatters() ? (size_t)group.rank * call.count : 0;

    for (size_t i = 0; i < call.count; i++) {
        uint32_t sum = 0;

        for (int member = 0; member < members; member++)
            sum += call.kind >= HALF_SUM ? sum_term(false, member, group.size, first + i)
                                         : term(member, first + i);
        if (call.kind >= HALF_SUM)
            ((uint16_t *)words)[i] = bits_of_whole(false, sum);
        else
            words[i] = sum;
    }
    return call.count;
}

/* Makes the elements that dest should get, packed in `words`, and returns their number. */
static size_t make_results(void)
{
    const size_t own_share = (size_t)group.rank * call.count;
    size_t count = 0;

    if (call.kind >= SUM)
        return make_sums();
    for (int from = 0; from < group.size; from++) {
        const size_t share = call.kind == VARYING ? count_between(from, group.rank)
                             : call.kind != BROADCAST || from == call.root ? count_of(from)
                                                                           : 0;

        for (size_t i = 0; i < share; i++)
            words[count++] = term(from, call.kind == ALLTOALL  ? own_share + i
                                        : call.kind == STRIDED ? 2 * (own_share + i)
                                        : call.kind == VARYING ? (size_t)group.rank + i
                                                               : i);
    }
    return count;
}

static int exchange_varying(void *dest, size_t dest_count, const void *source)
{
    size_t counts[128], apart[128], *received = call.number % 2 ? counts : apart;

    CHECK((size_t)group.size <= COUNT(counts));
    for (int to = 0; to < group.size; to++)
        counts[to] = count_between(group.rank, to);

    const int status =
        shmemx_alltoallv(group.team, dest, dest_count, received, source, counts, sizeof(uint32_t));
    for (int from = 0; from < group.size; from++)
        CHECK(received[from] == count_between(from, group.rank));
    return status;
}

static int run(void *dest, size_t dest_count, size_t dest_stride, const void *source)
{
    switch (call.kind) {
    case BROADCAST:
        return shmem_uint32_broadcast(group.team, dest, source, call.count, call.root);
    case COLLECT:
        return shmem_uint32_collect(group.team, dest, source, count_of(group.rank));
    case FCOLLECT:
        return shmem_uint32_fcollect(group.team, dest, source, call.count);
    case ALLTOALL:
        return shmem_uint32_alltoall(group.team, dest, source, call.count);
    case STRIDED:
        return shmem_uint32_alltoalls(group.team, dest, source, (ptrdiff_t)dest_stride, 2,
                                      call.count);
    case VARYING:
        return exchange_varying(dest, dest_count, source);
    case SUM:
        return shmem_uint32_sum_reduce(group.team, dest, source, call.count);
    case INSCAN:
        return shmem_uint32_sum_inscan(group.team, dest, source, call.count);
    case EXSCAN:
        return shmem_uint32_sum_exscan(group.team, dest, source, call.count);
    case SCATTER:
        return shmemx_uint32_sum_reducescatter(group.team, dest, source, call.count);
    case HALF_SUM:
        return shmem_half_sum_reduce(group.team, dest, source, call.count);
    default:
        return shmemx_half_sum_reducescatter(group.team, dest, source, call.count);
    }
}

/* Each kind of memory has two rooms. */
static char *choose_array(int room)
{
    const uint64_t choice = call.is_same_symmetric ? 0 : next_random(&own_seed);
    const size_t offsets[] = {0, 0, 4, 1, 3, 48};
    char *const memories[] = {arena, ordinary, arena, ordinary_on_gpu ? ordinary_on_gpu : ordinary};

    return memories[choice % 4] + (size_t)room * ROOM + MARGIN +
           offsets[choice / 4 % COUNT(offsets)];
}

/* In place, one array starts where the other does, or at the caller's own part of it. */
static void choose_arrays(char **dest, char **source)
{
    const size_t own_part = (size_t)group.rank * call.count * element_bytes();
    const uint64_t choice = next_random(&own_seed) % 6;

    *source = choose_array(0);
    *dest = choice < 2 ? *source : choose_array(1);
    if (choice == 0 && call.kind == FCOLLECT)
        *source += own_part;
    if (choice == 0 && scatters())
        *dest += own_part;
}

static void check_call(void)
{
    const size_t dest_stride = call.kind == STRIDED ? 1 + next_random(&own_seed) % 3 : 1;
    const size_t size = element_bytes(), guard = 64;
    char *dest, *source;

    choose_arrays(&dest, &source);

    const size_t dest_count = make_results(), checked = dest_count * dest_stride * size + 2 * guard;
    memset(image, UNTOUCHED, checked);
    copy(dest - guard, image, checked);
    copy(source, words, make_source());
    copy(image, dest - guard, checked);
    CHECK(run(dest, dest_count, dest_stride, source) == 0);

    (void)make_results();
    for (size_t i = 0; i < dest_count && dest_stride > 1; i++)
        memcpy(image + guard + i * dest_stride * size, &words[i], size);
    if (dest_stride == 1)
        memcpy(image + guard, words, dest_count * size);
    if (!holds(dest - guard, image, checked))
        fprintf(stderr, "member %d of %d: kind %d, count %zu\n", group.rank, group.size, call.kind,
                call.count);
    CHECK(holds(dest - guard, image, checked));
}

/* The counts lie around the limits of eager data, relayed shares, a tile, a piece and a message. */
static void test_team(void)
{
    static const size_t counts[] = {0, 1, 3, 12, 64, 65, 700, 9001, 70001, 300007};
    const size_t all = group.team == SHMEM_TEAM_WORLD ? COUNT(counts) : COUNT(counts) - 2;
    uint64_t seed = (uint64_t)group.size;

    for (size_t i = 0; i < all; i++) {
        for (int turn = 0; turn < KINDS * (counts[i] < 1000 ? 2 : 1); turn++) {
            call.kind = (kind_t)(turn % KINDS);
            call.number = next_random(&seed);
            call.root = (int)(call.number % (uint64_t)group.size);
            call.is_same_symmetric = next_random(&seed) % 5 == 0;

            const size_t most =
                MOST_BYTES / sizeof *words / (size_t)group.size / (call.kind == STRIDED ? 3 : 1);
            call.count = counts[i] < most ? counts[i] : most;

            /* Each strided element of served memory takes a request. */
            if (is_served && call.kind == STRIDED && call.count > 100)
                continue;
            if (i + 1 < COUNT(counts) || group.size <= 3)
                check_call();
        }
    }
}

/* Only some teams keep a bounce buffer, and calls with no last sync follow each other at once. */
static void test_many_teams(void)
{
    enum { TEAMS = 40, SHARE = 40 };
    shmem_team_t teams[TEAMS];
    uint32_t own[SHARE];

    for (int i = 0; i < TEAMS; i++)
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &teams[i]) == 0);
    for (call.number = 0; call.number < TEAMS * 5; call.number++) {
        for (size_t i = 0; i < SHARE; i++)
            own[i] = term(me, i);
        CHECK(shmem_uint32_fcollect(teams[call.number / 5], words, own, SHARE) == 0);
        for (size_t i = 0; i < SHARE * (size_t)npes; i++)
            CHECK(words[i] == term((int)(i / SHARE), i % SHARE));
    }
    for (int i = 0; i < TEAMS; i++)
        shmem_team_destroy(teams[i]);
}

/* This program is plain C, so it asks the driver that the library has loaded. */
static char *allocate_on_gpu(size_t bytes)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*allocate)(char **, size_t) = NULL;
    char *memory = NULL;

    CHECK(driver != NULL);
    *(void **)&allocate = dlsym(driver, "cuMemAlloc_v2");
    CHECK(allocate && allocate(&memory, bytes) == 0);
    return memory;
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    own_seed = (uint64_t)me + (is_static ? 1000 : 0);
    ordinary = calloc(2, ROOM);
    ordinary_on_gpu = space == SHMEMX_SPACE_HOST ? NULL : allocate_on_gpu(ARENA_BYTES);
    image = malloc(ROOM);
    words = malloc(ROOM);
    CHECK(ordinary && image && words);
    on_teams(test_team);
    test_many_teams();
    free(words);
    free(image);
    free(ordinary);
    return finish_job();
}
