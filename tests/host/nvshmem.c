/*
 * NVSHMEM's names on CPU threads and host memory. It includes the parts of nvshmem.h that need no
 * CUDA. An argument other than "host" names a misuse, whose message nvshmem_errors.sh checks.
 */
#include "../support/check.h"
#include "../support/nodes.h"
#include "api/halves.h"

#include <halyard/interop.h>
#include <halyard/nvshmem/api.h>
#include <halyard/nvshmem/typed.h>

_Static_assert(sizeof(nvshmemx_init_attr_t) == 144 && sizeof(nvshmemx_uniqueid_t) == 128 &&
                   sizeof(nvshmem_team_config_t) == 64 && sizeof(nvshmemx_region_attrs_t) == 64,
               "bindings for other languages know these sizes");
_Static_assert(NVSHMEM_TEAM_INVALID == -1 && NVSHMEM_TEAM_WORLD == 0 && NVSHMEM_TEAM_SHARED == 1 &&
                   NVSHMEMX_TEAM_NODE == 2 && NVSHMEM_SIGNAL_SET == 9 && NVSHMEM_SIGNAL_ADD == 10,
               "programs pass these as plain numbers");

enum { MOST_PES = 8, HALF_ONE = 0x3c00, HALF_THREE = 0x4200 };

static int me, npes, next;

/* The numbers 0 to 5 are EQ, NE, GT, LE, LT and GE. */
static void test_comparisons(void)
{
    static int five[2] = {5, 5};
    static uint64_t signal;

    for (int value = 4; value <= 6; value++) {
        const int wanted[] = {5 == value, 5 != value, 5 > value, 5 <= value, 5 < value, 5 >= value};

        for (int cmp = 0; cmp < 6; cmp++) {
            CHECK(nvshmem_int_test(five, cmp, value) == wanted[cmp]);
            CHECK(nvshmem_int_test_all(five, 2, NULL, cmp, value) == wanted[cmp]);
        }
    }
    nvshmemx_signal_op(&signal, 7, NVSHMEM_SIGNAL_ADD, next);
    CHECK(nvshmem_signal_wait_until(&signal, NVSHMEM_CMP_GE, 6) == 7);
    CHECK(nvshmem_signal_fetch(&signal) == 7);
    nvshmemx_signal_counted_reset(&signal);
    nvshmem_quiet();
    CHECK(nvshmem_signal_fetch(&signal) == 0);
}

static void expect_members(nvshmem_team_t team, const int *pes, int size)
{
    int found[MOST_PES], own = me, sum = -1;

    CHECK(nvshmem_team_n_pes(team) == size && pes[nvshmem_team_my_pe(team)] == me);
    CHECK(nvshmem_int_fcollect(team, found, &own, 1) == 0);
    for (int i = 0; i < size; i++)
        CHECK(found[i] == pes[i] &&
              nvshmem_team_translate_pe(team, i, NVSHMEM_TEAM_WORLD) == pes[i]);
    CHECK(nvshmem_int_sum_reducescatter(team, &sum, found, 1) == 0 && sum == size * me);
    CHECK(nvshmem_barrier(team) == 0);
}

static int rank_in_node(int pe)
{
    int rank = 0;

    for (int other = 0; other < pe; other++)
        rank += node_of(other) == node_of(pe);
    return rank;
}

static void test_predefined_teams(int *pes)
{
    int size = 0;

    for (int pe = 0; pe < npes; pe++)
        if (is_on_node(pe))
            pes[size++] = pe;
    expect_members(NVSHMEM_TEAM_SHARED, pes, size);
    expect_members(NVSHMEMX_TEAM_NODE, pes, size);
    size = 0;
    for (int pe = 0; pe < npes; pe++)
        if (rank_in_node(pe) == rank_in_node(me))
            pes[size++] = pe;
    expect_members(NVSHMEMX_TEAM_SAME_MYPE_NODE, pes, size);
    CHECK(nvshmem_team_n_pes(NVSHMEM_TEAM_INVALID) == -1);
    CHECK(shmemx_team_fromint(NVSHMEM_TEAM_WORLD) == SHMEM_TEAM_WORLD);
    CHECK(shmemx_team_toint(shmemx_team_fromint(NVSHMEMX_TEAM_SAME_MYPE_NODE)) == 3);
}

static void test_splits(int *pes)
{
    nvshmem_team_config_t config = NVSHMEM_TEAM_CONFIG_INITIALIZER, found;
    nvshmem_team_t even, row, column;

    config.num_contexts = 3;
    CHECK(nvshmem_team_split_strided(NVSHMEM_TEAM_WORLD, 0, 2, (npes + 1) / 2, &config,
                                     NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS, &even) == 0);
    CHECK(nvshmem_team_split_2d(NVSHMEM_TEAM_WORLD, 1, NULL, 0, &row, NULL, 0, &column) == 0);
    expect_members(row, &me, 1);
    CHECK(nvshmem_team_n_pes(column) == npes && column != row);
    CHECK(me % 2 ? even == NVSHMEM_TEAM_INVALID : even >= NVSHMEM_TEAMS_MIN);
    if (me % 2 == 0) {
        for (int pe = 0; pe < npes; pe += 2)
            pes[pe / 2] = pe;
        expect_members(even, pes, (npes + 1) / 2);
        nvshmem_team_get_config(even, &found);
        CHECK(found.num_contexts == 3);
    }
    nvshmem_team_destroy(even);
    nvshmem_team_destroy(row);
    nvshmem_team_destroy(column);
}

/* The members are the last PEs, in reverse. PE 0 makes each ID, also when it is no member. */
static void test_teams_from_ids(int *pes)
{
    for (int size = 1; size <= npes; size++) {
        nvshmem_team_config_t config = NVSHMEM_TEAM_CONFIG_INITIALIZER;
        nvshmem_team_t team;

        CHECK(me != 0 || nvshmemx_team_get_uniqueid(&config.uniqueid) == 0);
        CHECK(nvshmem_uint64_broadcast(NVSHMEM_TEAM_WORLD, &config.uniqueid, &config.uniqueid, 1,
                                       0) == 0);
        if (npes - 1 - me >= size)
            continue;
        CHECK(nvshmemx_team_init(&team, &config, NVSHMEM_TEAM_CONFIG_MASK_UNIQUEID, size,
                                 npes - 1 - me) == 0);
        for (int i = 0; i < size; i++)
            pes[i] = npes - 1 - i;
        expect_members(team, pes, size);
        nvshmem_team_destroy(team);
    }
}

/* Both halves of one word change at once. Multiplying by 64 adds 6 to the exponent. */
static void test_half_atomics(void)
{
    static const uint16_t counts[1 + MOST_PES] = {0,      0x3c00, 0x4000, 0x4200, 0x4400,
                                                  0x4500, 0x4600, 0x4700, 0x4800};
    static _Alignas(4) struct __half pair[2], own[2];

    for (int i = 0; i < 128; i++)
        nvshmemx_half_atomic_add(&pair[(i + me) % 2], (struct __half){HALF_ONE}, 0);
    nvshmem_half_atomic_set(&own[1], (struct __half){HALF_THREE}, next);
    CHECK(nvshmem_half_atomic_swap(&own[1], (struct __half){HALF_ONE}, next).bits == HALF_THREE);
    nvshmem_barrier_all();
    for (int i = 0; i < 2; i++)
        CHECK(nvshmem_half_atomic_fetch(&pair[i], 0).bits == counts[npes] + (6 << 10));
    CHECK(own[0].bits == 0 && own[1].bits == HALF_ONE);
}

static void test_uneven_sizes(void)
{
    const size_t most = 1000 * (size_t)npes;
    char *first = shmemx_space_malloc_largest(SHMEMX_SPACE_HOST, 512,
                                              me          ? 1000 * (size_t)(me + 1)
                                              : npes == 1 ? most
                                                          : 0,
                                              1);
    char *second = shmemx_space_malloc_largest(SHMEMX_SPACE_HOST, 512, 8, 0);

    CHECK(first && second && ((uintptr_t)first | (uintptr_t)second) % 512 == 0);
    CHECK(second >= first + most || second < first);
    CHECK(nvshmem_char_g(&first[most - 1], next) == 0);
    nvshmem_free(second);
    nvshmem_free(first);
}

/* A barrier under NVSHMEM's name completes puts, and meets one under the standard's. */
static void test_barriers(void)
{
    static int rounds[2];

    for (int round = 1; round <= 1000; round++) {
        nvshmem_int_p(&rounds[round % 2], round, next);
        if (round > 100 && round % 3 != 0 && (me + round) % 4 == 0)
            shmem_barrier_all();
        else
            nvshmem_barrier_all();
        CHECK(rounds[round % 2] == round);
    }
}

static void test_queries(void)
{
    char name[NVSHMEM_MAX_NAME_LEN];
    nvshmemx_region_handle_t region;
    nvshmemx_qp_handle_t *qps;
    int major, minor, patch;

    nvshmem_info_get_name(name);
    nvshmemx_vendor_get_version_info(&major, &minor, &patch);
    CHECK(strncmp(strchr(name, 'v'), "v3.9.1", 6) == 0 && major == 3 && minor == 9 && patch == 1);
    CHECK(strcmp(nvshmemx_status_string(2), "NVSHMEMX_ERROR_OUT_OF_MEMORY") == 0);
    CHECK(nvshmemx_status_string(-1) != NULL);
    CHECK(nvshmemx_region_start(&region, NULL) == 0 && nvshmemx_region_stop(region) == 0);
    CHECK(nvshmemx_region_start(NULL, NULL) == NVSHMEMX_ERROR_INVALID_VALUE);
    CHECK(nvshmemx_qp_create(2, &qps) == 0 && qps[1] == NVSHMEMX_QP_DEFAULT);
    free(qps);
}

/* Only the bytes after the version reach the other PEs, in a job that is running already. */
static void test_start_from_id(void)
{
    nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
    nvshmemx_init_attr_t attr = NVSHMEMX_INIT_ATTR_INITIALIZER;

    CHECK(setenv("HALYARD_ID_INTERFACE", "lo", 1) == 0);
    CHECK(me != 0 || nvshmemx_get_uniqueid(&id) == 0);
    CHECK(nvshmem_broadcastmem(NVSHMEM_TEAM_WORLD, id.internal, id.internal, sizeof id.internal,
                               0) == 0);
    CHECK(nvshmemx_set_attr_uniqueid_args(me, npes, &id, &attr) == 0);
    CHECK(nvshmemx_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attr) == 0 && nvshmem_my_pe() == me);
    nvshmem_finalize();
}

static void bad_comparison(void)
{
    static int word;

    nvshmem_int_test(&word, SHMEM_CMP_LE, 0);
}

static void stale_team(void)
{
    nvshmem_team_t team;

    CHECK(nvshmem_team_split_strided(NVSHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team) == 0);
    nvshmem_team_destroy(team);
    nvshmem_barrier(team);
}

static void destroy_predefined(void)
{
    nvshmem_team_destroy(NVSHMEMX_TEAM_SAME_MYPE_NODE);
}

static void same_place(void)
{
    nvshmem_team_config_t config = NVSHMEM_TEAM_CONFIG_INITIALIZER;
    nvshmem_team_t team;

    CHECK(nvshmemx_team_get_uniqueid(&config.uniqueid) == 0);
    CHECK(nvshmem_uint64_broadcast(NVSHMEM_TEAM_WORLD, &config.uniqueid, &config.uniqueid, 1, 0) ==
          0);
    nvshmemx_team_init(&team, &config, NVSHMEM_TEAM_CONFIG_MASK_UNIQUEID, npes, 0);
}

static void no_id(void)
{
    nvshmem_team_config_t config = NVSHMEM_TEAM_CONFIG_INITIALIZER;
    nvshmem_team_t team = 0;

    CHECK(nvshmemx_team_init(&team, &config, 0, npes, me) != 0 && team == NVSHMEM_TEAM_INVALID);
}

static void put_to_own_stack(void)
{
    int word;

    nvshmem_int_p(&word, 1, me);
}

static void other_collective(void)
{
    if (me == 0)
        nvshmem_barrier_all();
    else
        shmem_malloc(8);
}

static void without_mpi(void)
{
    nvshmemx_init_attr_t attr = NVSHMEMX_INIT_ATTR_INITIALIZER;

    attr.mpi_comm = &attr;
    CHECK(nvshmemx_hostlib_init_attr(NVSHMEMX_INIT_WITH_MPI_COMM, &attr) ==
          NVSHMEMX_ERROR_INVALID_VALUE);
}

static void not_registered(void)
{
    CHECK(nvshmemx_buffer_unregister(&me) == NVSHMEMX_ERROR_INVALID_VALUE);
}

static void host(void)
{
    int pes[MOST_PES] = {0};

    CHECK(npes <= MOST_PES);
    test_comparisons();
    test_predefined_teams(pes);
    test_splits(pes);
    test_teams_from_ids(pes);
    test_half_atomics();
    test_uneven_sizes();
    test_barriers();
    test_queries();
    test_start_from_id();

    nvshmem_finalize();
    CHECK(nvshmemx_init_status() == NVSHMEM_STATUS_IS_BOOTSTRAPPED);
    nvshmem_init();
    test_predefined_teams(pes);
    test_teams_from_ids(pes);
}

static void check_places(int pe, int count, int node_pe, int node_count)
{
    CHECK(nvshmem_my_pe() == pe && nvshmem_team_my_pe(NVSHMEM_TEAM_WORLD) == pe);
    CHECK(nvshmem_n_pes() == count && nvshmem_team_n_pes(NVSHMEM_TEAM_WORLD) == count);
    CHECK(nvshmem_team_my_pe(NVSHMEMX_TEAM_NODE) == node_pe &&
          nvshmem_team_n_pes(NVSHMEMX_TEAM_NODE) == node_count);
}

int main(int argc, char **argv)
{
    /* clang-format off */
    static const test_case_t cases[] = {
        TEST_CASE(host) TEST_CASE(bad_comparison) TEST_CASE(stale_team) TEST_CASE(destroy_predefined)
        TEST_CASE(same_place) TEST_CASE(no_id) TEST_CASE(put_to_own_stack) TEST_CASE(other_collective)
        TEST_CASE(without_mpi) TEST_CASE(not_registered)};
    /* clang-format on */
    int provided;

    CHECK(argc == 2 && nvshmemx_init_status() == NVSHMEM_STATUS_NOT_INITIALIZED);
    check_places(0, 0, 0, 0);
    CHECK(nvshmem_init_thread(NVSHMEM_THREAD_SERIALIZED, &provided) == 0);
    CHECK(provided == NVSHMEM_THREAD_SERIALIZED &&
          nvshmemx_init_status() == NVSHMEM_STATUS_IS_BOOTSTRAPPED);
    me = nvshmem_my_pe();
    npes = nvshmem_n_pes();
    next = (me + 1) % npes;
    find_case(cases, COUNT(cases), argv[1])();

    const int node_pe = nvshmem_team_my_pe(NVSHMEMX_TEAM_NODE);
    const int node_count = nvshmem_team_n_pes(NVSHMEMX_TEAM_NODE);
    nvshmem_finalize();
    check_places(me, npes, node_pe, node_count);
    return EXIT_SUCCESS;
}
