#include "callers.h"

static void take(const step_t *step)
{
    switch (step->kind) {
    case STEP_PUT:
        shmem_putmem_nbi(step->dest, step->source, step->bytes, step->pe);
        break;
    case STEP_PUT_AND_QUIET:
        shmem_putmem(step->dest, step->source, step->bytes, step->pe);
        shmem_quiet();
        break;
    case STEP_PUT_SIGNAL:
        shmem_putmem_signal_nbi(step->dest, step->source, step->bytes, step->word, step->value,
                                SHMEM_SIGNAL_SET, step->pe);
        break;
    case STEP_GET:
        shmem_getmem(step->dest, step->source, step->bytes, step->pe);
        break;
    case STEP_SET:
        shmem_uint64_atomic_set(step->word, step->value, step->pe);
        break;
    case STEP_ADD:
        shmem_uint64_atomic_add(step->word, step->value, step->pe);
        break;
    case STEP_WAIT:
        (void)shmem_signal_wait_until(step->word, SHMEM_CMP_GE, step->value);
        break;
    case STEP_FENCE:
        shmem_fence();
        break;
    case STEP_QUIET:
        shmem_quiet();
        break;
    case STEP_BARRIER:
        shmem_barrier_all();
        break;
    }
}

static void run(const steps_t *steps)
{
    for (const step_t *step = steps->steps; step < steps->steps + steps->count; step++)
        for (size_t i = 0; i <= step->repeats; i++)
            take(step);
    shmem_quiet();
}

const caller_t cpu_caller = {"CPU", false, run};
