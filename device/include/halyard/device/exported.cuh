/*
 * Routines that the compilers of other languages link into their kernels: Triton as bitcode, and
 * Numba through NVRTC. Not an API.
 *
 * Every argument and result is a uint64_t, so a compiler needs to know no types. An array is its
 * address and its number of elements. Inlining folds the arguments that choose among forms.
 */
#ifndef HALYARD_DEVICE_EXPORTED_CUH
#define HALYARD_DEVICE_EXPORTED_CUH

#include <halyard/device/access.cuh>
#include <halyard/device/barrier.cuh>

namespace halyard
{

/* Who makes a call. With NO_GROUP it does nothing, and returns 0. */
enum : uint64_t { THREAD_GROUP, WARP_GROUP, BLOCK_GROUP, NO_GROUP };

/* One thread of a block does what cannot be shared. The caller synchronizes the block. */
HALYARD_DEVICE bool acts_for(uint64_t group)
{
    return group == THREAD_GROUP || (group == BLOCK_GROUP && block::rank() == 0);
}

HALYARD_DEVICE void check_length(const char *call, uint64_t length, uint64_t expected)
{
    if (HALYARD_UNLIKELY(length != expected))
        fail(call, HALYARD_BAD_LENGTH, length, expected, 0);
}

/* The values travel in the low bytes of their words. */
HALYARD_DEVICE uint64_t atomic_on(const char *call, halyard_atomic_t op, bool fetches,
                                  uint64_t address, halyard_element_t element, uint64_t value,
                                  uint64_t compare, int pe)
{
    uint64_t old = 0;

    if (op == HALYARD_ATOMIC_ADD && (element & HALYARD_FLOATING))
        op = HALYARD_ATOMIC_ADD_FLOATING;
    if (halyard_element_size(element) == sizeof(uint32_t))
        atomic<thread>(call, SHMEM_CTX_DEFAULT, op, (void *)address, sizeof(uint32_t), &value,
                       &compare, fetches ? &old : nullptr, pe);
    else
        atomic<thread>(call, SHMEM_CTX_DEFAULT, op, (void *)address, sizeof(uint64_t), &value,
                       &compare, fetches ? &old : nullptr, pe);
    return old;
}

} // namespace halyard

#ifdef __clang__
#define HALYARD_INLINED_BY_LINKER __attribute__((always_inline))
#else
#define HALYARD_INLINED_BY_LINKER __inline_hint__
#endif

/* clang-format off */

/* `call` is the name in messages. */
#define HALYARD_EXPORT(name, parameters, ...)                                                      \
    extern "C" __device__ HALYARD_INLINED_BY_LINKER uint64_t halyard_##name parameters             \
    {                                                                                              \
        using namespace halyard;                                                                   \
        __attribute__((unused)) const char *call = #name;                                          \
        __VA_ARGS__;                                                                               \
        return 0;                                                                                  \
    }

#define HALYARD_BY_GROUP(core, ...)                                                                \
    if (group == THREAD_GROUP)                                                                     \
        core<thread>(call, __VA_ARGS__);                                                           \
    else if (group == WARP_GROUP)                                                                  \
        core<warp>(call, __VA_ARGS__);                                                             \
    else                                                                                           \
        core<block>(call, __VA_ARGS__)

HALYARD_EXPORT(my_pe, (uint64_t team), return find_team(call, (shmem_team_t)team).me)
HALYARD_EXPORT(n_pes, (uint64_t team), return find_team(call, (shmem_team_t)team).size)
HALYARD_EXPORT(translate_pe, (uint64_t team, uint64_t pe),
               return job_pe(find_team(call, (shmem_team_t)team), (int)pe))
HALYARD_EXPORT(ptr, (uint64_t target, uint64_t pe),
               return (uint64_t)pointer_to((void *)target, (int)pe))

#define HALYARD_TRANSFER_PARAMETERS                                                                \
    uint64_t group, uint64_t target, uint64_t room, uint64_t source, uint64_t count,               \
    uint64_t size, uint64_t pe
#define HALYARD_TRANSFER(core, ...)                                                                \
    check_length(call, room, count);                                                               \
    HALYARD_BY_GROUP(core, SHMEM_CTX_DEFAULT, (void *)target, (void *)source,                      \
                     halyard_bytes(count, size), __VA_ARGS__)
#define HALYARD_EXPORT_TRANSFER(name)                                                              \
    HALYARD_EXPORT(name, (HALYARD_TRANSFER_PARAMETERS), HALYARD_TRANSFER(name, (int)pe))
#define HALYARD_EXPORT_PUT_SIGNAL(name)                                                            \
    HALYARD_EXPORT(name, (HALYARD_TRANSFER_PARAMETERS, uint64_t signal, uint64_t signals,          \
                          uint64_t value, uint64_t sig_op),                                        \
                   check_length(call, signals, 1);                                                 \
                   HALYARD_TRANSFER(name, (uint64_t *)signal, value, (int)sig_op, (int)pe))

HALYARD_EXPORT_TRANSFER(put)
HALYARD_EXPORT_TRANSFER(put_nbi)
HALYARD_EXPORT_TRANSFER(get)
HALYARD_EXPORT_TRANSFER(get_nbi)
HALYARD_EXPORT_PUT_SIGNAL(put_signal)
HALYARD_EXPORT_PUT_SIGNAL(put_signal_nbi)

/* `compare` is the condition of a swap, or the comparison of a wait. */
#define HALYARD_EXPORT_ON_WORD(name, ...)                                                          \
    HALYARD_EXPORT(name, (uint64_t group, uint64_t word, uint64_t count, uint64_t element,         \
                          uint64_t value, uint64_t compare, uint64_t pe),                          \
                   if (!acts_for(group)) return 0; check_length(call, count, 1); __VA_ARGS__)
#define HALYARD_EXPORT_SIGNAL(name, sig_op)                                                        \
    HALYARD_EXPORT_ON_WORD(name, put_signal<thread>(call, SHMEM_CTX_DEFAULT, nullptr, nullptr, 0,  \
                                                    (uint64_t *)word, value, sig_op, (int)pe))
#define HALYARD_EXPORT_WAIT(name, core, cmp)                                                       \
    HALYARD_EXPORT_ON_WORD(name, return core<thread>(call, (void *)word, (int)(cmp), value, element))
#define HALYARD_EXPORT_ATOMIC(name, op, fetches)                                                   \
    HALYARD_EXPORT_ON_WORD(name, return atomic_on(call, HALYARD_ATOMIC_##op, fetches, word,        \
                                                  element, value, compare, (int)pe))
#define HALYARD_EXPORT_UPDATES(name, fetching_name, op)                                            \
    HALYARD_EXPORT_ATOMIC(name, op, false) HALYARD_EXPORT_ATOMIC(fetching_name, op, true)

HALYARD_EXPORT_SIGNAL(signal_set, SHMEM_SIGNAL_SET)
HALYARD_EXPORT_SIGNAL(signal_add, SHMEM_SIGNAL_ADD)
HALYARD_EXPORT_WAIT(signal_fetch, wait_until, SHMEM_CMP_GE)
HALYARD_EXPORT_WAIT(signal_wait_until, wait_until, compare)
HALYARD_EXPORT_WAIT(wait_until, wait_until, compare)
HALYARD_EXPORT_WAIT(test, test, compare)
HALYARD_EXPORT_ATOMIC(atomic_fetch, FETCH, true)
HALYARD_EXPORT_ATOMIC(atomic_compare_swap, COMPARE_SWAP, true)
HALYARD_EXPORT_UPDATES(atomic_set, atomic_swap, SET)
HALYARD_EXPORT_UPDATES(atomic_add, atomic_fetch_add, ADD)
HALYARD_EXPORT_UPDATES(atomic_and, atomic_fetch_and, AND)
HALYARD_EXPORT_UPDATES(atomic_or, atomic_fetch_or, OR)
HALYARD_EXPORT_UPDATES(atomic_xor, atomic_fetch_xor, XOR)

HALYARD_EXPORT(fence, (uint64_t group), if (acts_for(group)) fence())
HALYARD_EXPORT(quiet, (uint64_t group), if (acts_for(group)) quiet())
HALYARD_EXPORT(barrier_all, (uint64_t group), HALYARD_BY_GROUP(barrier, SHMEM_TEAM_WORLD))
HALYARD_EXPORT(barrier, (uint64_t group, uint64_t team),
               HALYARD_BY_GROUP(barrier, (shmem_team_t)team))

/* clang-format on */

#endif
