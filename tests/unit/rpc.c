/* Processes reach each other's private memory through RPC queues, several senders at a time. */
#include "../support/processes.h"

#include "shm/rpc.h"

enum { PES = 3, ROUNDS = 200, LARGEST = 150001 };

/* Each PE uses its own element of `signals` and `buffers` in the others' copies. */
static struct {
    uint64_t count, signals[PES];
    char buffers[PES][LARGEST];
} private_data;

static char *rpc_slots;

static hy_sym_offset_t location_of(const void *address)
{
    hy_sym_offset_t location;

    CHECK(hy_region_find(address, &location));
    return location;
}

static void submit(hy_request_t request)
{
    CHECK(hy_rpc_transport.submit("test", &request));
}

static void open_regions(void)
{
    hy_region_t *heap = &hy_regions[SHMEMX_SPACE_HOST], *data = &hy_regions[HY_REGION_STATIC];

    hy_region_lay_out(heap, rpc_slots, hy_rpc_bytes(), true);
    heap->base = hy_region_at(heap, 0, hy_node.rank);
    data->base = (char *)&private_data;
    hy_region_set_size(data, sizeof private_data);
}

/* The largest transfers use the bounce buffer several times, and must still signal only once. */
static void put_and_get(int pe, size_t bytes, uint64_t *seed)
{
    static char sent[LARGEST], back[LARGEST];
    hy_request_t request = {
        .pe = pe, .location = location_of(private_data.buffers[hy_node.rank]), .bytes = bytes};

    for (size_t i = 0; i < bytes; i++)
        sent[i] = (char)next_random(seed);
    request.operation = HY_PUT;
    request.local = sent;
    request.has_signal = true;
    request.signal = location_of(&private_data.signals[hy_node.rank]);
    request.atomic = HALYARD_ATOMIC_ADD;
    request.operand = 1;
    submit(request);

    request.operation = HY_GET;
    request.local = back;
    request.has_signal = false;
    submit(request);
    CHECK(memcmp(sent, back, bytes) == 0);
}

static uint64_t fetch_increment(int pe)
{
    uint64_t old = UINT64_MAX;

    submit((hy_request_t){.operation = HY_ATOMIC,
                          .pe = pe,
                          .location = location_of(&private_data.count),
                          .bytes = sizeof old,
                          .local = &old,
                          .atomic = HALYARD_ATOMIC_ADD,
                          .operand = 1});
    return old;
}

static void run_pe(int rank)
{
    uint64_t seed = (uint64_t)rank, least[PES] = {0};

    hy_node = (hy_node_t){.stride = 1, .size = PES, .rank = rank};
    open_regions();
    hy_rpc_open((hy_sym_offset_t){SHMEMX_SPACE_HOST, 0});
    hy_rpc_start("test");
    for (int round = 0; round < ROUNDS; round++) {
        for (int pe = 0; pe < PES; pe++) {
            const uint64_t old = fetch_increment(pe);

            CHECK(old >= least[pe] && old < (uint64_t)PES * ROUNDS);
            least[pe] = old + 1;
            put_and_get(pe, round % 20 == 0 ? LARGEST : 1 + next_random(&seed) % 300, &seed);
        }
    }
    process_barrier();
    hy_rpc_stop("test");
    CHECK(private_data.count == (uint64_t)PES * ROUNDS);
    for (int pe = 0; pe < PES; pe++)
        CHECK(private_data.signals[pe] == ROUNDS);
}

int main(void)
{
    rpc_slots = shared_memory(PES * hy_rpc_bytes());
    run_processes(PES, run_pe);
    return 0;
}
