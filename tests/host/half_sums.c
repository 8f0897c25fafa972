/*
 * Sums and products of half and bfloat16 are rounded once, whatever the size, the team, the nodes
 * and the kind of call. All terms are whole numbers, so a float has the exact result.
 */
#include "../support/groups.h"
#include "../support/halves.h"

enum { MOST = 300000 };

typedef enum { SUM, INSCAN, EXSCAN, PROD } form_t;

static uint16_t values[MOST + 1];

static unsigned term(bool is_bfloat, form_t form, int member, size_t index)
{
    if (form == PROD)
        return (index + (size_t)member) % 2 ? 5 : 3;
    return sum_term(is_bfloat, member, group.size, index);
}

static void fill(uint16_t *array, bool is_bfloat, form_t form, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = bits_of_whole(is_bfloat, term(is_bfloat, form, group.rank, i));
    copy(array, values, count * sizeof *values);
}

static void expect_results(const uint16_t *dest, bool is_bfloat, form_t form, size_t count)
{
    const int members = form == INSCAN ? group.rank + 1 : form == EXSCAN ? group.rank : group.size;

    copy(values, dest, count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        unsigned exact = form == PROD;

        for (int member = 0; member < members; member++)
            exact = form == PROD ? exact * term(is_bfloat, form, member, i)
                                 : exact + term(is_bfloat, form, member, i);
        CHECK(values[i] == bits_of_whole(is_bfloat, exact));
    }
}

#define CALL(name, form, ...)                                    \
    ((form) == SUM      ? shmem_##name##_sum_reduce(__VA_ARGS__) \
     : (form) == INSCAN ? shmem_##name##_sum_inscan(__VA_ARGS__) \
     : (form) == EXSCAN ? shmem_##name##_sum_exscan(__VA_ARGS__) \
                        : shmem_##name##_prod_reduce(__VA_ARGS__))

static void check_collective(bool is_bfloat, form_t form, size_t count, bool in_place)
{
    const uint16_t guard = 0x1234;
    uint16_t *const array = (uint16_t *)arena + 1;
    void *source = array, *dest = in_place ? array : array + MOST + 2;

    fill(source, is_bfloat, form, count);
    copy((uint16_t *)dest + count, &guard, sizeof guard);
    CHECK((is_bfloat ? CALL(bfloat16, form, group.team, dest, source, count)
                     : CALL(half, form, group.team, dest, source, count)) == 0);
    expect_results(dest, is_bfloat, form, count);
    CHECK(holds((uint16_t *)dest + count, &guard, sizeof guard));
}

/* The counts lie around the size limits of eager data, of a leaders' collective and of a tile. */
static void test_collectives(void)
{
    static const size_t counts[] = {1, 8, 24, 25, 1024, 1025, 20011};
    unsigned turn = 0;

    for (form_t form = SUM; form <= PROD; form++)
        for (size_t i = 0; i < COUNT(counts); i++, turn++)
            check_collective(turn % 2, form, counts[i], turn / 2 % 2);
    if (group.team == SHMEM_TEAM_WORLD)
        for (form_t form = SUM; form <= INSCAN; form++)
            check_collective(form == SUM, form, MOST, true);
}

static shmemx_type_t type_of(bool is_bfloat)
{
    return is_bfloat ? SHMEMX_TYPE_BFLOAT16 : SHMEMX_TYPE_HALF;
}

static void check_graph(bool is_bfloat, form_t form, size_t count, bool in_place)
{
    uint16_t *source = (uint16_t *)arena, *dest = in_place ? source : source + MOST;
    shmemx_graph_t graph;

    CHECK(shmemx_graph_create(group.team, SHMEMX_SPACE_HOST, 0, &graph) == 0);
    shmemx_graph_reduce(graph, SHMEMX_NOW, SHMEMX_VAL(dest), SHMEMX_VAL(source), SHMEMX_VAL(count),
                        type_of(is_bfloat), form == PROD ? SHMEMX_OP_PROD : SHMEMX_OP_SUM);
    for (int launch = 0; launch < 2; launch++) {
        fill(source, is_bfloat, form, count);
        CHECK(shmemx_graph_launch(graph, NULL) == 0);
        CHECK(shmemx_graph_wait(graph, SHMEMX_ALL, NULL) == 0);
        expect_results(dest, is_bfloat, form, count);
    }
    shmemx_graph_destroy(graph);
}

static void test_graphs(void)
{
    check_graph(true, SUM, 1, false);
    check_graph(false, SUM, 12, true);
    check_graph(false, PROD, 13, false);
    check_graph(true, SUM, group.team == SHMEM_TEAM_WORLD ? MOST : 3000, true);
}

/* Each PE has seven leaves of 1 on the second root of every PE. The first root has none. */
static void test_forest(bool is_bfloat)
{
    enum { WIDTH = 9, LEAVES_OF_A_ROOT = 7 };
    const size_t nleaves = LEAVES_OF_A_ROOT * (size_t)npes, places = WIDTH * (2 + nleaves);
    const unsigned start = first_inexact(is_bfloat);
    shmemx_sf_root_t *roots = calloc(nleaves, sizeof *roots);
    uint16_t *array = (uint16_t *)arena;
    shmemx_sf_t sf;

    CHECK(roots != NULL);
    for (size_t leaf = 0; leaf < nleaves; leaf++)
        roots[leaf] = (shmemx_sf_root_t){(int)leaf % npes, 1};
    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, 2, nleaves, NULL, roots, WIDTH * sizeof *array, space,
                           &sf) == 0);
    for (size_t i = 0; i < places; i++)
        values[i] = bits_of_whole(is_bfloat, i < 2 * WIDTH ? start + 2 * (unsigned)i : 1);
    copy(array, values, places * sizeof *values);
    CHECK(shmemx_sf_reduce_begin(sf, type_of(is_bfloat), WIDTH, array + 2 * WIDTH, array,
                                 SHMEMX_OP_SUM) == 0);
    CHECK(shmemx_sf_end(sf) == 0);
    for (unsigned i = WIDTH; i < 2 * WIDTH; i++)
        values[i] = bits_of_whole(is_bfloat, start + 2 * i + (unsigned)nleaves);
    CHECK(holds(array, values, places * sizeof *values));
    shmemx_sf_destroy(sf);
    free(roots);
}

int main(int argc, char **argv)
{
    CHECK(bits_of_whole(true, 263) == 0x4384 && bits_of_whole(false, 2049) == 0x6800);
    start_job(argc, argv);
    on_teams(test_collectives);
    on_teams(test_graphs);
    test_forest(false);
    test_forest(true);
    return finish_job();
}
