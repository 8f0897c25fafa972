/*
 * Seeded random graphs, against a serial evaluation of all PEs' nodes in the order that they were
 * made. A node follows those whose memory it touches, and otherwise only some at random.
 * Between the launches that are checked, one fails at a random callback.
 */
#include "../support/graphs.h"
#include "../support/job.h"

#include <stdatomic.h>

enum { SEEDS = 6, LAUNCHES = 3, NODES = 250, MOST_PES = 8, PARAMS = 4 };

/* Each PE has a strip in every PE's arena, which only its own nodes touch. */
enum { STRIPS = 4, STRIP_WORDS = 16, SHARED_WORDS = 6 };

typedef enum {
    PARAM,
    OFFSET,
    CALL,
    JOIN,
    PUT,
    GET,
    ATOMIC,
    THROUGH_BLOCK,
    THROUGH_FILE,
    SIGNAL,
    SYNC,
    BROADCAST,
    REDUCE,
    THROUGH_ARENA,
    KINDS
} kind_t;

typedef struct {
    uint64_t strips[MOST_PES][STRIPS][STRIP_WORDS];
    uint64_t own[NODES][SHARED_WORDS], signals[NODES];
} memory_t;

typedef struct {
    int after, left, right, strip, other_strip, pe, words, op;
} choices_t;

/* From SIGNAL on, all PEs have the same kind. */
static struct {
    kind_t kinds[MOST_PES];
    choices_t choices[MOST_PES];
    int root, words;
} plan[NODES];

static memory_t model[MOST_PES], *memory;
static uint64_t expected[NODES][MOST_PES];
static shmemx_val_t values[NODES];
static int file;
static atomic_int calls_until_failure;

static const shmemx_op_t ops[] = {SHMEMX_OP_REPLACE, SHMEMX_OP_SUM, SHMEMX_OP_PROD,
                                  SHMEMX_OP_MIN,     SHMEMX_OP_MAX, SHMEMX_OP_AND,
                                  SHMEMX_OP_OR,      SHMEMX_OP_XOR, SHMEMX_OP_FETCH};

static uint64_t apply(int op, uint64_t a, uint64_t b)
{
    return (uint64_t[]){b, a + b, a * b, a < b ? a : b, a > b ? a : b, a & b, a | b, a ^ b, a}[op];
}

static uint64_t mix(uint64_t a, uint64_t b)
{
    return (a ^ b >> 7) * 0x9e3779b97f4a7c15U + b;
}

static int mix_slowly_at_times(const uint64_t *args, uint64_t *result)
{
    *result = mix(args[0], args[1]);
    if (atomic_fetch_sub_explicit(&calls_until_failure, 1, memory_order_relaxed) == 1)
        return 1;
    return *result >> 59 == 0 ? usleep(200) : 0;
}

#define BELOW(limit) ((int)(next_random(&seed) % (uint64_t)(limit)))

static void make_plan(uint64_t seed)
{
    for (int i = 0; i < NODES; i++) {
        const kind_t common = (kind_t)BELOW(KINDS);

        plan[i].root = BELOW(npes);
        plan[i].words = 1 + BELOW(SHARED_WORDS);
        for (int pe = 0; pe < npes; pe++) {
            const int earlier = i > 0 ? i : 1;

            plan[i].kinds[pe] = i < PARAMS         ? PARAM
                                : common >= SIGNAL ? common
                                                   : (kind_t)BELOW(SIGNAL);
            plan[i].choices[pe] = (choices_t){BELOW(2) ? BELOW(earlier) : -1,
                                              BELOW(earlier),
                                              BELOW(earlier),
                                              BELOW(STRIPS),
                                              1 + BELOW(STRIPS - 1),
                                              BELOW(npes),
                                              1 + BELOW(STRIP_WORDS),
                                              BELOW(COUNT(ops))};
            plan[i].choices[pe].other_strip += plan[i].choices[pe].strip;
            plan[i].choices[pe].other_strip %= STRIPS;
        }
    }
}

static uint64_t parameter(int launch, int pe, int index)
{
    return mix((uint64_t)launch * PARAMS + index, 1000 + (uint64_t)pe);
}

static uint64_t evaluate_own(int i, int pe, int launch)
{
    const choices_t *c = &plan[i].choices[pe];
    const uint64_t left = expected[c->left][pe], right = expected[c->right][pe];
    uint64_t *there = model[c->pe].strips[pe][c->strip],
             *here = model[pe].strips[pe][c->other_strip];
    const uint64_t old = there[c->words - 1];

    switch (plan[i].kinds[pe]) {
    case PARAM:
        return parameter(launch, pe, i % PARAMS);
    case OFFSET:
        return left + right * (uint64_t)i;
    case CALL:
        return mix(left, right);
    case PUT:
        memcpy(there, here, 8 * (size_t)c->words);
        return 8 * (uint64_t)c->words;
    case GET:
    case THROUGH_BLOCK:
    case THROUGH_FILE:
        memcpy(here, there, 8 * (size_t)c->words);
        return plan[i].kinds[pe] == GET ? here[0] : 8 * (uint64_t)c->words;
    case ATOMIC:
        there[c->words - 1] = apply(c->op, old, left);
        return old;
    default:
        return 0;
    }
}

/* Before a common node, each PE has put its left value into the last word of the node's array. */
static void evaluate_common(int i)
{
    const int words = plan[i].words;
    uint64_t results[SHARED_WORDS] = {0};

    for (int pe = 0; pe < npes; pe++)
        model[pe].own[i][words - 1] = expected[plan[i].choices[pe].left][pe];
    for (int pe = 0; pe < npes; pe++)
        for (int w = 0; w < words; w++)
            if (plan[i].kinds[0] == REDUCE || pe == plan[i].root)
                results[w] += model[pe].own[i][w];
    for (int pe = 0; pe < npes; pe++) {
        const uint64_t *of_previous = model[(pe + npes - 1) % npes].own[i];

        if (plan[i].kinds[0] == BROADCAST || plan[i].kinds[0] == REDUCE) {
            memcpy(model[pe].own[i], results, 8 * (size_t)words);
            expected[i][pe] = results[0];
        } else {
            expected[i][pe] = plan[i].kinds[0] == SYNC ? 0 : of_previous[words - 1];
        }
    }
}

static void evaluate(int launch)
{
    for (int i = 0; i < NODES; i++) {
        if (plan[i].kinds[0] >= SIGNAL)
            evaluate_common(i);
        else
            for (int pe = 0; pe < npes; pe++)
                expected[i][pe] = evaluate_own(i, pe, launch);
    }
}

static shmemx_val_t add_transfer(shmemx_graph_t g, int i, shmemx_val_t after)
{
    const choices_t *c = &plan[i].choices[me];
    const shmemx_val_t there = V(memory->strips[me][c->strip]), bytes = V(8 * c->words),
                       here = V(memory->strips[me][c->other_strip]), pe = V(c->pe);
    const kind_t kind = plan[i].kinds[me];

    if (kind == PUT)
        return shmemx_graph_put(g, after, there, here, bytes, pe);
    if (kind == GET)
        return shmemx_graph_get(g, after, here, there, bytes, pe);
    if (kind == ATOMIC)
        return shmemx_graph_atomic(g, after, ops[c->op],
                                   V(&memory->strips[me][c->strip][c->words - 1]), values[c->left],
                                   pe);

    const shmemx_val_t block = shmemx_graph_alloc(g, NOW, bytes, SHMEMX_GRAPH_PRIVATE),
                       got = shmemx_graph_get(g, after, block, there, bytes, pe),
                       place = V(i * sizeof memory->strips[0][0]);
    const shmemx_val_t moved =
        kind == THROUGH_BLOCK
            ? shmemx_graph_put(g, got, here, block, bytes, V(me))
            : shmemx_graph_read(g, NOW, V(file), here,
                                shmemx_graph_write(g, got, V(file), block, bytes, place), place);
    shmemx_graph_free(g, moved, block);
    return moved;
}

static shmemx_val_t add_common(shmemx_graph_t g, int i, shmemx_val_t after, shmemx_val_t number)
{
    const int words = plan[i].words;
    const shmemx_val_t array = V(memory->own[i]), last = V(&memory->own[i][words - 1]);
    const shmemx_val_t set = shmemx_graph_atomic(g, after, SHMEMX_OP_REPLACE, last,
                                                 values[plan[i].choices[me].left], V(me));

    if (plan[i].kinds[me] == SYNC)
        return shmemx_graph_sync(g, set);
    if (plan[i].kinds[me] == BROADCAST)
        return shmemx_graph_broadcast(g, set, array, array, V(8 * words), V(plan[i].root));
    if (plan[i].kinds[me] == REDUCE)
        return shmemx_graph_reduce(g, set, array, array, V(words), SHMEMX_TYPE_UINT64,
                                   SHMEMX_OP_SUM);

    const bool has_block = plan[i].kinds[me] == THROUGH_ARENA;
    const shmemx_val_t signal = V(&memory->signals[i]),
                       block = has_block ? shmemx_graph_alloc(g, NOW, V(8 * words),
                                                              SHMEMX_GRAPH_SYMMETRIC)
                                         : NOW;
    const shmemx_val_t sent = shmemx_graph_put_signal(g, set, block, last, V(has_block ? 8 : 0),
                                                      signal, V(1), SHMEM_SIGNAL_ADD, V(next));
    const shmemx_val_t seen = shmemx_graph_wait_until(g, NOW, signal, SHMEM_CMP_EQ, number);
    const shmemx_val_t got = shmemx_graph_atomic(g, seen, SHMEMX_OP_FETCH, has_block ? block : last,
                                                 NOW, V(has_block ? me : previous));
    if (has_block)
        shmemx_graph_free(g, shmemx_graph_join(g, 2, (shmemx_val_t[]){sent, got}), block);
    return got;
}

static void build(shmemx_graph_t g)
{
    shmemx_val_t last_use[MOST_PES][STRIPS];
    const shmemx_val_t number = shmemx_graph_param(g, PARAMS);

    for (int pe = 0; pe < npes; pe++)
        for (int strip = 0; strip < STRIPS; strip++)
            last_use[pe][strip] = NOW;
    for (int i = 0; i < NODES; i++) {
        const choices_t *c = &plan[i].choices[me];
        const shmemx_val_t after = c->after >= 0 && i > 0 ? values[c->after] : NOW,
                           operands[] = {values[c->left], values[c->right]};
        shmemx_val_t *there = &last_use[c->pe][c->strip], *here = &last_use[me][c->other_strip];
        const kind_t kind = plan[i].kinds[me];

        if (kind == PARAM)
            values[i] = shmemx_graph_param(g, i % PARAMS);
        else if (kind == OFFSET)
            values[i] = shmemx_graph_offset(g, operands[0], operands[1], V(i));
        else if (kind == CALL)
            values[i] = shmemx_graph_call(g, after, mix_slowly_at_times, 2, operands);
        else if (kind == JOIN)
            values[i] = shmemx_graph_join(g, 2, operands);
        else if (kind >= SIGNAL)
            values[i] = add_common(g, i, after, number);
        else
            *there = *here = values[i] =
                add_transfer(g, i, shmemx_graph_join(g, 3, (shmemx_val_t[]){after, *there, *here}));
    }
    shmemx_graph_sync(g, ALL);
}

/* It leaves control messages, blocks and transfers half done. The next launch must still work. */
static void fail_once(shmemx_graph_t g, const uint64_t *params, uint64_t seed)
{
    const int culprit = BELOW(npes);
    int calls = 0;

    for (int i = 0; i < NODES; i++)
        calls += plan[i].kinds[culprit] == CALL;
    if (calls == 0)
        return;
    atomic_store_explicit(&calls_until_failure, me == culprit ? 1 + BELOW(calls) : 0,
                          memory_order_relaxed);
    shmem_barrier_all();
    launch(g, params);
    CHECK(shmemx_graph_wait(g, ALL, NULL) ==
          (me == culprit ? SHMEMX_ERROR_CALLBACK : SHMEMX_ERROR_PEER));
    shmem_barrier_all();
    for (int i = 0; i < NODES; i++)
        model[me].signals[i] = params[PARAMS] - 1;
    copy(memory, &model[me], sizeof *memory);
}

static void try_seed(uint64_t seed)
{
    shmemx_graph_t g = new_graph(space, 256);

    make_plan(seed);
    for (int pe = 0; pe < npes; pe++) {
        fill(&model[pe], sizeof model[pe], 100 * seed + pe);
        memset(model[pe].signals, 0, sizeof model[pe].signals);
    }
    copy(memory, &model[me], sizeof *memory);
    build(g);
    for (int n = 1; n <= LAUNCHES; n++) {
        uint64_t params[PARAMS + 1] = {[PARAMS] = n};

        for (int i = 0; i < PARAMS; i++)
            params[i] = parameter(n, me, i);
        if (n == 2)
            fail_once(g, params, seed);
        shmem_barrier_all();
        launch(g, params);
        evaluate(n);
        for (int i = 0; i < NODES; i++)
            CHECK(value_of(g, values[i]) == expected[i][me]);
        CHECK(value_of(g, ALL) == 0 && holds(memory, &model[me], offsetof(memory_t, signals)));
    }
    shmemx_graph_destroy(g);
}

int main(int argc, char **argv)
{
    const uint64_t first = (uint64_t)number_in("TEST_SEED") * SEEDS;
    FILE *scratch = tmpfile();

    start_job(argc, argv);
    CHECK(npes <= MOST_PES && scratch);
    memory = (memory_t *)arena;
    file = fileno(scratch);
    for (uint64_t seed = first; seed < first + SEEDS; seed++)
        try_seed(seed);
    CHECK(fclose(scratch) == 0);
    return finish_job();
}
