/* A test is a list of steps, which a CPU, a stream or a kernel takes with its own routines. */
#ifndef HY_TOOLS_OSHTEST_CALLERS_H
#define HY_TOOLS_OSHTEST_CALLERS_H

#include <shmemx.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    STEP_PUT, /* Non-blocking. */
    STEP_PUT_AND_QUIET,
    STEP_PUT_SIGNAL, /* Non-blocking. It sets `word` to `value`. */
    STEP_GET,        /* Blocking. */
    STEP_SET,
    STEP_ADD,
    STEP_WAIT, /* Until this PE's `word` is at least `value`. */
    STEP_FENCE,
    STEP_QUIET,
    STEP_BARRIER
} step_kind_t;

typedef struct {
    step_kind_t kind;
    int pe;
    void *dest;
    const void *source;
    size_t bytes;
    uint64_t *word, value;
    size_t repeats; /* It is taken so many more times. */
} step_t;

enum { MOST_STEPS = 32 };

typedef struct {
    int count;
    step_t steps[MOST_STEPS];
} steps_t;

typedef struct {
    const char *name;
    bool is_on_gpu;
    void (*run)(const steps_t *steps); /* It returns when all steps are complete. */
} caller_t;

enum { MOST_CALLERS = 3 };

extern const caller_t cpu_caller;

/* Fills in the callers that need a GPU, and returns how many. One must be attached. */
int list_gpu_callers(caller_t *callers);

#ifdef __cplusplus
}
#endif

#endif
