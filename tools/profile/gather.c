#include "gather.h"

#include "call.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

/* Each PE has one root, of which PE 0 has a leaf. Shares cross it a piece at a time. */
enum { PIECE = 4096 };

typedef struct {
    shmemx_sf_t forest;
    int nleaves;
    char *pieces;    /* One for each leaf. */
    uint64_t *sizes; /* Likewise. */
    hy_share_t **shares;
} gathering_t;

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

static bool tell_all(const gathering_t *gathering, uint64_t *number)
{
    for (int pe = 0; pe < gathering->nleaves; pe++)
        gathering->sizes[pe] = *number;
    return HY_LIBRARY(shmemx_sf_reduce_begin)(gathering->forest, SHMEMX_TYPE_UINT64, 1,
                                              gathering->sizes, number, SHMEMX_OP_REPLACE) == 0 &&
           HY_LIBRARY(shmemx_sf_end)(gathering->forest) == 0;
}

/* Returns the size of the largest share, or 0 if a PE has no memory. */
static uint64_t make_room(const gathering_t *gathering)
{
    uint64_t largest = 0;

    for (int pe = 0; pe < gathering->nleaves; pe++) {
        const uint64_t bytes = gathering->sizes[pe];

        if (bytes == 0 || !(gathering->shares[pe] = malloc(bytes)))
            return 0;
        gathering->shares[pe]->bytes = bytes;
        largest = hy_max(largest, bytes);
    }
    return largest;
}

static size_t piece_at(const hy_share_t *share, size_t offset)
{
    return hy_min(hy_saturating_subtract(share->bytes, offset), PIECE);
}

static bool move_piece(const gathering_t *gathering, const hy_share_t *mine, size_t offset)
{
    char piece[PIECE] = {0};

    if (offset < mine->bytes)
        memcpy(piece, (const char *)mine + offset, piece_at(mine, offset));
    if (!fetch_from_all(gathering->forest, piece, gathering->pieces, PIECE))
        return false;
    for (int pe = 0; pe < gathering->nleaves; pe++) {
        hy_share_t *share = gathering->shares[pe];

        if (offset < share->bytes)
            memcpy((char *)share + offset, gathering->pieces + (size_t)pe * PIECE,
                   piece_at(share, offset));
    }
    return true;
}

static bool move_shares(const gathering_t *gathering)
{
    hy_share_t *mine = hy_recorder_share();
    uint64_t bytes = mine ? mine->bytes : 0;
    bool is_well = fetch_from_all(gathering->forest, &bytes, gathering->sizes, sizeof bytes);

    bytes = is_well ? make_room(gathering) : 0;
    is_well = is_well && tell_all(gathering, &bytes) && bytes > 0 && mine;
    for (size_t offset = 0; is_well && offset < bytes; offset += PIECE)
        is_well = move_piece(gathering, mine, offset);
    free(mine);
    return is_well;
}

bool hy_gather(hy_profile_t *profile)
{
    const int nleaves = HY_LIBRARY(shmem_my_pe)() == 0 ? HY_LIBRARY(shmem_n_pes)() : 0;
    shmemx_sf_t forest = make_forest(nleaves);
    const size_t room = (size_t)nleaves + 1;
    const gathering_t gathering = {forest, nleaves, calloc(room, PIECE),
                                   calloc(room, sizeof(uint64_t)),
                                   calloc(room, sizeof(hy_share_t *))};

    /* The others would wait for this PE for ever. */
    if (!gathering.pieces || !gathering.sizes || !gathering.shares) {
        hy_complain("no memory is left; raise the job's limit, or run without --profile");
        HY_LIBRARY(shmem_global_exit)(EXIT_FAILURE);
        __builtin_unreachable();
    }
    *profile = (hy_profile_t){.npes = nleaves, .shares = gathering.shares};

    const bool has_all = forest != SHMEMX_SF_INVALID && move_shares(&gathering) && nleaves > 0 &&
                         hy_profile_sum_up(profile);
    if (!has_all && nleaves > 0)
        hy_complain("a PE has no memory for the profile; raise the job's limit, or "
                    "SHMEM_SYMMETRIC_SIZE if it is set");
    if (!has_all)
        hy_profile_free(profile);
    HY_LIBRARY(shmemx_sf_destroy)(forest);
    free(gathering.pieces);
    free(gathering.sizes);
    return has_all;
}
