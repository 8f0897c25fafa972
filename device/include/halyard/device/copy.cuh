/* A group's copies, at any size, alignment and stride. They do not synchronize the group. */
#ifndef HALYARD_DEVICE_COPY_CUH
#define HALYARD_DEVICE_COPY_CUH

#include <halyard/device/group.cuh>
#include <halyard/device/memory.cuh>

namespace halyard
{

enum { WIDEST_UNIT = sizeof(uint4), LOADS_IN_FLIGHT = 4, MIN_WIDE_RUN_BYTES = 8 * WIDEST_UNIT };
enum { MOST_RUN_BYTES = 1 << 30 };

/* `bytes` is at most MOST_RUN_BYTES, so that offsets fit in one register. */
template <class Group, class Unit>
HALYARD_DEVICE void copy_units(char *dest, const char *source, unsigned bytes)
{
    const unsigned step = Group::size() * (unsigned)sizeof(Unit);

#pragma unroll 1
    for (unsigned i = Group::rank() * (unsigned)sizeof(Unit); i < bytes;
         i += LOADS_IN_FLIGHT * step) {
        /* Left undefined, each would count as live from the kernel's start, for every Unit. */
        Unit units[LOADS_IN_FLIGHT] = {};

#pragma unroll
        for (unsigned k = 0; k < LOADS_IN_FLIGHT; k++)
            if (i + k * step < bytes)
                units[k] = *reinterpret_cast<const Unit *>(source + (i + k * step));

        /* Else the compiler would keep every offset, and compute all addresses ahead. */
        asm volatile("" : "+r"(i));
#pragma unroll
        for (unsigned k = 0; k < LOADS_IN_FLIGHT; k++)
            if (i + k * step < bytes)
                *reinterpret_cast<Unit *>(dest + (i + k * step)) = units[k];
    }
}

/* The widest unit that divides every address and size ORed into `bits`. */
HALYARD_DEVICE unsigned unit_dividing(uint64_t bits)
{
    const unsigned low = (unsigned)bits | WIDEST_UNIT;

    return low & (0 - low);
}

/* Calls `action` with a value of the unsigned type that has `unit` bytes. */
template <class Action>
HALYARD_DEVICE void with_unit(unsigned unit, Action action)
{
    if (unit == sizeof(uint4))
        action(uint4());
    else if (unit == sizeof(uint64_t))
        action(uint64_t()); /* NOLINT(bugprone-branch-clone): the types differ. */
    else if (unit == sizeof(uint32_t))
        action(uint32_t());
    else if (unit == sizeof(uint16_t))
        action(uint16_t());
    else
        action(uint8_t());
}

template <class Group>
struct run_copier {
    char *to;
    const char *from;
    unsigned bytes;

    template <class Unit>
    HALYARD_METHOD void operator()(Unit) const
    {
        copy_units<Group, Unit>(to, from, bytes);
    }
};

struct unit_copier {
    char *to;
    const char *from;

    template <class Unit>
    HALYARD_METHOD void operator()(Unit) const
    {
        *reinterpret_cast<Unit *>(to) = *reinterpret_cast<const Unit *>(from);
    }
};

/* Copies in runs: a head that aligns both sides as far as it can, a wide body, and a tail. */
template <class Group>
HALYARD_DEVICE void copy_runs(char *to, const char *from, size_t bytes)
{
#pragma unroll 1
    while (bytes > 0) {
        const unsigned mask = unit_dividing((uint64_t)to ^ (uint64_t)from) - 1;
        const unsigned head = (0 - (unsigned)(uint64_t)to) & mask;
        const unsigned most = (unsigned)min(bytes, (size_t)MOST_RUN_BYTES);
        const unsigned run = most < MIN_WIDE_RUN_BYTES ? most : head != 0 ? head : most & ~mask;

        with_unit(unit_dividing((uint64_t)to | (uint64_t)from | run),
                  run_copier<Group>{to, from, run});
        to += run;
        from += run;
        bytes -= run;
    }
}

/*
 * A copy in which no thread has more than two words to move. Latency counts most there, so the
 * caller finds the destination while the loads are in flight.
 */
template <class Group>
struct short_copy {
    unsigned count;
    uint64_t first, second;

    /* The destination is aligned like `aligned_like`. */
    HALYARD_DEVICE bool suits(const void *aligned_like, const void *source, size_t bytes)
    {
        return (((uint64_t)aligned_like | (uint64_t)source | bytes) % sizeof(uint64_t) == 0) &
               (bytes <= Group::size() * 2 * sizeof(uint64_t));
    }

    HALYARD_METHOD short_copy(const void *source, size_t bytes)
        : count((unsigned)bytes / sizeof(uint64_t))
    {
        const uint64_t *from = static_cast<const uint64_t *>(source);
        const unsigned rank = Group::rank();

        first = rank < count ? from[rank] : 0;
        second = rank + Group::size() < count ? from[rank + Group::size()] : 0;
    }

    HALYARD_METHOD void store(uint64_t dest) const
    {
        uint64_t *to = (uint64_t *)dest;
        const unsigned rank = Group::rank();

        if (rank < count)
            to[rank] = first;
        if (rank + Group::size() < count)
            to[rank + Group::size()] = second;
    }
};

/* Copies to the address that `find_dest` returns, unless that is 0. */
template <class Group, class FindDest>
HALYARD_DEVICE void copy_to(FindDest find_dest, const void *aligned_like, const void *source,
                            size_t bytes)
{
    /* The units alias the caller's types. */
    compiler_fence();
    if (__builtin_expect(short_copy<Group>::suits(aligned_like, source, bytes), 1)) {
        const short_copy<Group> words(source, bytes);

        if (const uint64_t to = (uint64_t)find_dest())
            words.store(to);
    } else if (char *to = (char *)find_dest()) {
        copy_runs<Group>(to, static_cast<const char *>(source), bytes);
    }
    compiler_fence();
}

template <class Group>
HALYARD_DEVICE void copy(void *dest, const void *source, size_t bytes)
{
    copy_to<Group>([dest] { return dest; }, dest, source, bytes);
}

/* The units of all the blocks are dealt to the threads round robin. */
template <class Group>
HALYARD_DEVICE void copy_short_blocks(char *dest, const char *source,
                                      const halyard_strides_t &strides)
{
    const unsigned bytes = (unsigned)strides.block;
    const unsigned unit = unit_dividing((uint64_t)dest | (uint64_t)source | bytes |
                                        strides.dest_step | strides.source_step);
    const unsigned start = Group::rank() * unit, step = Group::size() * unit;
    unsigned offset = start % bytes;

#pragma unroll 1
    for (size_t i = start / bytes; i < strides.count; i += step / bytes) {
        with_unit(unit, unit_copier{dest + i * strides.dest_step + offset,
                                    source + i * strides.source_step + offset});
        offset += step % bytes;
        if (offset >= bytes) {
            offset -= bytes;
            i++;
        }
    }
}

template <class Group>
HALYARD_DEVICE void copy_strided(void *dest, const void *source, halyard_strides_t strides)
{
    char *to = static_cast<char *>(dest);
    const char *from = static_cast<const char *>(source);

    if (strides.count == 0 || halyard_has_no_gaps(&strides))
        strides = halyard_contiguous(strides.count * strides.block);
    compiler_fence();
    if (strides.count > 1 && strides.block <= Group::size() * (size_t)WIDEST_UNIT) {
        copy_short_blocks<Group>(to, from, strides);
    } else {
        /* On the stack, the loop's state leaves the registers to the copy. */
        volatile struct {
            char *to;
            const char *from;
            size_t count, block, dest_step, source_step;
        } rest = {to, from, strides.count, strides.block, strides.dest_step, strides.source_step};

#pragma unroll 1
        for (; rest.count > 0; rest.count = rest.count - 1) {
            copy_runs<Group>(rest.to, rest.from, rest.block);
            rest.to = rest.to + rest.dest_step;
            rest.from = rest.from + rest.source_step;
        }
    }
    compiler_fence();
}

} // namespace halyard

#endif
