/*
 * A forest's broadcast round a ring of PEs, beside a put with a signal and the wait for it. That is
 * the floor: it has no indices to follow and no credit, and the receiver never reads the data.
 */
#include "timing.h"

#include <shmemx.h>
#include <vector>

constexpr size_t MOST_LEAVES = 1 << 20;

struct Ring {
    shmemx_space_t space;
    size_t count;
    long *roots, *leaves;
    uint64_t *signal, sent;

    int calls() const
    {
        return count < MOST_LEAVES ? 100 : 10;
    }
};

static cudaStream_t stream;
static int me, npes;

static void check(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

/* The scattered leaves take their roots in a random order. */
static size_t root_of(const Ring &ring, size_t leaf, bool is_scattered)
{
    return is_scattered ? leaf * 2654435761U % ring.count : leaf;
}

/* Microseconds for each of the calls that `enqueue` makes. */
template <class Enqueue>
static double measure(const Ring &ring, bool is_scattered, Enqueue enqueue)
{
    static long round;
    std::vector<long> values(ring.count);
    const size_t bytes = ring.count * sizeof(long);
    double times[ROUNDS];

    for (double &time : times) {
        round += MOST_LEAVES;
        for (size_t i = 0; i < ring.count; i++)
            values[i] = (round + (long)i) * npes + me;
        require(shmemx_memcpy(ring.roots, values.data(), bytes) == 0, "a copy");
        shmem_barrier_all();

        const double start = nanoseconds();
        enqueue();
        check(cudaStreamSynchronize(stream));
        time = (nanoseconds() - start) / ring.calls() / 1000;
        shmem_barrier_all();
        require(shmemx_memcpy(values.data(), ring.leaves, bytes) == 0, "a copy");
        for (size_t i = 0; i < ring.count; i++)
            require(values[i] ==
                        (round + (long)root_of(ring, i, is_scattered)) * npes + (me + 1) % npes,
                    "the data");
    }
    return median(times);
}

static void put_and_wait(Ring &ring)
{
    const int to = (me + npes - 1) % npes;

    for (int call = 0; call < ring.calls(); call++) {
        ring.sent++;
        if (ring.space == SHMEMX_SPACE_HOST) {
            shmem_long_put_signal(ring.leaves, ring.roots, ring.count, ring.signal, ring.sent,
                                  SHMEM_SIGNAL_SET, to);
            shmem_signal_wait_until(ring.signal, SHMEM_CMP_GE, ring.sent);
        } else {
            shmemx_long_put_signal_on_stream(ring.leaves, ring.roots, ring.count, ring.signal,
                                             ring.sent, SHMEM_SIGNAL_SET, to, stream);
            shmemx_signal_wait_until_on_stream(ring.signal, SHMEM_CMP_GE, ring.sent, stream);
        }
    }
}

static void broadcast(const Ring &ring, shmemx_sf_t sf)
{
    for (int call = 0; call < ring.calls(); call++)
        require(ring.space == SHMEMX_SPACE_HOST
                    ? !shmemx_sf_bcast_begin(sf, SHMEMX_TYPE_INT64, 1, ring.roots, ring.leaves,
                                             SHMEMX_OP_REPLACE) &&
                          !shmemx_sf_end(sf)
                    : !shmemx_sf_bcast_begin_on_stream(sf, SHMEMX_TYPE_INT64, 1, ring.roots,
                                                       ring.leaves, SHMEMX_OP_REPLACE, stream) &&
                          !shmemx_sf_end_on_stream(sf, stream),
                "an exchange");
}

static double measure_forest(const Ring &ring, bool is_scattered)
{
    std::vector<shmemx_sf_root_t> roots(ring.count);
    shmemx_sf_t sf;

    for (size_t leaf = 0; leaf < ring.count; leaf++)
        roots[leaf] = {(me + 1) % npes, root_of(ring, leaf, is_scattered)};
    require(shmemx_sf_create(SHMEM_TEAM_WORLD, ring.count, ring.count, nullptr, roots.data(),
                             sizeof(long), ring.space, &sf) == 0,
            "a forest");

    const double time = measure(ring, is_scattered, [&] { broadcast(ring, sf); });
    shmemx_sf_destroy(sf);
    return time;
}

int main()
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (me == 0)
        printf("%-13s %8s %10s %10s %10s\n", "microseconds", "leaves", "floor", "contiguous",
               "scattered");
    for (const shmemx_space_t space : {SHMEMX_SPACE_HOST, SHMEMX_SPACE_DEVICE}) {
        long *memory = (long *)shmemx_space_calloc(space, 2 * MOST_LEAVES + 1, sizeof(long));
        Ring ring = {space, 0, memory, memory + MOST_LEAVES, (uint64_t *)memory + 2 * MOST_LEAVES,
                     0};

        require(memory != nullptr, "symmetric memory");
        for (ring.count = 1; ring.count <= MOST_LEAVES; ring.count *= 32) {
            const double floor = measure(ring, false, [&] { put_and_wait(ring); });
            const double contiguous = measure_forest(ring, false),
                         scattered = measure_forest(ring, true);

            if (me == 0)
                printf("%-13s %8zu %10.2f %10.2f %10.2f\n",
                       space == SHMEMX_SPACE_HOST ? "CPU" : "stream", ring.count, floor, contiguous,
                       scattered);
        }
    }
    shmem_finalize();
    return 0;
}
