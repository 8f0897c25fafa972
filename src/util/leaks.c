#include "util/leaks.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's, and NULL without it. */
__attribute__((weak, visibility("default"))) void __lsan_ignore_object(const volatile void *block);
__attribute__((weak, visibility("default"))) int
__sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *, size_t),
                                          void (*freed)(const volatile void *));
/* NOLINTEND(bugprone-reserved-identifier) */

static atomic_int ignore_count;

static void on_allocation(const volatile void *block, size_t bytes)
{
    (void)bytes;
    if (atomic_load_explicit(&ignore_count, memory_order_relaxed))
        __lsan_ignore_object(block);
}

static void on_release(const volatile void *block)
{
    (void)block;
}

/* __lsan_disable would cover only the calling thread, but PMIx also leaks on its own thread. */
void hy_leaks_ignore(bool on)
{
    static bool hooked;

    if (!hooked && __lsan_ignore_object && __sanitizer_install_malloc_and_free_hooks)
        hooked = __sanitizer_install_malloc_and_free_hooks(on_allocation, on_release) != 0;
    atomic_fetch_add_explicit(&ignore_count, on ? 1 : -1, memory_order_relaxed);
}
