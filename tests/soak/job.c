/* The jobs of the soak test. The first argument names one, and the second says how often. */
#include "../support/resources.h"

#include <shmem.h>
#include <string.h>

enum { WORDS = 1 << 15, WARM_UP_CYCLES = 20, BYTES_PUBLISHED = 16 << 10, SLACK_BYTES = 256 << 10 };

static long counter, lock, inbox[WORDS], outbox[WORDS], fetched[WORDS];

static void work_a_little(void)
{
    const int me = shmem_my_pe(), npes = shmem_n_pes();
    long *word = shmem_malloc(sizeof *word);

    CHECK(word != NULL);
    shmem_set_lock(&lock);
    shmem_long_p(word, me, (me + 1) % npes);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    CHECK(*word == (me + npes - 1) % npes);
    shmem_free(word);
}

static resources_t cycle(long count, int *me)
{
    resources_t held = {0};

    for (long i = 0; i < count; i++) {
        shmem_init();
        *me = shmem_my_pe();
        work_a_little();
        shmem_finalize();
        if (i == count - 1)
            held = count_resources();
    }
    return held;
}

/* Across nodes PMIx keeps what each init has published. A sanitizer keeps what is freed. */
static void cycle_without_leaks(long count)
{
    int me = 0;
    const resources_t before = cycle(WARM_UP_CYCLES, &me), after = cycle(count, &me);
    const long growth = (long)after.resident_bytes - (long)before.resident_bytes;

    if (me == 0)
        printf("%ld cycles: PE 0 grew by %ld KiB\n", count, growth >> 10);
    CHECK(after.descriptors == before.descriptors && after.threads == before.threads &&
          after.mappings == before.mappings);
#ifndef __SANITIZE_ADDRESS__
    CHECK(growth < SLACK_BYTES + (getenv("HALYARD_PES_PER_NODE") ? count * BYTES_PUBLISHED : 0));
#endif
}

/* Static data outlasts the job, so it shows that finalizing has completed everything. */
static void finalize_in_flight(long round)
{
    shmem_ctx_t ctx;

    shmem_init();

    const int me = shmem_my_pe(), npes = shmem_n_pes(), next = (me + 1) % npes;
    CHECK(shmem_ctx_create(0, &ctx) == 0);
    for (int i = 0; i < WORDS; i++)
        outbox[i] = round * npes + me;
    counter = 0;
    shmem_barrier_all();
    shmem_ctx_long_put_nbi(ctx, inbox, outbox, WORDS / 2, next);
    shmem_long_get_nbi(fetched, outbox, WORDS, next);
    for (int i = WORDS / 2; i < WORDS; i++) {
        shmem_long_put_nbi(&inbox[i], &outbox[i], 1, next);
        shmem_ctx_long_atomic_inc(ctx, &counter, next);
    }
    shmem_finalize();
    CHECK(counter == WORDS / 2);
    for (int i = 0; i < WORDS; i++)
        CHECK(inbox[i] == round * npes + (me + npes - 1) % npes &&
              fetched[i] == round * npes + next);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);

    const long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "cycles") == 0) {
        cycle_without_leaks(count);
    } else if (strcmp(argv[1], "in_flight") == 0) {
        for (long round = 0; round < count; round++)
            finalize_in_flight(round);
    } else {
        shmem_init();
        for (long round = 0; round < count; round++)
            work_a_little();
        shmem_finalize();
    }
    return EXIT_SUCCESS;
}
