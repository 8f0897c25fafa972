/* Makes the mistake that the argument names with a forest. After most, the job must work on. */
#include "../support/check.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>

enum { LEAVES = 5, LARGE = 3 << 16 };

static const char *mistake;
static int me, npes;

static bool is(const char *name)
{
    return strcmp(mistake, name) == 0;
}

/* A ring, in which leaf i has root i of the next PE. Only the last PE's arguments are bad. */
static int create(bool errs, shmemx_sf_t *sf)
{
    size_t places[LEAVES] = {0, 1, 2, 3, 4}, unit = sizeof(long);
    shmemx_sf_root_t roots[LEAVES], *given = roots;
    const bool errs_here = errs && me == npes - 1;

    for (size_t leaf = 0; leaf < LEAVES; leaf++)
        roots[leaf] = (shmemx_sf_root_t){(me + 1) % npes, leaf};
    if (errs_here) {
        roots[3].index = is("root_index") ? LEAVES : is("root_negative") ? (size_t)-1 : 3;
        roots[2].pe = is("root_pe") ? npes : is("root_pe_negative") ? -1 : roots[2].pe;
        places[4] = is("same_place") ? 1 : is("negative_place") ? (size_t)-1 : 4;
        given = is("no_roots") ? NULL : roots;
        unit = is("other_unit") ? 16 : unit;
    }
    if (errs)
        unit = is("no_unit") ? 0 : is("huge_unit") ? SIZE_MAX : is("no_room") ? 1 << 20 : unit;
    return shmemx_sf_create(SHMEM_TEAM_WORLD, LEAVES, LEAVES, places, given, unit,
                            errs && is("no_gpu") ? SHMEMX_SPACE_DEVICE : SHMEMX_SPACE_HOST, sf);
}

static int begin_badly(shmemx_sf_t sf, long *roots, long *leaves)
{
    const shmemx_type_t type = is("type")        ? (shmemx_type_t)SHMEMX_OP_SUM
                               : is("real_bits") ? SHMEMX_TYPE_DOUBLE
                                                 : SHMEMX_TYPE_INT64;
    const shmemx_op_t op = is("op")      ? (shmemx_op_t)0
                           : is("fetch") ? SHMEMX_OP_FETCH
                                         : SHMEMX_OP_XOR;

    if (is("no_old"))
        return shmemx_sf_fetch_op_begin(sf, type, 1, roots, leaves, NULL, op);
    if (is("on_stream"))
        return shmemx_sf_bcast_begin_on_stream(sf, type, 1, roots, leaves, op, NULL);
    if (is("end"))
        return shmemx_sf_end(sf);
    return shmemx_sf_bcast_begin(is("invalid") ? SHMEMX_SF_INVALID : sf, type, is("wide") ? 2 : 1,
                                 is("no_array") ? NULL : roots, (char *)leaves + is("misaligned"),
                                 op);
}

/* `moment` says when PE 0 errs. */
static int exchange(shmemx_sf_t sf, const char *moment)
{
    long roots[LEAVES], leaves[LEAVES + 1] = {0};
    int error = 0;

    for (int i = 0; i < LEAVES; i++)
        roots[i] = 100 * me + i;
    if (me == 0 && strcmp(moment, "before") == 0)
        error = begin_badly(sf, roots, leaves);
    CHECK(shmemx_sf_bcast_begin(sf,
                                is("other_type") && me == 0 ? SHMEMX_TYPE_INT32 : SHMEMX_TYPE_INT64,
                                1, roots, leaves, SHMEMX_OP_REPLACE) == 0);
    if (is("open_destroy"))
        shmemx_sf_destroy(sf);
    if (me == 0 && strcmp(moment, "during") == 0)
        error =
            is("stream_end") ? shmemx_sf_end_on_stream(sf, NULL) : begin_badly(sf, roots, leaves);
    CHECK(shmemx_sf_end(sf) == 0);
    for (int i = 0; i < LEAVES; i++)
        CHECK(leaves[i] == 100 * ((me + 1) % npes) + i);
    return error;
}

/* Its buffers take three quarters of the 8 MiB that the script allows, however many PEs there are.
 */
static void make_large_ring(void)
{
    shmemx_sf_root_t *roots = malloc(LARGE * sizeof *roots);
    shmemx_sf_t sf;

    CHECK(roots != NULL);
    for (size_t leaf = 0; leaf < LARGE; leaf++)
        roots[leaf] = (shmemx_sf_root_t){(me + 1) % npes, leaf};
    for (int again = 0; again < 3; again++) {
        CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, LARGE, LARGE, NULL, roots, sizeof(long),
                               SHMEMX_SPACE_HOST, &sf) == 0);
        shmemx_sf_destroy(sf);
    }
    free(roots);
}

int main(int argc, char **argv)
{
    shmemx_sf_t sf = (shmemx_sf_t)1;
    int error = 0;

    CHECK(argc == 3);
    mistake = argv[2];
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    if (is("large"))
        make_large_ring();
    if (strcmp(argv[1], "create") == 0) {
        error = create(true, &sf);
        CHECK(error < 0 && sf == SHMEMX_SF_INVALID);
        shmemx_sf_destroy(sf);
    }
    CHECK(create(false, &sf) == 0);
    error += exchange(sf, argv[1]);
    shmemx_sf_destroy(sf);
    if (is("destroy_twice"))
        shmemx_sf_destroy(sf);
    if (error)
        printf("%s\n", shmemx_strerror(error));
    shmem_finalize();
    return 0;
}
