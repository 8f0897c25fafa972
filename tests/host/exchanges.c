/*
 * Broadcasts, collects and all-to-alls of every type. They follow each other with no barrier, and
 * each source is written just before its call and wiped just after.
 */
#include "../support/groups.h"

enum { CAPACITY = 1 << 20, UNTOUCHED = 0xee, DST = 3, SST = 2 };

typedef enum { BROADCAST, COLLECT, FCOLLECT, ALLTOALL, ALLTOALLS, KINDS } kind_t;
typedef void call_t(kind_t kind, void *dest, const void *source, size_t count, int root);

static unsigned char mine[CAPACITY], expected[CAPACITY];
static unsigned turn;

static unsigned char byte_of(int member, size_t index)
{
    return (unsigned char)((turn + (size_t)member * 31 + index) % 199 + 1);
}

/* Some members give a collect nothing. */
static size_t count_of(kind_t kind, size_t count, int member)
{
    return kind == COLLECT ? count * (((size_t)member + turn) % 3) : count;
}

/* Fills `expected`, and returns the bytes of dest that it covers. */
static size_t predict(kind_t kind, size_t size, size_t count, int root)
{
    const size_t dst = kind == ALLTOALLS ? DST : 1, sst = kind == ALLTOALLS ? SST : 1;
    const size_t first = kind >= ALLTOALL ? (size_t)group.rank * count : 0;
    const size_t span = (DST * count * (size_t)group.size + 1) * size;
    size_t element = 0;

    memset(expected, UNTOUCHED, span);
    if (kind == BROADCAST && group.team == SHMEM_TEAM_INVALID && group.rank == root)
        return span;
    for (int member = 0; member < group.size; member++) {
        if (kind == BROADCAST && member != root)
            continue;
        for (size_t i = 0; i < count_of(kind, count, member); i++, element++)
            for (size_t byte = 0; byte < size; byte++)
                expected[element * dst * size + byte] =
                    byte_of(member, (first + i) * sst * size + byte);
    }
    return span;
}

static void check_one(call_t *call, kind_t kind, size_t size, size_t count, char *dest,
                      char *source)
{
    const int root = (int)(++turn % (unsigned)group.size);
    const size_t span = predict(kind, size, count, root);

    memset(mine, UNTOUCHED, span);
    copy(dest, mine, span);
    for (size_t i = 0; i < span; i++)
        mine[i] = byte_of(group.rank, i);
    if (turn % 97 == (unsigned)group.rank)
        usleep(300);
    copy(source, mine, span);
    call(kind, dest, source, count_of(kind, count, group.rank), root);
    memset(mine, 0, span);
    copy(source, mine, span);
    CHECK(holds(dest, expected, span));
}

static void check_all(call_t *call, size_t size, size_t most)
{
    for (kind_t kind = 0; kind < KINDS; kind++)
        for (size_t count = 0; count <= most; count = 7 * count + 1)
            check_one(call, kind, size, count, arena + size, arena + CAPACITY + 3 * size);
}

#define DEFINE_CALL(prefix, suffix)                                                               \
    static void call_##prefix##suffix(kind_t kind, void *dest, const void *source, size_t count,  \
                                      int root)                                                   \
    {                                                                                             \
        if (kind == BROADCAST)                                                                    \
            CHECK(shmem_##prefix##broadcast##suffix(group.team, dest, source, count, root) == 0); \
        else if (kind == COLLECT)                                                                 \
            CHECK(shmem_##prefix##collect##suffix(group.team, dest, source, count) == 0);         \
        else if (kind == FCOLLECT)                                                                \
            CHECK(shmem_##prefix##fcollect##suffix(group.team, dest, source, count) == 0);        \
        else if (kind == ALLTOALL)                                                                \
            CHECK(shmem_##prefix##alltoall##suffix(group.team, dest, source, count) == 0);        \
        else                                                                                      \
            CHECK(shmem_##prefix##alltoalls##suffix(group.team, dest, source, DST, SST, count) == \
                  0);                                                                             \
    }
#define DEFINE_TYPED_CALL(name, type) DEFINE_CALL(name##_, )
HALYARD_RMA_TYPES(DEFINE_TYPED_CALL)
DEFINE_CALL(, mem)

#define DEFINE_SET_CALL(bits, size)                                                              \
    static void call_##bits(kind_t kind, void *dest, const void *source, size_t count, int root) \
    {                                                                                            \
        if (kind == BROADCAST)                                                                   \
            shmem_broadcast##bits(dest, source, count, root, ACTIVE_SET, psync);                 \
        else if (kind == COLLECT)                                                                \
            shmem_collect##bits(dest, source, count, ACTIVE_SET, psync);                         \
        else if (kind == FCOLLECT)                                                               \
            shmem_fcollect##bits(dest, source, count, ACTIVE_SET, psync);                        \
        else if (kind == ALLTOALL)                                                               \
            shmem_alltoall##bits(dest, source, count, ACTIVE_SET, psync);                        \
        else                                                                                     \
            shmem_alltoalls##bits(dest, source, DST, SST, count, ACTIVE_SET, psync);             \
        check_psync_is_restored();                                                               \
    }
HALYARD_ACTIVE_SET_SIZES(DEFINE_SET_CALL)

/* dest and source are the same array, or source is the PE's own part of dest. */
static void test_in_place(void)
{
    enum { N = 100 };
    long *array = (long *)arena, values[8 * N];
    const size_t bytes = (size_t)group.size * N * sizeof(long);

    CHECK(bytes <= sizeof values);
    for (int i = 0; i < group.size * N; i++)
        values[i] = 1000L * group.rank + i;
    copy(array, values, bytes);
    CHECK(shmem_long_alltoall(group.team, array, array, N) == 0);
    CHECK(shmem_long_fcollect(group.team, array, array + group.rank * N, N) == 0);
    CHECK(shmem_long_broadcast(group.team, array, array, bytes / sizeof(long), group.size - 1) ==
          0);
    for (int i = 0; i < group.size * N; i++)
        values[i] = 1000L * (i / N) + i;
    CHECK(holds(array, values, bytes));

    CHECK(shmem_long_collect(group.team, array, array + 1, N - 1) == 0);
    for (int i = 0; i < group.size * (N - 1); i++)
        values[i] = i % (N - 1) + 1;
    CHECK(holds(array, values, (size_t)group.size * (N - 1) * sizeof(long)));
}

static void test_team(void)
{
    const bool is_slow = is_served || space == SHMEMX_SPACE_DEVICE;

#define RUN_TYPE(name, type) check_all(call_##name##_, sizeof(type), is_slow ? 1 : 60);
    HALYARD_RMA_TYPES(RUN_TYPE)
    check_all(call_mem, 1, is_slow ? 60 : 20000);
    test_in_place();
    CHECK(shmem_broadcastmem(group.team, NULL, NULL, 0, 0) == 0 &&
          shmem_collectmem(group.team, NULL, NULL, 0) == 0 &&
          shmem_fcollectmem(group.team, NULL, NULL, 0) == 0 &&
          shmem_alltoallsmem(group.team, NULL, NULL, 1, 1, 0) == 0);
}

static void test_active_set(void)
{
#define RUN_SIZE(bits, size) check_all(call_##bits, size, 60);
    HALYARD_ACTIVE_SET_SIZES(RUN_SIZE)
}

static void test_mixed_memory(void)
{
    static char in_static_data[4096];
    char *on_host = shmem_malloc(sizeof in_static_data), *others[] = {in_static_data, on_host};

    CHECK(on_host != NULL);
    enter_group(has_one_node() ? SHMEM_TEAM_SHARED : SHMEM_TEAM_WORLD, 0, 1, npes);
    for (kind_t kind = 0; kind < KINDS; kind++) {
        for (size_t i = 0; i < COUNT(others); i++) {
            check_one(call_int_, kind, sizeof(int), 20, arena, others[i]);
            check_one(call_int_, kind, sizeof(int), 20, others[i], arena);
        }
    }
    shmem_free(on_host);
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    on_teams(test_team);
    on_active_sets(test_active_set);
    test_mixed_memory();
    return finish_job();
}
