/*
 * The cores of NVSHMEM's routines in kernels. Most are the standard's. Those here take NVSHMEM's
 * numbers for teams and comparisons, let a transfer with the caller's own PE use any of its memory,
 * or have no counterpart.
 */
#ifndef HALYARD_DEVICE_NVSHMEM_CUH
#define HALYARD_DEVICE_NVSHMEM_CUH

#include <halyard/device/access.cuh>
#include <halyard/device/collectives.cuh>
#include <halyard/nvshmem/types.h>
#include <halyard/team_numbers.h>

namespace halyard
{
namespace nvshmem
{

/* A core that this namespace lacks is found in the outer one. */
using namespace halyard;

/* ---- Puts and gets ---- */

HALYARD_COLD bool is_in_no_region(uint64_t address)
{
    return address != 0 && halyard_state.device_state && !region_of(address);
}

/* Whether the operand is the caller's own memory, and not symmetric. */
HALYARD_DEVICE bool is_private(const void *operand, int pe)
{
    return HALYARD_UNLIKELY(!passes_fast_check(HALYARD_BAD_WORD, (uint64_t)operand, 1, true)) &&
           pe == halyard_state.my_pe && is_in_no_region((uint64_t)operand);
}

/* These are not inlined, so that a kernel's code holds only one copy loop for each call. */
template <class Group>
HALYARD_COLD void copy_private(void *dest, const void *source, size_t bytes)
{
    Group::sync();
    compiler_fence();
    copy_runs<Group>((char *)dest, (const char *)source, bytes);
    compiler_fence();
    Group::sync();
}

template <class Group>
HALYARD_COLD void copy_private_strided(void *dest, const void *source, halyard_strides_t strides)
{
    Group::sync();
    copy_strided<Group>(dest, source, strides);
    Group::sync();
}

#define HALYARD_OR_PRIVATE(core, symmetric)                                                     \
    template <class Group>                                                                      \
    HALYARD_DEVICE void core(const char *call, shmem_ctx_t ctx, void *dest, const void *source, \
                             size_t bytes, int pe)                                              \
    {                                                                                           \
        if (is_private(symmetric, pe))                                                          \
            copy_private<Group>(dest, source, bytes);                                           \
        else                                                                                    \
            halyard::core<Group>(call, ctx, dest, source, bytes, pe);                           \
    }
HALYARD_OR_PRIVATE(put, dest)
HALYARD_OR_PRIVATE(put_nbi, dest)
HALYARD_OR_PRIVATE(get, source)
HALYARD_OR_PRIVATE(get_nbi, source)

#define HALYARD_STRIDED_OR_PRIVATE(core, symmetric)                                             \
    template <class Group>                                                                      \
    HALYARD_DEVICE void core(const char *call, shmem_ctx_t ctx, void *dest, const void *source, \
                             const halyard_strides_t *strides, int pe)                          \
    {                                                                                           \
        if (is_private(symmetric, pe))                                                          \
            copy_private_strided<Group>(dest, source, *strides);                                \
        else                                                                                    \
            halyard::core<Group>(call, ctx, dest, source, strides, pe);                         \
    }
HALYARD_STRIDED_OR_PRIVATE(put_strided, dest)
HALYARD_STRIDED_OR_PRIVATE(get_strided, source)

/* The signal's release follows the group's sync, and so publishes the copy too. */
template <class Group>
HALYARD_COLD void copy_private_and_signal(const char *call, shmem_ctx_t ctx, void *dest,
                                          const void *source, size_t bytes, uint64_t *sig_addr,
                                          uint64_t signal, int sig_op)
{
    copy_private<Group>(dest, source, bytes);
    halyard::put_signal<Group>(call, ctx, nullptr, nullptr, 0, sig_addr, signal, sig_op,
                               halyard_state.my_pe);
}

/* NVSHMEM has only the default context, so `pe` is the job's number. */
template <class Group>
HALYARD_DEVICE void put_signal(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                               size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op,
                               int pe, bool is_nonblocking = false)
{
    if (try_short_put_signal<Group>(dest, source, bytes, sig_addr, signal, sig_op, pe))
        return;
    if (bytes > 0 && is_private(dest, pe))
        copy_private_and_signal<Group>(call, ctx, dest, source, bytes, sig_addr, signal, sig_op);
    else
        put_any_signal<Group>(call, ctx, dest, source, bytes, sig_addr, signal, sig_op, pe,
                              is_nonblocking);
}
HALYARD_ALSO_NONBLOCKING(put_signal)

HALYARD_DEVICE bool is_private_word(uint64_t word, size_t size, int pe)
{
    return pe == halyard_state.my_pe && word % size == 0 && __isGlobal((const void *)word) &&
           is_in_no_region(word);
}

/* A loop of these is bound by its instructions, so only the slow paths look for private words. */
HALYARD_COLD void put_private_or_slow(const char *call, shmem_ctx_t ctx, uint64_t address,
                                      uint64_t value, size_t size, int pe)
{
    if (is_private_word(address, size, pe))
        store_relaxed(address, value, size);
    else
        put_element_slow(call, ctx, address, value, size, pe);
}

HALYARD_COLD uint64_t get_private_or_slow(const char *call, shmem_ctx_t ctx, uint64_t address,
                                          size_t size, int pe)
{
    return is_private_word(address, size, pe) ? load_relaxed(address, size)
                                              : get_element_slow(call, ctx, address, size, pe);
}

template <class Group>
HALYARD_DEVICE void put_element(const char *call, shmem_ctx_t ctx, void *dest, const void *value,
                                size_t size, int pe)
{
    halyard::put_element<Group, put_private_or_slow>(call, ctx, dest, value, size, pe);
}

template <class Group>
HALYARD_DEVICE void get_element(const char *call, shmem_ctx_t ctx, void *value, const void *source,
                                size_t size, int pe)
{
    halyard::get_element<Group, get_private_or_slow>(call, ctx, value, source, size, pe);
}

/* The proxy has no atomics on 2 bytes, so this compares and swaps the word around the half. */
template <class Group>
HALYARD_DEVICE __half half_atomic(const char *call, halyard_atomic_t op, const __half *target,
                                  __half operand, int pe)
{
    const uint32_t *word = (const uint32_t *)((uint64_t)target & ~(uint64_t)2);
    const unsigned shift = ((unsigned)(uint64_t)target & 2) * 8;
    uint32_t seen = atomic_word(call, HALYARD_ATOMIC_FETCH, word, 0U, 0U, pe);

#pragma unroll 1
    for (uint32_t expected = ~seen; op != HALYARD_ATOMIC_FETCH && seen != expected;) {
        const unsigned short old = (unsigned short)(seen >> shift);
        const __half result =
            op == HALYARD_ATOMIC_SET ? operand : __hadd(__ushort_as_half(old), operand);

        expected = seen;
        seen = atomic_word(call, HALYARD_ATOMIC_COMPARE_SWAP, word,
                           expected ^ (uint32_t)(old ^ __half_as_ushort(result)) << shift, expected,
                           pe);
    }
    return __ushort_as_half((unsigned short)(seen >> shift));
}

/* One thread's fence also orders what the others have written before the first sync. */
template <class Group>
HALYARD_DEVICE void order(bool completes)
{
    Group::sync();
    if (Group::rank() == 0 && completes)
        quiet();
    else if (Group::rank() == 0)
        fence();
    Group::sync();
}

/* ---- Waits and tests ---- */

#define HALYARD_WITH_CMP(result, core)                                                      \
    template <class Group>                                                                  \
    HALYARD_DEVICE result core(const char *call, const void *word, int cmp, uint64_t value, \
                               halyard_element_t element)                                   \
    {                                                                                       \
        return halyard::core<Group>(call, word, HALYARD_NVSHMEM_CMP(cmp), value, element);  \
    }
HALYARD_WITH_CMP(uint64_t, wait_until)
HALYARD_WITH_CMP(int, test)

#define HALYARD_ARRAY_WITH_CMP(result, core)                                             \
    template <class Group, class... Indices>                                             \
    HALYARD_DEVICE result core(const char *call, const halyard_array_wait_t *array_wait, \
                               Indices... indices)                                       \
    {                                                                                    \
        halyard_array_wait_t standard = *array_wait;                                     \
                                                                                         \
        standard.cmp = HALYARD_NVSHMEM_CMP(array_wait->cmp);                             \
        return halyard::core<Group>(call, &standard, indices...);                        \
    }
HALYARD_ARRAY_WITH_CMP(int, wait_array_all)
HALYARD_ARRAY_WITH_CMP(size_t, wait_array_any)
HALYARD_ARRAY_WITH_CMP(size_t, wait_array_some)

/* ---- Teams and collectives ---- */

/* A bad number is no handle either, so the host's check of handles explains it. */
template <class Group>
HALYARD_DEVICE halyard_team_t team_of(const char *call, nvshmem_team_t number)
{
    const halyard_team_t team = team_at(halyard_gpu_index_of_number(number));

    if (team.size == 0)
        fail(call, HALYARD_BAD_TEAM, number == NVSHMEM_TEAM_INVALID ? 0 : (uint64_t)number, 0, 0);
    return team;
}

template <class Group>
HALYARD_DEVICE int translate_pe(const char *call, nvshmem_team_t from, int pe, nvshmem_team_t to)
{
    if (from == NVSHMEM_TEAM_INVALID || to == NVSHMEM_TEAM_INVALID)
        return -1;
    return member_of(nvshmem::team_of<Group>(call, to),
                     job_pe(nvshmem::team_of<Group>(call, from), pe));
}

template <class Group>
HALYARD_DEVICE void barrier(const char *call, nvshmem_team_t team)
{
    halyard::barrier<Group>(call, nvshmem::team_of<Group>(call, team).handle);
}

/* The members first find the largest x, and then the least y among those that have it. */
template <class Group>
HALYARD_DEVICE void maxloc(const char *call, nvshmem_team_t number, double2 *dest,
                           const double2 *source, size_t count)
{
    const halyard_team_t team = nvshmem::team_of<Group>(call, number);
    const double infinity = halyard_float_of(0x7f800000);

#pragma unroll 1
    for (size_t i = 0; i < count; i++) {
        Group::sync();

        const double2 own = source[i];
        reduce<Group>(call, team, &dest[i].x, &source[i].x, 1,
                      HALYARD_COMBINING(HALYARD_MAX, double));
        if (Group::rank() == 0)
            dest[i].y = own.x == dest[i].x ? own.y : infinity;
        reduce<Group>(call, team, &dest[i].y, &dest[i].y, 1,
                      HALYARD_COMBINING(HALYARD_MIN, double));
    }
}

} // namespace nvshmem
} // namespace halyard

#endif
