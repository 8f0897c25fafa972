/*
 * What each atomic returns and stores, for CPUs and kernels alike. `word` is zero on `pe`, and
 * EXPECT is the includer's assertion.
 */
#ifndef TESTS_SUPPORT_ATOMICS_H
#define TESTS_SUPPORT_ATOMICS_H

/* Adding to this carries into the upper half of a 64-bit word, and wraps a 32-bit one. */
#define BRINK(type) ((type)0x1fffffffeLL)

#define EXPECT_EXTENDED_ATOMICS(name, type, word, pe)                                      \
    {                                                                                      \
        type *target = (type *)(word), old = 0;                                            \
                                                                                           \
        shmem_##name##_atomic_set(target, BRINK(type), pe);                                \
        EXPECT(shmem_##name##_atomic_fetch(target, pe) == BRINK(type));                    \
        EXPECT(shmem_ctx_##name##_atomic_swap(SHMEM_CTX_DEFAULT, target, (type)7.5, pe) == \
               BRINK(type));                                                               \
        shmem_##name##_atomic_fetch_nbi(&old, target, pe);                                 \
        shmem_quiet();                                                                     \
        EXPECT(old == (type)7.5 && NEIGHBOURS_UNTOUCHED(name##_g, target, pe));            \
        shmem_##name##_atomic_set(target, 9, pe);                                          \
        shmem_##name##_atomic_swap_nbi(&old, target, 0, pe);                               \
        shmem_quiet();                                                                     \
        EXPECT(old == 9);                                                                  \
    }

#define EXPECT_STANDARD_ATOMICS(name, type, word, pe)                                            \
    {                                                                                            \
        type *target = (type *)(word), old[3] = {0};                                             \
                                                                                                 \
        shmem_##name##_atomic_add(target, BRINK(type), pe);                                      \
        EXPECT(shmem_##name##_atomic_fetch_add(target, 5, pe) == BRINK(type));                   \
        shmem_##name##_atomic_inc(target, pe);                                                   \
        EXPECT(shmem_##name##_atomic_fetch_inc(target, pe) == (type)(BRINK(type) + 6));          \
        EXPECT(shmem_##name##_atomic_compare_swap(target, 6, 1, pe) == (type)(BRINK(type) + 7)); \
        EXPECT(shmem_##name##_atomic_compare_swap(target, (type)(BRINK(type) + 7), 20, pe) ==    \
               (type)(BRINK(type) + 7));                                                         \
        shmem_##name##_atomic_fetch_add_nbi(&old[0], target, (type)-3, pe);                      \
        shmem_quiet();                                                                           \
        shmem_##name##_atomic_fetch_inc_nbi(&old[1], target, pe);                                \
        shmem_quiet();                                                                           \
        shmem_##name##_atomic_compare_swap_nbi(&old[2], target, 18, 0, pe);                      \
        shmem_quiet();                                                                           \
        EXPECT(old[0] == 20 && old[1] == 17 && old[2] == 18 &&                                   \
               NEIGHBOURS_UNTOUCHED(name##_g, target, pe));                                      \
    }

#define EXPECT_BITWISE_ATOMICS(name, type, word, pe)                                       \
    {                                                                                      \
        type *target = (type *)(word), old = 0;                                            \
        const type high = (type)((type)1 << (8 * sizeof(type) - 2));                       \
                                                                                           \
        shmem_##name##_atomic_or(target, high | 0x3c, pe);                                 \
        EXPECT(shmem_##name##_atomic_fetch_or(target, 0x06, pe) == (high | 0x3c));         \
        shmem_##name##_atomic_and(target, high | 0x1f, pe);                                \
        EXPECT(shmem_##name##_atomic_fetch_and(target, high | 0x0f, pe) == (high | 0x1e)); \
        shmem_##name##_atomic_xor(target, 0x03, pe);                                       \
        EXPECT(shmem_##name##_atomic_fetch_xor(target, high | 0x10, pe) == (high | 0x0d)); \
        shmem_##name##_atomic_fetch_and_nbi(&old, target, 0, pe);                          \
        shmem_quiet();                                                                     \
        EXPECT(old == 0x1d && shmem_##name##_g(target, pe) == 0);                          \
    }

#define EXPECT_FLOATING_ADDS(name, type, word, pe)                          \
    shmem_##name##_atomic_add((type *)(word), 0.25, pe);                    \
    EXPECT(shmem_##name##_atomic_fetch_add((type *)(word), 2, pe) == 0.25); \
    EXPECT(shmem_##name##_atomic_swap((type *)(word), 0, pe) == 2.25);

#define NEIGHBOURS_UNTOUCHED(g, target, pe) \
    (shmem_##g((target)-1, pe) == 0 && shmem_##g((target) + 1, pe) == 0)

#endif
