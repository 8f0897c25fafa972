#include "memory/local.h"

#include "memory/region.h"

#include <pthread.h>
#include <unistd.h>

typedef bool gpu_test_t(const void *address);

_Atomic uintptr_t hy_local_floor;

static gpu_test_t *_Atomic gpu_test;

void hy_local_set_gpu_test(gpu_test_t *is_gpu_memory)
{
    const uintptr_t floor = is_gpu_memory ? UINTPTR_MAX : 0;

    atomic_store_explicit(&gpu_test, is_gpu_memory, memory_order_release);
    atomic_store_explicit(&hy_local_floor, floor, memory_order_relaxed);
    hy_regions_allow_inline_copies(!is_gpu_memory);
}

typedef struct {
    bool is_known;
    void *start;
    size_t bytes; /* 0 if the C library cannot tell. */
} own_stack_t;

static own_stack_t find_own_stack(void)
{
    own_stack_t stack = {.is_known = true};
    pthread_attr_t attributes;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return stack;
    if (pthread_attr_getstack(&attributes, &stack.start, &stack.bytes) != 0)
        stack.bytes = 0;
    (void)pthread_attr_destroy(&attributes); /* Cannot fail. */
    return stack;
}

/*
 * Only addresses above the current frame count. Below it, the main thread's stack is just a range
 * that it may grow into.
 */
static bool is_on_own_stack(const void *address)
{
    static HY_THREAD_LOCAL own_stack_t stack;
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    if (HY_UNLIKELY(!stack.is_known))
        stack = find_own_stack();

    const uintptr_t depth = frame - (uintptr_t)stack.start;
    return depth < stack.bytes && (uintptr_t)address - frame < stack.bytes - depth;
}

/*
 * glibc's record of the break. sbrk(0) would not do: under UCX's memory hooks it sets the break to
 * the value that it has read, and so can undo another thread's malloc.
 */
extern void *__curbrk; /* NOLINT(bugprone-reserved-identifier) */

static uintptr_t first_break;

/* The record is empty until the process's first call of sbrk. */
__attribute__((constructor)) static void note_first_break(void)
{
    first_break = (uintptr_t)(__curbrk ? __curbrk : sbrk(0));
}

/* malloc keeps the main thread's small blocks below the break. */
static bool is_below_the_break(const void *address)
{
    return (uintptr_t)address >= first_break &&
           (uintptr_t)address < (uintptr_t)__atomic_load_n(&__curbrk, __ATOMIC_RELAXED);
}

bool hy_is_surely_host_memory(const void *address)
{
    const hy_region_t *statics = &hy_regions[HY_REGION_STATIC];

    return is_on_own_stack(address) || hy_is_in_reservation(SHMEMX_SPACE_HOST, address) ||
           hy_region_offset(statics, address) < hy_region_size(statics) ||
           is_below_the_break(address);
}

/* The driver takes 120 ns to answer, so it is asked last. */
bool hy_is_gpu_memory(const void *address)
{
    gpu_test_t *ask_driver = atomic_load_explicit(&gpu_test, memory_order_acquire);

    return ask_driver &&
           (hy_is_on_gpu(address) ||
            (!hy_is_surely_host_memory(address) &&
             !hy_is_in_reservation(SHMEMX_SPACE_PINNED, address) && ask_driver(address)));
}
