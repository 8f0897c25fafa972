/*
 * Small collectives. Each member writes its shares into the others' inboxes, with the number of the
 * turn beside every 4 bytes. A word that has the number has its data too, so there is no fence and
 * no barrier.
 *
 * Turns alternate between two inboxes. In each, every member hears from all the others, so nobody
 * can write to an inbox again before its owner has begun the next turn.
 */
#ifndef HALYARD_DEVICE_LL_CUH
#define HALYARD_DEVICE_LL_CUH

#include <halyard/device/barrier.cuh>
#include <halyard/device/collective.h>
#include <halyard/device/vector.cuh>

namespace halyard
{

/* Stands where a reduction has its arithmetic, in a collective that only moves data. */
struct moving {
};

/* After it the inboxes are cleared, lest an old flag pass for a new one. */
enum { LAST_TURN = 1 << 16 };

struct turn {
    const wait_group &us;
    const halyard_collective_t &task;
    unsigned number, bytes, shift;

    HALYARD_METHOD turn(const wait_group &wait_group, const halyard_collective_t &collective)
        : us(wait_group), task(collective), number(wait_group.channel()->turn + 1),
          bytes((unsigned)halyard_share_bytes(&collective)), shift(halyard_ll_shift(bytes))
    {
    }

    /* An item is one pack of one member's share, and its place in an inbox. */
    HALYARD_METHOD unsigned items() const
    {
        return (unsigned)us.team.size << shift;
    }

    HALYARD_METHOD unsigned offset_of(unsigned item) const
    {
        return (item & ((1U << shift) - 1)) * HALYARD_VECTOR_BYTES;
    }

    /* The bytes of data in a pack. The first pack is sent even if it has none. */
    HALYARD_METHOD unsigned payload(int sender, unsigned offset) const
    {
        const bool gives = task.pattern != HALYARD_BROADCAST || sender == task.root;

        return gives && offset < bytes ? pack_bytes(bytes - offset) : 0;
    }

    HALYARD_METHOD uint64_t place(int sender, unsigned offset) const
    {
        return (uint64_t)&us.channel()
            ->ll_buffers[number % 2][((unsigned)sender << shift) + offset / HALYARD_VECTOR_BYTES];
    }

    HALYARD_METHOD uint64_t flagged(uint32_t data) const
    {
        return (uint64_t)number << 32 | data;
    }

    HALYARD_METHOD uint32_t differs(uint64_t word) const
    {
        return (uint32_t)(word >> 32) ^ number;
    }

    HALYARD_METHOD void send(int member, unsigned offset, pack data) const
    {
        asm volatile("st.relaxed.sys.global.v2.b64 [%0], {%1, %2};"
                     "st.relaxed.sys.global.v2.b64 [%0 + 16], {%3, %4};" ::"l"(
                         in_block_of(us.team, member, place(us.team.me, offset))),
                     "l"(flagged(data.x)), "l"(flagged(data.y)), "l"(flagged(data.z)),
                     "l"(flagged(data.w))
                     : "memory");
    }

    HALYARD_METHOD pack receive(int sender, unsigned offset) const
    {
        const uint64_t address = place(sender, offset);
        uint64_t x, y, z, w;

#pragma unroll 1
        for (patience wait;;) {
            asm volatile("ld.relaxed.sys.global.v2.b64 {%0, %1}, [%4];"
                         "ld.relaxed.sys.global.v2.b64 {%2, %3}, [%4 + 16];"
                         : "=l"(x), "=l"(y), "=l"(z), "=l"(w)
                         : "l"(address)
                         : "memory");
            wait.looked(us.call, address, SHMEM_CMP_EQ, number, x >> 32);
            if ((differs(x) | differs(y) | differs(z) | differs(w)) == 0)
                return {(uint32_t)x, (uint32_t)y, (uint32_t)z, (uint32_t)w};
        }
    }

    /* What this PE has for `member`. */
    HALYARD_METHOD pack own_pack(int member, unsigned offset) const
    {
        const unsigned size = payload(us.team.me, offset);

        return size > 0
                   ? load_pack(task.source + halyard_source_offset(&task, member) + offset, size)
                   : pack{0, 0, 0, 0};
    }
};

/* In a reduction a member reads its own terms where they are. */
template <class Group>
HALYARD_DEVICE void send_shares(const turn &now)
{
    const int me = now.us.team.me;

#pragma unroll 1
    for (unsigned item = Group::rank(); item < now.items(); item += Group::size()) {
        const int member = (int)(item >> now.shift);
        const unsigned offset = now.offset_of(item);

        if ((member != me || now.task.pattern != HALYARD_REDUCE) &&
            (offset == 0 || now.payload(me, offset) > 0))
            now.send(member, offset, now.own_pack(member, offset));
    }
}

template <class Group>
HALYARD_DEVICE void receive_shares(const turn &now, moving)
{
#pragma unroll 1
    for (unsigned item = Group::rank(); item < now.items(); item += Group::size()) {
        const int sender = (int)(item >> now.shift);
        const unsigned offset = now.offset_of(item), size = now.payload(sender, offset);

        if (offset > 0 && size == 0)
            continue;

        const pack data = now.receive(sender, offset);
        if (size > 0)
            store_pack(now.task.dest + halyard_dest_offset(&now.task, sender) + offset, data, size);
    }
}

template <class Group, class Combine>
HALYARD_DEVICE void receive_shares(const turn &now, Combine combine)
{
    const int me = now.us.team.me, members = now.us.team.size;
    const int terms =
        combine.reduction <= HALYARD_SUM ? members : me + (combine.reduction == HALYARD_SUM_INSCAN);

#pragma unroll 1
    for (unsigned offset = Group::rank() * HALYARD_VECTOR_BYTES; offset < now.bytes || offset == 0;
         offset += Group::size() * HALYARD_VECTOR_BYTES) {
        const pack own = now.own_pack(me, offset);
        partials so_far = {};

#pragma unroll 1
        for (int sender = 0; sender < members; sender++) {
            const pack term = sender == me ? own : now.receive(sender, offset);

            if (sender < terms)
                so_far =
                    sender == 0 ? start_partials(combine, term) : add_terms(combine, so_far, term);
        }
        if (now.bytes > 0)
            store_pack(now.task.dest + offset, results_of(combine, so_far),
                       now.payload(me, offset));
    }
}

/* Nobody writes to the inboxes until all members have done this, and met. */
template <class Group>
HALYARD_DEVICE void restart_turns(const wait_group &us)
{
    pack *ll_buffers = reinterpret_cast<pack *>(us.channel()->ll_buffers);

#pragma unroll 1
    for (unsigned i = Group::rank(); i < sizeof us.channel()->ll_buffers / sizeof(pack);
         i += Group::size())
        ll_buffers[i] = {0, 0, 0, 0};
    if (Group::rank() == 0)
        us.channel()->turn = 0;
    barrier_of<Group>(us);
}

/* For a collective that fits. The group has just synchronized, and does so again at the end. */
template <class Group, class Combine>
HALYARD_DEVICE void use_inboxes(const wait_group &us, const halyard_collective_t &task,
                                Combine combine)
{
    const turn now(us, task);

    send_shares<Group>(now);
    Group::sync();
    if (Group::rank() == 0)
        us.channel()->turn = now.number;
    receive_shares<Group>(now, combine);
    Group::sync();
    if (HALYARD_UNLIKELY(now.number == LAST_TURN))
        restart_turns<Group>(us);
}

} // namespace halyard

#endif
