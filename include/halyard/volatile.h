/*
 * Up to OpenSHMEM 1.3, waits and locks took volatile variables. These macros still let them, while
 * the functions keep the standard's types. Not an API. pshmem.h makes them change nothing, so that
 * a profiler can define the functions.
 */
#ifndef HALYARD_VOLATILE_H
#define HALYARD_VOLATILE_H

/* clang-format off */
#ifdef __cplusplus
#define HALYARD_UNVOLATILE(type, pointer) const_cast<type *>(static_cast<volatile type *>(pointer))
#else
#define HALYARD_UNVOLATILE(type, pointer)                                                         \
    (union { volatile type *halyard_given; type *halyard_plain; }){pointer}.halyard_plain
#endif

#define HALYARD_ON(routine, type, pointer, ...)                                                   \
    routine(HALYARD_UNVOLATILE(type, pointer), __VA_ARGS__)

#define shmem_set_lock(...) shmem_set_lock(HALYARD_UNVOLATILE(long, __VA_ARGS__))
#define shmem_test_lock(...) shmem_test_lock(HALYARD_UNVOLATILE(long, __VA_ARGS__))
#define shmem_clear_lock(...) shmem_clear_lock(HALYARD_UNVOLATILE(long, __VA_ARGS__))

#define shmem_wait(...) HALYARD_ON(shmem_wait, long, __VA_ARGS__)
#define shmem_short_wait(...) HALYARD_ON(shmem_short_wait, short, __VA_ARGS__)
#define shmem_int_wait(...) HALYARD_ON(shmem_int_wait, int, __VA_ARGS__)
#define shmem_long_wait(...) HALYARD_ON(shmem_long_wait, long, __VA_ARGS__)
#define shmem_longlong_wait(...) HALYARD_ON(shmem_longlong_wait, long long, __VA_ARGS__)

#define shmem_short_wait_until(...) HALYARD_ON(shmem_short_wait_until, short, __VA_ARGS__)
#define shmem_int_wait_until(...) HALYARD_ON(shmem_int_wait_until, int, __VA_ARGS__)
#define shmem_long_wait_until(...) HALYARD_ON(shmem_long_wait_until, long, __VA_ARGS__)
#define shmem_longlong_wait_until(...) HALYARD_ON(shmem_longlong_wait_until, long long, __VA_ARGS__)
#define shmem_ushort_wait_until(...) \
    HALYARD_ON(shmem_ushort_wait_until, unsigned short, __VA_ARGS__)
#define shmem_uint_wait_until(...) HALYARD_ON(shmem_uint_wait_until, unsigned, __VA_ARGS__)
#define shmem_ulong_wait_until(...) HALYARD_ON(shmem_ulong_wait_until, unsigned long, __VA_ARGS__)
#define shmem_ulonglong_wait_until(...) \
    HALYARD_ON(shmem_ulonglong_wait_until, unsigned long long, __VA_ARGS__)
#define shmem_int32_wait_until(...) HALYARD_ON(shmem_int32_wait_until, int32_t, __VA_ARGS__)
#define shmem_int64_wait_until(...) HALYARD_ON(shmem_int64_wait_until, int64_t, __VA_ARGS__)
#define shmem_uint32_wait_until(...) HALYARD_ON(shmem_uint32_wait_until, uint32_t, __VA_ARGS__)
#define shmem_uint64_wait_until(...) HALYARD_ON(shmem_uint64_wait_until, uint64_t, __VA_ARGS__)
#define shmem_size_wait_until(...) HALYARD_ON(shmem_size_wait_until, size_t, __VA_ARGS__)
#define shmem_ptrdiff_wait_until(...) HALYARD_ON(shmem_ptrdiff_wait_until, ptrdiff_t, __VA_ARGS__)

#define shmem_short_test(...) HALYARD_ON(shmem_short_test, short, __VA_ARGS__)
#define shmem_int_test(...) HALYARD_ON(shmem_int_test, int, __VA_ARGS__)
#define shmem_long_test(...) HALYARD_ON(shmem_long_test, long, __VA_ARGS__)
#define shmem_longlong_test(...) HALYARD_ON(shmem_longlong_test, long long, __VA_ARGS__)
#define shmem_ushort_test(...) HALYARD_ON(shmem_ushort_test, unsigned short, __VA_ARGS__)
#define shmem_uint_test(...) HALYARD_ON(shmem_uint_test, unsigned, __VA_ARGS__)
#define shmem_ulong_test(...) HALYARD_ON(shmem_ulong_test, unsigned long, __VA_ARGS__)
#define shmem_ulonglong_test(...) HALYARD_ON(shmem_ulonglong_test, unsigned long long, __VA_ARGS__)
#define shmem_int32_test(...) HALYARD_ON(shmem_int32_test, int32_t, __VA_ARGS__)
#define shmem_int64_test(...) HALYARD_ON(shmem_int64_test, int64_t, __VA_ARGS__)
#define shmem_uint32_test(...) HALYARD_ON(shmem_uint32_test, uint32_t, __VA_ARGS__)
#define shmem_uint64_test(...) HALYARD_ON(shmem_uint64_test, uint64_t, __VA_ARGS__)
#define shmem_size_test(...) HALYARD_ON(shmem_size_test, size_t, __VA_ARGS__)
#define shmem_ptrdiff_test(...) HALYARD_ON(shmem_ptrdiff_test, ptrdiff_t, __VA_ARGS__)
/* clang-format on */

#endif
