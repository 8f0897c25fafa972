#include "gather.h"

#include "call.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

/* Each PE has one root, of which PE 0 has a leaf. A PE's profile crosses that edge in pieces. */
enum { PIECE = 4096 };

typedef struct {
    shmemx_sf_t forest;
    int nleaves;
    char *pieces;    /* One for each leaf. */
    uint64_t *sizes; /* Likewise. */
    hy_pe_profile_t **pe_profiles;
} gather_t;

/* Without memory for the leaves, the library refuses the forest on all PEs. */
static shmemx_sf_t make_forest(int nleaves)
{
    shmemx_sf_root_t *roots = calloc((size_t)nleaves + 1, sizeof *roots);
    shmemx_sf_t forest;

    for (int pe = 0; roots && pe < nleaves; pe++)
        roots[pe].pe = pe;
    if (HY_LIBRARY(shmemx_sf_create)(SHMEM_TEAM_WORLD, 1, (size_t)nleaves, NULL, roots, PIECE,
                                     SHMEMX_SPACE_HOST, &forest) != 0)
        forest = SHMEMX_SF_INVALID;
    free(roots);
    return forest;
}

static bool fetch_from_all(shmemx_sf_t forest, const void *root, void *leaves, size_t bytes)
{
    return HY_LIBRARY(shmemx_sf_bcast_begin)(forest, SHMEMX_TYPE_BYTE, bytes, root, leaves,
                                             SHMEMX_OP_REPLACE) == 0 &&
           HY_LIBRARY(shmemx_sf_end)(forest) == 0;
}

static bool broadcast_from_pe_0(const gather_t *gather, uint64_t *number)
{
    for (int pe = 0; pe < gather->nleaves; pe++)
        gather->sizes[pe] = *number;
    return HY_LIBRARY(shmemx_sf_reduce_begin)(gather->forest, SHMEMX_TYPE_UINT64, 1, gather->sizes,
                                              number, SHMEMX_OP_REPLACE) == 0 &&
           HY_LIBRARY(shmemx_sf_end)(gather->forest) == 0;
}

/* Returns the size of the largest PE profile, or 0 if a PE has no memory. */
static uint64_t allocate_pe_profiles(const gather_t *gather)
{
    uint64_t largest = 0;

    for (int pe = 0; pe < gather->nleaves; pe++) {
        const uint64_t bytes = gather->sizes[pe];

        if (bytes == 0 || !(gather->pe_profiles[pe] = malloc(bytes)))
            return 0;
        gather->pe_profiles[pe]->bytes = bytes;
        largest = hy_max(largest, bytes);
    }
    return largest;
}

static size_t piece_at(const hy_pe_profile_t *pe_profile, size_t offset)
{
    return hy_min(hy_saturating_subtract(pe_profile->bytes, offset), PIECE);
}

static bool move_piece(const gather_t *gather, const hy_pe_profile_t *mine, size_t offset)
{
    char piece[PIECE] = {0};

    if (offset < mine->bytes)
        memcpy(piece, (const char *)mine + offset, piece_at(mine, offset));
    if (!fetch_from_all(gather->forest, piece, gather->pieces, PIECE))
        return false;
    for (int pe = 0; pe < gather->nleaves; pe++) {
        hy_pe_profile_t *pe_profile = gather->pe_profiles[pe];

        if (offset < pe_profile->bytes)
            memcpy((char *)pe_profile + offset, gather->pieces + (size_t)pe * PIECE,
                   piece_at(pe_profile, offset));
    }
    return true;
}

static bool move_pe_profiles(const gather_t *gather)
{
    hy_pe_profile_t *mine = hy_recorder_snapshot();
    uint64_t bytes = mine ? mine->bytes : 0;
    bool is_ok = fetch_from_all(gather->forest, &bytes, gather->sizes, sizeof bytes);

    bytes = is_ok ? allocate_pe_profiles(gather) : 0;
    is_ok = is_ok && broadcast_from_pe_0(gather, &bytes) && bytes > 0 && mine;
    for (size_t offset = 0; is_ok && offset < bytes; offset += PIECE)
        is_ok = move_piece(gather, mine, offset);
    free(mine);
    return is_ok;
}

bool hy_gather(hy_profile_t *profile)
{
    const int nleaves = HY_LIBRARY(shmem_my_pe)() == 0 ? HY_LIBRARY(shmem_n_pes)() : 0;
    shmemx_sf_t forest = make_forest(nleaves);
    const size_t capacity = (size_t)nleaves + 1;
    const gather_t gather = {forest, nleaves, calloc(capacity, PIECE),
                             calloc(capacity, sizeof(uint64_t)),
                             calloc(capacity, sizeof(hy_pe_profile_t *))};

    /* The others would wait for this PE for ever. */
    if (!gather.pieces || !gather.sizes || !gather.pe_profiles) {
        hy_profiler_warn("no memory is left; raise the job's limit, or run without --profile");
        HY_LIBRARY(shmem_global_exit)(EXIT_FAILURE);
        __builtin_unreachable();
    }
    *profile = (hy_profile_t){.npes = nleaves, .pe_profiles = gather.pe_profiles};

    const bool has_all = forest != SHMEMX_SF_INVALID && move_pe_profiles(&gather) && nleaves > 0 &&
                         hy_profile_sum_up(profile);
    if (!has_all && nleaves > 0)
        hy_profiler_warn("a PE has no memory for the profile; raise the job's limit, or "
                         "SHMEM_SYMMETRIC_SIZE if it is set");
    if (!has_all)
        hy_profile_free(profile);
    HY_LIBRARY(shmemx_sf_destroy)(forest);
    free(gather.pieces);
    free(gather.sizes);
    return has_all;
}
