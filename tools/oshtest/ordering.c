#include "ordering.h"

#include "util/base.h"
#include "util/tool_names.h"

#include <inttypes.h>
#include <stdio.h>

enum { ADDS = 32 };

typedef struct {
    const trial_t *trial;
    uint64_t number;
    size_t bytes;
    char *area;
    steps_t steps;
} round_t;

static uint64_t scratch[MOST_BYTES / sizeof(uint64_t)];

/* No two words of a job are alike, so stale or misplaced data shows. */
static uint64_t word_of(const round_t *round, test_t test, int pe, size_t index)
{
    return hy_mix(round->number * TESTS + test, (uint64_t)pe) +
           index * UINT64_C(0x9e3779b97f4a7c15);
}

static void add(round_t *round, step_t step)
{
    round->steps.steps[round->steps.count++] = step;
}

static char *inbox_of(const round_t *round, test_t test)
{
    return round->area + (size_t)test * MOST_BYTES;
}

static uint64_t *flag_of(const round_t *round, test_t test)
{
    return &round->trial->memory->first->flags[test];
}

static void add_put(round_t *round, step_kind_t kind, test_t test)
{
    char *source = round->trial->operands->sources[test];

    for (size_t i = 0; i < round->bytes / sizeof *scratch; i++)
        scratch[i] = word_of(round, test, shmem_my_pe(), i);
    copy_locally(source, scratch, round->bytes);
    add(round, (step_t){kind, trial_pe(round->trial, 1), inbox_of(round, test), source,
                        round->bytes, flag_of(round, test), round->number, 0});
}

static void add_on_flag(round_t *round, step_kind_t kind, test_t test, int pe)
{
    add(round,
        (step_t){.kind = kind, .pe = pe, .word = flag_of(round, test), .value = round->number});
}

/* The caller itself copies the data at once. The last word comes first, since it arrives last. */
static void add_copy(round_t *round, test_t test, int pe)
{
    operands_t *operands = round->trial->operands;
    const char *inbox = inbox_of(round, test);
    const size_t word = sizeof(uint64_t);

    add(round, (step_t){STEP_GET, pe, &operands->words[test], inbox + round->bytes - word, word,
                        NULL, 0, 0});
    add(round, (step_t){STEP_GET, pe, operands->copies[test], inbox, round->bytes, NULL, 0, 0});
}

/* The owner and two other PEs add to each counter at the same time. */
static void add_atomics(round_t *round)
{
    memory_t *memory = round->trial->memory;

    for (int shifts = -1; shifts <= 1; shifts++) {
        const uint64_t value = round->number + (uint64_t)(shifts + 1);

        add(round, (step_t){.kind = STEP_ADD,
                            .pe = trial_pe(round->trial, shifts),
                            .word = &memory->first->counter,
                            .value = value,
                            .repeats = ADDS - 1});
        memory->expected_counter += ADDS * value;
    }
}

static void plan(round_t *round)
{
    const trial_t *trial = round->trial;
    const int me = shmem_my_pe();

    add_put(round, STEP_PUT_SIGNAL, SIGNAL);
    add_on_flag(round, STEP_WAIT, SIGNAL, me);
    add_copy(round, SIGNAL, me);

    add_put(round, STEP_PUT, FENCE);
    add(round, (step_t){.kind = STEP_FENCE});
    add_on_flag(round, STEP_SET, FENCE, trial_pe(trial, 1));
    add_on_flag(round, STEP_WAIT, FENCE, me);
    add_copy(round, FENCE, me);

    /* After a quiet, even a third PE must find the data. */
    add_put(round, STEP_PUT, QUIET);
    add(round, (step_t){.kind = STEP_QUIET});
    add_on_flag(round, STEP_SET, QUIET, trial_pe(trial, -1));
    add_on_flag(round, STEP_WAIT, QUIET, me);
    add_copy(round, QUIET, trial_pe(trial, 2));

    add_atomics(round);
    add_put(round, STEP_PUT, BARRIER);
    add(round, (step_t){.kind = STEP_BARRIER});
    add_copy(round, BARRIER, me);
    add(round, (step_t){STEP_GET, me, &trial->operands->words[ATOMICS],
                        &trial->memory->first->counter, sizeof(uint64_t), NULL, 0, 0});
}

static bool is_right(const round_t *round, test_t test, int pe, size_t index, uint64_t found,
                     uint64_t expected)
{
    if (found == expected)
        return true;

    const bool is_grown = test != ATOMICS && round->area != round->trial->memory->first->area;
    row_t *row = trial_row(round->trial, pe);
    if (row->sums.wrong[is_grown ? GROWN_HEAP : test]++ == 0)
        fprintf(stderr,
                "halyard: PE %d: " HY_OSHTEST ": wrong data in the %s test%s, with PE %d (%s, %s "
                "memory, %s): word %zu is %#" PRIx64 ", not %#" PRIx64 "\n",
                shmem_my_pe(), test_names[test], is_grown ? " in the grown heap" : "", pe,
                row->caller, row->memory, row->kind, index, found, expected);
    return false;
}

static void check(const round_t *round)
{
    const trial_t *trial = round->trial;
    const size_t count = round->bytes / sizeof *scratch;
    uint64_t words[TRANSFERS + 1];

    copy_locally(words, trial->operands->words, sizeof words);
    for (test_t test = SIGNAL; test <= BARRIER; test++) {
        const int pe = trial_pe(trial, test == QUIET ? 1 : -1);
        bool is_good =
            is_right(round, test, pe, count - 1, words[test], word_of(round, test, pe, count - 1));

        copy_locally(scratch, trial->operands->copies[test], round->bytes);
        for (size_t i = 0; i < count && is_good; i++)
            is_good = is_right(round, test, pe, i, scratch[i], word_of(round, test, pe, i));
    }
    if (!is_right(round, ATOMICS, trial_pe(trial, -1), 0, words[ATOMICS],
                  trial->memory->expected_counter))
        trial->memory->expected_counter = words[ATOMICS];
}

/* The sizes take different protocols. Their number is odd, so that each meets both blocks. */
void ordering_run_round(const trial_t *trial)
{
    static const size_t sizes[] = {8, 200, 4104, 16384, 40000, 300000, MOST_BYTES};
    static uint64_t rounds;
    const memory_t *memory = trial->memory;
    round_t round = {.trial = trial, .number = ++rounds};

    round.bytes = sizes[round.number % HY_COUNT(sizes)];
    round.area = memory->grown && round.number % 2 == 0
                     ? memory_grown_area(memory, round.number / 2)
                     : memory->first->area;
    plan(&round);
    trial->caller->run(&round.steps);
    check(&round);
    trial_row(trial, trial_pe(trial, -1))->sums.rounds++;
}
