#include "graph/access.h"

#include "graph/transfer.h"
#include "rma/check.h"
#include "rma/wait_until.h"
#include "shm/atomic.h"

enum { DEST, SOURCE, BYTES, PE, SIG_ADDR, SIGNAL };
enum { ATOMIC_ADDR, ATOMIC_OPERAND, ATOMIC_PE };
enum { WAIT_ADDR, WAIT_VALUE };

static bool find_pe(const hy_graph_t *graph, uint64_t member, int *pe, hy_reason_t *why)
{
    if (HY_UNLIKELY(member >= (uint64_t)graph->team->size))
        return hy_try_pe((int64_t)member, graph->team->size, why);
    *pe = hy_team_job_pe(graph->team, (int)member);
    return true;
}

static bool find_word(const hy_graph_t *graph, const char *name, uint64_t address,
                      bool may_be_constant, hy_sym_offset_t *location, hy_reason_t *why)
{
    return hy_graph_try_range(graph, name, address, sizeof(uint64_t), may_be_constant, location,
                              why) &&
           hy_try_aligned(name, (const void *)address, sizeof(uint64_t), why);
}

/* Fills in the request for a put or a get from the vertex's arguments, and checks them. */
static bool fill_request(const hy_vertex_t *vertex, hy_request_t *request, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    const bool is_put = request->operation == HY_PUT;

    request->bytes = arguments[BYTES];
    request->local = (void *)arguments[is_put ? SOURCE : DEST];
    return find_pe(vertex->graph, arguments[PE], &request->pe, why) &&
           (request->bytes == 0 ||
            (hy_graph_try_range(vertex->graph, is_put ? "dest" : "source",
                                arguments[is_put ? DEST : SOURCE], request->bytes, !is_put,
                                &request->location, why) &&
             hy_try_local(is_put ? "source" : "dest", request->local, why)));
}

static int transfer(hy_vertex_t *vertex, hy_operation_t operation, hy_reason_t *why)
{
    if (vertex->transferred > 0 && hy_transfer_is_done(vertex, hy_vertex_arguments(vertex)[BYTES]))
        return 0;

    hy_request_t request = {.operation = operation};
    if (!fill_request(vertex, &request, why))
        return SHMEMX_ERROR_ARGUMENT;
    return request.bytes > 0 ? hy_transfer_start(vertex, &request) : 0;
}

int hy_step_put(hy_vertex_t *vertex, hy_reason_t *why)
{
    vertex->value = hy_vertex_arguments(vertex)[BYTES];
    return transfer(vertex, HY_PUT, why);
}

int hy_step_get(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    const int code = transfer(vertex, HY_GET, why);

    if (code == 0)
        vertex->value =
            hy_local_value(hy_vertex_call(vertex), (const void *)arguments[DEST], arguments[BYTES]);
    return code;
}

int hy_step_put_signal(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);

    vertex->value = arguments[BYTES];
    if (vertex->transferred > 0 && hy_transfer_is_done(vertex, arguments[BYTES]))
        return 0;

    hy_request_t request = {.operation = HY_PUT,
                            .has_signal = true,
                            .atomic = halyard_signal_atomic(vertex->option),
                            .operand = arguments[SIGNAL]};
    if (!fill_request(vertex, &request, why) ||
        !find_word(vertex->graph, "sig_addr", arguments[SIG_ADDR], false, &request.signal, why))
        return SHMEMX_ERROR_ARGUMENT;
    if (request.bytes == 0)
        request = hy_signal_request(&request);
    return hy_transfer_start(vertex, &request);
}

/* An operator that no transport has as an AMO becomes a fetch and then compare-and-swaps. */
static halyard_atomic_t first_atomic(int op)
{
    switch (op) {
    case SHMEMX_OP_REPLACE:
        return HALYARD_ATOMIC_SET;
    case SHMEMX_OP_SUM:
        return HALYARD_ATOMIC_ADD;
    case SHMEMX_OP_AND:
        return HALYARD_ATOMIC_AND;
    case SHMEMX_OP_OR:
        return HALYARD_ATOMIC_OR;
    case SHMEMX_OP_XOR:
        return HALYARD_ATOMIC_XOR;
    default:
        return HALYARD_ATOMIC_FETCH;
    }
}

/* Returns the value that a compare-and-swap must still write over `old`, or `old` if none. */
static uint64_t replacement(int op, uint64_t old, uint64_t operand)
{
    switch (op) {
    case SHMEMX_OP_PROD:
        return old * operand;
    case SHMEMX_OP_MIN:
        return hy_min(old, operand);
    case SHMEMX_OP_MAX:
        return hy_max(old, operand);
    default:
        return old;
    }
}

int hy_step_atomic(hy_vertex_t *vertex, hy_reason_t *why)
{
    enum { NEW, FETCHED, SWAPPED };
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    uint64_t operand = arguments[ATOMIC_OPERAND];

    if (vertex->step != NEW) {
        (void)hy_transfer_is_done(vertex, sizeof operand);
        operand = replacement(vertex->option, vertex->value, operand);
        if (operand == vertex->value ||
            (vertex->step == SWAPPED && vertex->value == vertex->expected))
            return 0;
        vertex->expected = vertex->value;
    }

    hy_request_t request = {.operation = HY_ATOMIC,
                            .bytes = sizeof operand,
                            .local = &vertex->value,
                            .operand = operand,
                            .compare = vertex->expected,
                            .atomic = vertex->step == NEW ? first_atomic(vertex->option)
                                                          : HALYARD_ATOMIC_COMPARE_SWAP};
    if (!find_pe(vertex->graph, arguments[ATOMIC_PE], &request.pe, why) ||
        !find_word(vertex->graph, "addr", arguments[ATOMIC_ADDR], vertex->option == SHMEMX_OP_FETCH,
                   &request.location, why))
        return SHMEMX_ERROR_ARGUMENT;
    vertex->step = vertex->step == NEW ? FETCHED : SWAPPED;
    return hy_transfer_start(vertex, &request);
}

static bool condition_holds(hy_vertex_t *vertex)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    const void *word = (const void *)arguments[WAIT_ADDR];

    if (hy_is_gpu_memory(word))
        hy_gpu_download(hy_vertex_call(vertex), &vertex->value, word, sizeof vertex->value);
    else
        vertex->value = hy_shm_load(word, sizeof vertex->value);
    return halyard_compare(vertex->value, vertex->option, arguments[WAIT_VALUE],
                           HALYARD_ELEMENT(uint64_t));
}

void hy_graph_describe_word_wait(const hy_vertex_t *vertex, hy_wait_record_t *record)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);

    hy_word_wait_describe(&(hy_word_wait_t){(const void *)arguments[WAIT_ADDR], vertex->option,
                                            arguments[WAIT_VALUE], vertex->value,
                                            HALYARD_ELEMENT(uint64_t), false},
                          "the word", record);
}

int hy_step_wait_until(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_sym_offset_t location;

    if (vertex->step++ > 0)
        return 0;
    if (!find_word(vertex->graph, "sig_addr", hy_vertex_arguments(vertex)[WAIT_ADDR], true,
                   &location, why))
        return SHMEMX_ERROR_ARGUMENT;
    if (condition_holds(vertex))
        return 0;
    STAILQ_INSERT_TAIL(&vertex->graph->word_waits, vertex, in_queue);
    vertex->graph->waiting++;
    return SHMEMX_PENDING;
}

void hy_graph_poll_word_waits(hy_graph_t *graph)
{
    hy_queue_t unchecked = STAILQ_HEAD_INITIALIZER(unchecked);

    STAILQ_CONCAT(&unchecked, &graph->word_waits);
    for (hy_vertex_t *vertex; (vertex = hy_queue_take(&unchecked));) {
        if (condition_holds(vertex)) {
            graph->waiting--;
            hy_vertex_make_ready(vertex);
        } else {
            STAILQ_INSERT_TAIL(&graph->word_waits, vertex, in_queue);
        }
    }
}
