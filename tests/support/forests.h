/*
 * Seeded random forests against a serial model. Every PE works out the whole job's forests and
 * data, and compares all its own bytes, holes included.
 *
 * A batch is several steps, in each of which all the forests are in flight at once. Every exchange
 * has arrays of its own, so a batch runs with nothing in between, and can run again.
 */
#ifndef TESTS_SUPPORT_FORESTS_H
#define TESTS_SUPPORT_FORESTS_H

#include "check.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_MEMBERS = 8, FORESTS = 3, STEPS = 4, FOREST_ARENA_BYTES = 10 << 20 };
enum { SCATTERED, ONE_ROOT, ONE_WAY, RUNS, OWN_ONLY, ONE_TO_ONE, BARE, SHAPES };
enum { BCAST, REDUCE, FETCH_OP, KINDS };
enum { ROOTS, LEAVES, OLD, ARRAYS };

typedef struct {
    size_t nroots, nleaves, places;
    size_t *leaf_index; /* May be NULL. */
    shmemx_sf_root_t *roots;
} share_t;

typedef struct {
    shmemx_sf_t sf;
    size_t max_unit;
    share_t shares[MOST_MEMBERS];
} forest_t;

typedef struct {
    const forest_t *forest;
    int kind;
    shmemx_type_t type;
    shmemx_op_t op;
    size_t width, unit;
    char *model[MOST_MEMBERS][ARRAYS];
    char *arrays[ARRAYS]; /* In the memory under test. */
} exchange_t;

typedef struct {
    int me, members;
    forest_t forests[FORESTS];
    exchange_t exchanges[STEPS][FORESTS];
} batch_t;

static inline size_t below(uint64_t *seed, size_t bound)
{
    return bound > 0 ? next_random(seed) % bound : 0;
}

static inline void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes + 1);

    CHECK(memory != NULL);
    return memory;
}

/* ---- Forests ---- */

static inline shmemx_sf_root_t choose_root(const forest_t *forest, int shape, int member,
                                           int members, size_t leaf, uint64_t *seed)
{
    shmemx_sf_root_t root = {(int)below(seed, (size_t)members), 0};
    const size_t nleaves = forest->shares[member].nleaves;

    if (shape == ONE_ROOT || shape == ONE_WAY)
        root.pe = 0;
    else if (shape == OWN_ONLY)
        root.pe = member;
    else if (shape == RUNS)
        root.pe = (member + (int)(leaf * 2 / nleaves)) % members;
    else if (shape == ONE_TO_ONE)
        root.pe = (member + (int)leaf) % members;
    while (forest->shares[root.pe].nroots == 0)
        root.pe = (root.pe + 1) % members;
    root.index = shape == ONE_ROOT     ? 0
                 : shape == RUNS       ? leaf
                 : shape == ONE_TO_ONE ? nleaves - 1 - leaf
                                       : below(seed, forest->shares[root.pe].nroots);
    return root;
}

/* Shuffled, and with holes. */
static inline void scatter_leaves(share_t *share, uint64_t *seed)
{
    share->places += below(seed, share->nleaves / 2 + 3);
    share->leaf_index = (size_t *)zeroed(share->places * sizeof(size_t));
    for (size_t i = 0; i < share->places; i++) {
        const size_t other = below(seed, i + 1);

        share->leaf_index[i] = share->leaf_index[other];
        share->leaf_index[other] = i;
    }
}

static inline void plan_forest(forest_t *forest, int shape, int members, size_t scale,
                               uint64_t *seed)
{
    static const size_t max_units[] = {16, 24, 40, 100, 20000};
    const size_t max_unit = max_units[below(seed, COUNT(max_units))];
    const size_t size = 1 + below(seed, scale / max_unit);
    const bool is_even = shape == RUNS || shape == ONE_TO_ONE;

    forest->max_unit = max_unit;
    for (int member = 0; member < members; member++) {
        share_t *share = &forest->shares[member];
        const bool is_empty = !is_even && member > 0 && below(seed, 4) == 0;

        share->nroots = is_even ? size : is_empty ? 0 : 1 + below(seed, size);
        share->nleaves = is_even ? size : is_empty || shape == BARE ? 0 : below(seed, size + 2);
        if (shape == ONE_WAY && members > 1)
            *(member == 0 ? &share->nleaves : &share->nroots) = 0;
        share->places = share->nleaves;
    }
    for (int member = 0; member < members; member++) {
        share_t *share = &forest->shares[member];

        share->roots = (shmemx_sf_root_t *)zeroed(share->nleaves * sizeof *share->roots);
        for (size_t leaf = 0; leaf < share->nleaves; leaf++)
            share->roots[leaf] = choose_root(forest, shape, member, members, leaf, seed);
        if (below(seed, 2))
            scatter_leaves(share, seed);
    }
}

/* ---- The model's arithmetic ---- */

enum { BITS, INTEGER, HALF_WIDE, REAL, COMPLEX };

static const struct {
    size_t size;
    int family;
} type_table[] = {{0, BITS},    {1, BITS},    {1, INTEGER},   {1, INTEGER},
                  {2, INTEGER}, {2, INTEGER}, {4, INTEGER},   {4, INTEGER},
                  {8, INTEGER}, {8, INTEGER}, {2, HALF_WIDE}, {2, HALF_WIDE},
                  {4, REAL},    {8, REAL},    {8, COMPLEX},   {16, COMPLEX}};

/* The model has only the order of the half-wide types, which is that of their bits. */
static inline bool is_modelled(int family, shmemx_op_t op)
{
    if (op == SHMEMX_OP_SUM || op == SHMEMX_OP_PROD)
        return family != BITS && family != HALF_WIDE;
    if (op == SHMEMX_OP_MIN || op == SHMEMX_OP_MAX)
        return family != BITS && family != COMPLEX;
    return op == SHMEMX_OP_REPLACE || op == SHMEMX_OP_FETCH || family <= INTEGER;
}

static inline uint64_t combine_integers(shmemx_op_t op, uint64_t a, uint64_t b, uint64_t sign)
{
    switch (op) {
    case SHMEMX_OP_SUM:
        return a + b;
    case SHMEMX_OP_PROD:
        return a * b;
    case SHMEMX_OP_MIN:
        return (b ^ sign) < (a ^ sign) ? b : a;
    case SHMEMX_OP_MAX:
        return (b ^ sign) > (a ^ sign) ? b : a;
    case SHMEMX_OP_AND:
        return a & b;
    case SHMEMX_OP_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

#define DEFINE_COMBINE_REALS(real)                                                                 \
    static inline void combine_##real(shmemx_op_t op, char *result, const char *term, size_t size) \
    {                                                                                              \
        real a[2] = {0, 0}, b[2] = {0, 0}, c[2];                                                   \
                                                                                                   \
        memcpy(a, result, size);                                                                   \
        memcpy(b, term, size);                                                                     \
        c[0] = op == SHMEMX_OP_SUM                      ? a[0] + b[0]                              \
               : op == SHMEMX_OP_PROD                   ? a[0] * b[0] - a[1] * b[1]                \
               : (op == SHMEMX_OP_MIN) == (b[0] < a[0]) ? b[0]                                     \
                                                        : a[0];                                    \
        c[1] = op == SHMEMX_OP_SUM ? a[1] + b[1] : a[0] * b[1] + a[1] * b[0];                      \
        memcpy(result, c, size);                                                                   \
    }
DEFINE_COMBINE_REALS(float)
DEFINE_COMBINE_REALS(double)

static inline void combine_element(shmemx_type_t type, shmemx_op_t op, char *result,
                                   const char *term)
{
    const size_t size = type_table[type].size;
    const bool is_signed = type == SHMEMX_TYPE_INT8 || type == SHMEMX_TYPE_INT16 ||
                           type == SHMEMX_TYPE_INT32 || type == SHMEMX_TYPE_INT64;
    uint64_t a = 0, b = 0;

    if (op == SHMEMX_OP_FETCH)
        return;
    if (op == SHMEMX_OP_REPLACE) {
        memcpy(result, term, size);
    } else if (type == SHMEMX_TYPE_FLOAT || type == SHMEMX_TYPE_COMPLEXF) {
        combine_float(op, result, term, size);
    } else if (type == SHMEMX_TYPE_DOUBLE || type == SHMEMX_TYPE_COMPLEXD) {
        combine_double(op, result, term, size);
    } else {
        memcpy(&a, result, size);
        memcpy(&b, term, size);
        a = combine_integers(op, a, b, is_signed ? (uint64_t)1 << (8 * size - 1) : 0);
        memcpy(result, &a, size);
    }
}

/* Reals are inexact, so a sum matches only if it is made in the promised order. */
static inline void invent_element(shmemx_type_t type, char *element, uint64_t *seed)
{
    const uint64_t low = next_random(seed), bits = low ^ next_random(seed) << 33 ^ low << 15;
    const double real = 1 + ((double)(low % 2001) - 1000) / 300007;
    const double turns[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}}, *turn = turns[low % 4];
    const float narrow = (float)real, narrow_turn[2] = {(float)turn[0], (float)turn[1]};
    const uint16_t half_wide = (uint16_t)(0x2000 + low % 0x3000);
    const void *value = &bits;

    if (type_table[type].family == HALF_WIDE)
        value = &half_wide;
    else if (type_table[type].family == REAL)
        value = type == SHMEMX_TYPE_FLOAT ? (const void *)&narrow : &real;
    else if (type_table[type].family == COMPLEX)
        value = type == SHMEMX_TYPE_COMPLEXF ? (const void *)narrow_turn : turn;
    memcpy(element, value, type_table[type].size);
}

static inline void model_exchange(const exchange_t *exchange, int members)
{
    const size_t unit = exchange->unit, size = type_table[exchange->type].size;

    for (int member = 0; member < members; member++) {
        const share_t *share = &exchange->forest->shares[member];

        for (size_t i = 0; i < share->nleaves; i++) {
            const size_t offset = (share->leaf_index ? share->leaf_index[i] : i) * unit;
            char *root = exchange->model[share->roots[i].pe][ROOTS] + share->roots[i].index * unit;
            char *leaf = exchange->model[member][LEAVES] + offset;

            for (size_t at = 0; at < unit; at += size) {
                char before[16];

                memcpy(before, root + at, size);
                if (exchange->kind == BCAST)
                    combine_element(exchange->type, exchange->op, leaf + at, root + at);
                else
                    combine_element(exchange->type, exchange->op, root + at, leaf + at);
                if (exchange->kind == FETCH_OP)
                    memcpy(exchange->model[member][OLD] + offset + at, before, size);
            }
        }
    }
}

/* ---- Batches ---- */

static inline size_t array_bytes(const exchange_t *exchange, int member, int array)
{
    const share_t *share = &exchange->forest->shares[member];

    return (array == ROOTS ? share->nroots : share->places) * exchange->unit;
}

static inline void choose_call(exchange_t *exchange, uint64_t *seed)
{
    exchange->kind = (int)below(seed, KINDS);
    exchange->type = (shmemx_type_t)(1 + below(seed, COUNT(type_table) - 1));
    do
        exchange->op = (shmemx_op_t)(SHMEMX_OP_REPLACE + below(seed, 9));
    while (!is_modelled(type_table[exchange->type].family, exchange->op) ||
           (exchange->op == SHMEMX_OP_FETCH && exchange->kind != FETCH_OP));

    const size_t size = type_table[exchange->type].size, most = exchange->forest->max_unit / size;
    exchange->width = below(seed, 3) == 0 ? 1 : below(seed, 2) ? most : below(seed, most + 1);
    exchange->unit = exchange->width * size;
}

/* Arrays are aligned as little as their type allows. */
static inline void plan_exchange(const batch_t *batch, exchange_t *exchange, char **next_free,
                                 uint64_t *seed)
{
    choose_call(exchange, seed);

    const size_t size = type_table[exchange->type].size;
    const size_t alignment = type_table[exchange->type].family == COMPLEX ? size / 2 : size;
    const bool has_old = exchange->kind == FETCH_OP && below(seed, 2);
    for (int array = 0; array < (has_old ? ARRAYS : OLD); array++) {
        for (int member = 0; member < batch->members; member++) {
            const size_t bytes = array_bytes(exchange, member, array);

            exchange->model[member][array] = (char *)zeroed(bytes);
            for (size_t at = 0; at < bytes; at += size)
                invent_element(exchange->type, exchange->model[member][array] + at, seed);
        }

        const size_t bytes = array_bytes(exchange, batch->me, array);
        char *own = *next_free + below(seed, 2) * alignment;
        exchange->arrays[array] = bytes > 0 ? own : NULL;
        *next_free += (bytes + 47) / 16 * 16;
        CHECK(shmemx_memcpy(own, exchange->model[batch->me][array], bytes) == 0);
    }
    if (has_old)
        return;
    exchange->arrays[OLD] = exchange->arrays[LEAVES];
    for (int member = 0; member < batch->members; member++)
        exchange->model[member][OLD] = exchange->model[member][LEAVES];
}

/* Collective. `arena` has FOREST_ARENA_BYTES of memory in `space`. */
static inline batch_t *start_batch(shmem_team_t team, shmemx_space_t space, char *arena,
                                   uint64_t number)
{
    batch_t *batch = (batch_t *)zeroed(sizeof *batch);
    const size_t scale = number % 4 == 3 ? 150000 : 2000;
    uint64_t seed = number * 7919 + 1;
    char *next_free = arena;

    batch->me = shmem_team_my_pe(team);
    batch->members = shmem_team_n_pes(team);
    CHECK(batch->members <= MOST_MEMBERS);
    for (int i = 0; i < FORESTS; i++) {
        forest_t *forest = &batch->forests[i];
        const share_t *own = &forest->shares[batch->me];

        plan_forest(forest, (int)((number * FORESTS + (unsigned)i) % SHAPES), batch->members, scale,
                    &seed);
        CHECK(shmemx_sf_create(team, own->nroots, own->nleaves, own->leaf_index,
                               own->nleaves > 0 ? own->roots : NULL, forest->max_unit, space,
                               &forest->sf) == 0);
        for (int step = 0; step < STEPS; step++) {
            batch->exchanges[step][i].forest = forest;
            plan_exchange(batch, &batch->exchanges[step][i], &next_free, &seed);
        }
    }
    CHECK(next_free <= arena + FOREST_ARENA_BYTES);
    return batch;
}

/* By the CPU if `stream` is NULL. */
static inline int begin_exchange(const exchange_t *x, struct CUstream_st *stream)
{
    shmemx_sf_t sf = x->forest->sf;
    char *roots = x->arrays[ROOTS], *leaves = x->arrays[LEAVES], *old = x->arrays[OLD];

    if (x->kind == BCAST)
        return stream ? shmemx_sf_bcast_begin_on_stream(sf, x->type, x->width, roots, leaves, x->op,
                                                        stream)
                      : shmemx_sf_bcast_begin(sf, x->type, x->width, roots, leaves, x->op);
    if (x->kind == REDUCE)
        return stream ? shmemx_sf_reduce_begin_on_stream(sf, x->type, x->width, leaves, roots,
                                                         x->op, stream)
                      : shmemx_sf_reduce_begin(sf, x->type, x->width, leaves, roots, x->op);
    return stream ? shmemx_sf_fetch_op_begin_on_stream(sf, x->type, x->width, roots, leaves, old,
                                                       x->op, stream)
                  : shmemx_sf_fetch_op_begin(sf, x->type, x->width, roots, leaves, old, x->op);
}

static inline void run_batch(const batch_t *batch, struct CUstream_st *stream)
{
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < FORESTS; i++)
            CHECK(begin_exchange(&batch->exchanges[step][i], stream) == 0);
        for (int i = 0; i < FORESTS; i++) {
            shmemx_sf_t sf = batch->forests[(i + step) % FORESTS].sf;

            CHECK((stream ? shmemx_sf_end_on_stream(sf, stream) : shmemx_sf_end(sf)) == 0);
        }
    }
}

static inline void finish_exchange(const batch_t *batch, const exchange_t *exchange, int runs)
{
    const int arrays = exchange->model[0][OLD] == exchange->model[0][LEAVES] ? OLD : ARRAYS;

    for (int run = 0; run < runs; run++)
        model_exchange(exchange, batch->members);
    for (int array = 0; array < arrays; array++) {
        const size_t bytes = array_bytes(exchange, batch->me, array);
        char *found = (char *)zeroed(bytes);

        CHECK(shmemx_memcpy(found, exchange->arrays[array], bytes) == 0);
        if (memcmp(found, exchange->model[batch->me][array], bytes) != 0) {
            fprintf(stderr, "member %d: array %d, kind %d, type %d, op %d, width %zu, %zu bytes\n",
                    batch->me, array, exchange->kind, (int)exchange->type, (int)exchange->op,
                    exchange->width, bytes);
            CHECK(!"the model agrees");
        }
        free(found);
        for (int member = 0; member < batch->members; member++)
            free(exchange->model[member][array]);
    }
}

/* Collective, once the batch has run so many times. */
static inline void finish_batch(batch_t *batch, int runs)
{
    for (int i = 0; i < FORESTS; i++) {
        for (int step = 0; step < STEPS; step++)
            finish_exchange(batch, &batch->exchanges[step][i], runs);
        shmemx_sf_destroy(batch->forests[i].sf);
        for (int member = 0; member < batch->members; member++) {
            free(batch->forests[i].shares[member].leaf_index);
            free(batch->forests[i].shares[member].roots);
        }
    }
    free(batch);
}

#endif
