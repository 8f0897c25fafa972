/*
 * A kernel's small collectives, by NCCL's LL protocol. Each member writes its chunks into the
 * others' LL buffers, with the epoch's number in a flag beside every 4 bytes. Flag and data share
 * one 64-bit store, so a receiver that sees the flag has the data, with no fence and no barrier.
 *
 * Epochs alternate between two buffers. In each epoch every member receives from all the others, so
 * nobody can write to a buffer again before its owner has begun the next epoch.
 */
#ifndef HALYARD_DEVICE_LL_CUH
#define HALYARD_DEVICE_LL_CUH

#include <halyard/device/barrier.cuh>
#include <halyard/device/collective.h>
#include <halyard/device/vector.cuh>

namespace halyard
{

/* Replaces the arithmetic of a reduction, in a collective that only moves data. */
struct no_combiner {
    static constexpr halyard_reduction_t reduction = {};
    static constexpr halyard_element_t element = 0;
};

/* After this epoch the LL buffers are cleared, so that an old flag cannot pass for a new one. */
enum { LAST_EPOCH = 1 << 16 };

/* Epochs count from 1, so a flag is never 0. */
HALYARD_DEVICE uint32_t ll_flag(unsigned epoch, uint32_t hash)
{
    return epoch << HALYARD_HASH_BITS | hash;
}

/* A packet's two halves of 16 bytes may lie apart. */
struct ll_packet {
    uint64_t x, y, z, w;

    HALYARD_DEVICE void store(uint64_t first, uint64_t second, vector_t data, uint32_t flag)
    {
        const uint64_t high = (uint64_t)flag << 32;

        asm volatile("st.relaxed.sys.global.v2.b64 [%0], {%2, %3};"
                     "st.relaxed.sys.global.v2.b64 [%1], {%4, %5};" ::"l"(first),
                     "l"(second), "l"(high | data.x), "l"(high | data.y), "l"(high | data.z),
                     "l"(high | data.w)
                     : "memory");
    }

    HALYARD_METHOD void load(uint64_t first, uint64_t second)
    {
        asm volatile("ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2];"
                     : "=l"(x), "=l"(y)
                     : "l"(first)
                     : "memory");
        asm volatile("ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2];"
                     : "=l"(z), "=l"(w)
                     : "l"(second)
                     : "memory");
    }

    HALYARD_METHOD bool has(uint32_t flag) const
    {
        const auto differs = [flag](uint64_t word) { return (uint32_t)(word >> 32) ^ flag; };

        return (differs(x) | differs(y) | differs(z) | differs(w)) == 0;
    }

    /* Returns false if it is time for a report. The loop has one branch. */
    HALYARD_METHOD bool poll(uint64_t first, uint64_t second, uint32_t flag)
    {
        unsigned polls_left = poll_counter::POLLS_BETWEEN_REPORTS;
        bool has_arrived;

#pragma unroll 1
        do {
            load(first, second);
            has_arrived = has(flag);
        } while (!has_arrived & (--polls_left > 0));
        return __builtin_expect(has_arrived, 1);
    }

    HALYARD_METHOD vector_t data() const
    {
        return {(uint32_t)x, (uint32_t)y, (uint32_t)z, (uint32_t)w};
    }
};

/* The report leaves the packet's registers free. */
template <class Peers>
HALYARD_DEVICE vector_t await_packet(const Peers &peers, int sender, uint64_t first,
                                     uint64_t second, uint32_t flag)
{
#pragma unroll 1
    for (;;) {
        ll_packet packet;

        if (packet.poll(first, second, flag))
            return packet.data();
        report_wait_for(peers, sender, first, flag, packet.x >> 32);
    }
}

template <class Peers>
HALYARD_DEVICE uint64_t ll_buffer(const Peers &peers, unsigned parity)
{
    /* The channels end the block's header. NVRTC has no offsetof. */
    return (uint64_t)(peers.channel() + HALYARD_CHANNELS) - sizeof(halyard_team_block_t) +
           halyard_ll_offset(&halyard_state, parity, peers.team.ll_packets);
}
static_assert(HALYARD_KERNEL_CHANNEL == 0, "kernels have the first channel and LL buffers");

struct ll_epoch {
    const located_group &peers;
    const halyard_collective_t &task;
    unsigned flag, bytes, shift;
    uint64_t buffer;

    HALYARD_METHOD ll_epoch(const located_group &group, const halyard_collective_t &collective,
                            uint32_t hash)
        : peers(group), task(collective), flag(ll_flag(group.channel()->epoch + 1, hash)),
          bytes((unsigned)halyard_chunk_bytes(&collective)), shift(halyard_ll_shift(bytes)),
          buffer(ll_buffer(group, number() % 2))
    {
    }

    HALYARD_METHOD unsigned number() const
    {
        return flag >> HALYARD_HASH_BITS;
    }

    /* Finding it from the buffer spares two registers during the waits. */
    HALYARD_METHOD halyard_channel_t *channel() const
    {
        uint64_t own = buffer;
        unsigned parity = flag;

        asm volatile("" : "+l"(own), "+r"(parity));
        own -= halyard_ll_offset(&halyard_state, (parity >> HALYARD_HASH_BITS) % 2,
                                 peers.team.ll_packets);
        return ((halyard_team_block_t *)own)->channels;
    }

    /* An item is one vector of one member's chunk. Its number is that of its LL packet. */
    HALYARD_METHOD unsigned items() const
    {
        return (unsigned)peers.team.size << shift;
    }

    HALYARD_METHOD unsigned offset_of(unsigned item) const
    {
        return (item & ((1U << shift) - 1)) * HALYARD_VECTOR_BYTES;
    }

    /* Returns the bytes of data in a packet. The first packet is sent even if it has none. */
    HALYARD_METHOD unsigned payload(int sender, unsigned offset) const
    {
        return halyard_sends(&task, sender) && offset < bytes ? vector_bytes(bytes - offset) : 0;
    }

    HALYARD_METHOD uint64_t packet_address(int sender, unsigned offset) const
    {
        return buffer + (((unsigned)sender << shift) + offset / HALYARD_VECTOR_BYTES) *
                            (unsigned)sizeof(halyard_ll_packet_t);
    }

    HALYARD_METHOD void send(int member, unsigned offset, vector_t data) const
    {
        const uint64_t address =
            in_block_of(peers.team, member, packet_address(peers.team.me, offset));

        ll_packet::store(address, address + sizeof data, data, flag);
    }

    HALYARD_METHOD vector_t receive(int sender, unsigned offset) const
    {
        const uint64_t address = packet_address(sender, offset);

        return await_packet(peers, sender, address, address + sizeof(vector_t), flag);
    }

    /* Loads a vector of the chunk that this PE sends to `member`. */
    HALYARD_METHOD vector_t own_vector(int member, unsigned offset) const
    {
        const unsigned size = payload(peers.team.me, offset);
        unsigned chunk = halyard_scatters(&task) ? (unsigned)member : 0;

        /* Else the address of this PE's own chunk would take two more registers in a loop. */
        if (halyard_scatters(&task))
            asm volatile("" : "+r"(chunk));
        return size > 0 ? load_vector(task.source + (chunk * bytes + offset), size)
                        : vector_t{0, 0, 0, 0};
    }
};

/*
 * In a reduction a member sends nothing to itself. The group's last threads send, so that in a
 * small collective its first warp can meanwhile get ready to receive.
 */
template <class Group>
HALYARD_DEVICE void send_chunks(const ll_epoch &epoch)
{
    const int me = epoch.peers.team.me;
    const bool skips_own = halyard_combines(&epoch.task);
    const unsigned items = (unsigned)(epoch.peers.team.size - skips_own) << epoch.shift;

#pragma unroll 1
    for (unsigned item = Group::size() - 1 - Group::rank(); item < items; item += Group::size()) {
        const int row = (int)(item >> epoch.shift), member = row + (skips_own & (row >= me));
        const unsigned offset = epoch.offset_of(item);

        if (offset == 0 || epoch.payload(me, offset) > 0)
            epoch.send(member, offset, epoch.own_vector(member, offset));
    }
}

/* All of the source has been sent once the group has synchronized. */
template <class Group>
HALYARD_DEVICE void end_sending(const ll_epoch &epoch)
{
    Group::sync();
    if (Group::rank() == 0)
        epoch.peers.channel()->epoch = epoch.number();
}

template <class Group>
HALYARD_DEVICE void receive_chunks(const ll_epoch &epoch, no_combiner)
{
    end_sending<Group>(epoch);
#pragma unroll 1
    for (unsigned item = Group::rank(); item < epoch.items(); item += Group::size()) {
        const int sender = (int)(item >> epoch.shift);
        const unsigned offset = epoch.offset_of(item), size = epoch.payload(sender, offset);

        if (offset > 0 && size == 0)
            continue;

        const vector_t data = epoch.receive(sender, offset);
        if (size > 0)
            store_vector(epoch.task.dest + halyard_dest_offset(&epoch.task, sender) + offset, data,
                         size);
    }
}

/* Combines and stores one vector. Returns -1, or else a member whose term is late. */
template <class Combine>
HALYARD_DEVICE int try_to_combine(const ll_epoch &epoch, Combine combine, unsigned offset,
                                  vector_t own)
{
    const int me = epoch.peers.team.me, members = epoch.peers.team.size;
    const int terms =
        combine.reduction <= HALYARD_SUM ? members : me + (combine.reduction == HALYARD_SUM_INSCAN);
    partials so_far = {};

#pragma unroll 1
    for (int sender = 0; sender < members; sender++) {
        const uint64_t address = epoch.packet_address(sender, offset);
        vector_t term = own;

        if (sender != me) {
            ll_packet packet;

            if (!packet.poll(address, address + sizeof term, epoch.flag))
                return sender;
            term = packet.data();
        }
        if (sender < terms)
            so_far = sender == 0 ? start_partials(combine, term) : add_terms(combine, so_far, term);
    }
    if (epoch.bytes > 0)
        store_vector(epoch.task.dest + offset, results_of(combine, so_far),
                     epoch.payload(me, offset));
    return -1;
}

/* A vector starts again after a report, so that its terms need no registers meanwhile. */
template <class Group, class Combine>
HALYARD_DEVICE void receive_chunks(const ll_epoch &epoch, Combine combine)
{
    const unsigned end = max(epoch.bytes, 1U);
    unsigned offset = Group::rank() * HALYARD_VECTOR_BYTES;
    vector_t own = epoch.own_vector(epoch.peers.team.me, offset);

    end_sending<Group>(epoch);
#pragma unroll 1
    while (offset < end) {
        const int late = try_to_combine(epoch, combine, offset, own);

        if (HALYARD_UNLIKELY(late >= 0))
            report_wait_for(epoch.peers, late, epoch.packet_address(late, offset), epoch.flag, 0);
        else if ((offset += Group::size() * HALYARD_VECTOR_BYTES) >= end)
            break;
        own = epoch.own_vector(epoch.peers.team.me, offset);
    }
}

/* The barrier keeps all members from writing to the LL buffers until all have cleared theirs. */
template <class Group>
HALYARD_COLD void reset_epochs(const char *call, uint32_t gpu_index)
{
    const wait_group peers = {call, team_at(gpu_index), HALYARD_KERNEL_CHANNEL};
    vector_t *ll_buffers = reinterpret_cast<vector_t *>(ll_buffer(peers, 0));
    const unsigned bytes = 2 * peers.team.ll_packets * (unsigned)sizeof(halyard_ll_packet_t);

    Group::sync();
#pragma unroll 1
    for (unsigned i = Group::rank(); i < bytes / sizeof(vector_t); i += Group::size())
        ll_buffers[i] = {0, 0, 0, 0};
    if (Group::rank() == 0)
        peers.channel()->epoch = 0;
    Group::sync();
    barrier_of<Group>(peers, 0);
    leave<Group>(peers);
}

/*
 * The collective must fit the LL buffers. The group has just synchronized and entered, and leaves
 * at the end. Its first thread calls `meanwhile` as the packets travel, before dest is written.
 */
template <class Group, class Combine, class Work>
HALYARD_DEVICE void run_ll(const located_group &peers, const halyard_collective_t &task,
                           uint32_t hash, Combine combine, Work meanwhile)
{
    const ll_epoch epoch(peers, task, hash);

    send_chunks<Group>(epoch);
    if (Group::rank() == 0)
        meanwhile();
    receive_chunks<Group>(epoch, combine);
    if (HALYARD_UNLIKELY(epoch.number() == LAST_EPOCH)) {
        reset_epochs<Group>(peers.call, peers.team.gpu_index);
        return;
    }

    /* In a reduction the first thread has heard from all members, so it can leave at once. */
    if (!halyard_combines(&task))
        Group::sync();
    leave<Group>(located_group(peers, epoch.channel()));
}

} // namespace halyard

#endif
