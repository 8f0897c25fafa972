/* Puts, gets and the updates of signals. */
#include "array.h"
#include "functions.h"
#include "handle.h"
#include "scalar.h"
#include "strides.h"

/* A copy of this size takes about as long as releasing the GIL, if no other thread wants it. */
enum { SMALL_BYTES = 4096 };

typedef struct {
    int flags;
    const hy_py_array_t *target, *source, *symmetric, *local;
    hy_py_peer_t peer;
    size_t bytes;
} transfer_t;

typedef struct {
    uint64_t *address;
    hy_py_scalar_t value;
    int op;
    bool is_on_gpu;
} signal_t;

/* `args` has the flags, target, source, pe and ctx. */
static bool parse_operands(hy_py_call_t *call, PyObject *const *args, transfer_t *transfer)
{
    if (!hy_py_int(call, "flags", args[0], 0, HY_PY_GET | HY_PY_NBI | HY_PY_IDLE, &transfer->flags))
        return false;

    const bool is_get = transfer->flags & HY_PY_GET;
    const int local = transfer->flags & HY_PY_IDLE ? HY_PY_NO_WAIT : HY_PY_READ;
    transfer->target =
        hy_py_array(call, "target", args[1], HY_PY_WRITE | (is_get ? local : HY_PY_SYMMETRIC));
    if (!transfer->target)
        return false;
    transfer->source = hy_py_array(call, "source", args[2], is_get ? HY_PY_SYMMETRIC : local);
    transfer->symmetric = is_get ? transfer->source : transfer->target;
    transfer->local = is_get ? transfer->target : transfer->source;
    return transfer->source && hy_py_peer(call, args[3], args[4], &transfer->peer);
}

/* The same, and then size. */
static bool parse_transfer(hy_py_call_t *call, PyObject *const *args, transfer_t *transfer)
{
    size_t count;

    if (!parse_operands(call, args, transfer) ||
        !hy_py_block_count(call, transfer->target, 1, transfer->source, 1, args[5], &count))
        return false;
    transfer->bytes = count * transfer->target->size;
    return transfer->peer.pe != shmem_team_my_pe(transfer->peer.team) ||
           hy_py_check_overlap(call, transfer->target, transfer->source, count);
}

/* `args` has signal, value and sigop. */
static bool parse_signal(hy_py_call_t *call, PyObject *const *args, signal_t *signal)
{
    const hy_py_array_t *word = hy_py_array(
        call, "signal", args[0], HY_PY_WRITE | HY_PY_SYMMETRIC | HY_PY_ALIGNED | HY_PY_SINGLE);

    if (!word || !hy_py_check_dtype(call, word, word->type == SHMEMX_TYPE_UINT64, "uint64"))
        return false;
    signal->address = (uint64_t *)word->address;
    signal->is_on_gpu = word->is_on_gpu;
    return hy_py_scalar(call, "value", args[1], SHMEMX_TYPE_UINT64, &signal->value) &&
           hy_py_constant(call, "sigop", args[2], SHMEM_SIGNAL_SET, SHMEM_SIGNAL_ADD,
                          "SIGNAL_SET or SIGNAL_ADD", &signal->op);
}

/* On a stream _nbi is ignored, so that the arrays can be dropped once it has passed the call. */
static void issue(const hy_py_call_t *call, const transfer_t *transfer, const signal_t *signal)
{
    const bool is_nbi = transfer->flags & HY_PY_NBI && !call->has_stream;
    const size_t bytes = transfer->bytes;
    const int pe = transfer->peer.pe;
    shmem_ctx_t ctx = transfer->peer.ctx;
    char *target = transfer->target->address, *source = transfer->source->address;

    if (signal && is_nbi)
        shmem_ctx_putmem_signal_nbi(ctx, target, source, bytes, signal->address,
                                    signal->value.uint64, signal->op, pe);
    else if (signal)
        HY_PY_ISSUE_ON(call, ctx, putmem_signal, target, source, bytes, signal->address,
                       signal->value.uint64, signal->op, pe);
    else if (is_nbi)
        (transfer->flags & HY_PY_GET ? shmem_ctx_getmem_nbi
                                     : shmem_ctx_putmem_nbi)(ctx, target, source, bytes, pe);
    else if (transfer->flags & HY_PY_GET)
        HY_PY_ISSUE_ON(call, ctx, getmem, target, source, bytes, pe);
    else
        HY_PY_ISSUE_ON(call, ctx, putmem, target, source, bytes, pe);
}

static PyObject *run(hy_py_call_t *call, const transfer_t *transfer, const signal_t *signal)
{
    const hy_py_peer_t *peer = &transfer->peer;
    const bool uses_gpu =
        call->has_stream || transfer->local->is_on_gpu || (signal && signal->is_on_gpu);

    if (transfer->bytes <= SMALL_BYTES && !uses_gpu &&
        shmem_team_ptr(peer->team, transfer->symmetric->address, peer->pe))
        issue(call, transfer, signal);
    else
        HY_PY_WITHOUT_GIL(call, issue(call, transfer, signal));
    if (transfer->flags & HY_PY_NBI && !call->has_stream)
        hy_py_hold(call, peer, hy_py_array_owner(transfer->local), transfer->bytes);
    return hy_py_none();
}

static PyObject *copy(hy_py_call_t *call, PyObject *const *args)
{
    transfer_t transfer;

    return parse_transfer(call, args, &transfer) ? run(call, &transfer, NULL) : NULL;
}

static PyObject *put_signal(hy_py_call_t *call, PyObject *const *args)
{
    transfer_t transfer;
    signal_t signal;

    if (!parse_transfer(call, args, &transfer) || !parse_signal(call, args + 6, &signal))
        return NULL;
    return run(call, &transfer, &signal);
}

static PyObject *copy_strided(hy_py_call_t *call, PyObject *const *args)
{
    transfer_t transfer;
    hy_py_strides_t strides;

    if (!parse_operands(call, args, &transfer) ||
        !hy_py_size(call, "bsize", args[5], 1, &strides.bsize) ||
        !hy_py_strides(call, transfer.target, transfer.source, args + 6, 1, &strides))
        return NULL;

    const size_t size = transfer.target->size;
#define ISSUE(name)                                                                             \
    HY_PY_ISSUE_ON(call, transfer.peer.ctx, name, transfer.target->address,                     \
                   transfer.source->address, (ptrdiff_t)(strides.target * size),                \
                   (ptrdiff_t)(strides.source * size), (strides.bsize * size), strides.nblocks, \
                   transfer.peer.pe)
    if (size > 0)
        HY_PY_WITHOUT_GIL(call, transfer.flags & HY_PY_GET ? ISSUE(ibget8) : ISSUE(ibput8));
    return hy_py_none();
}

static PyObject *update_signal(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_peer_t peer;
    signal_t signal;

    if (!parse_signal(call, args, &signal) || !hy_py_peer(call, args[3], args[4], &peer))
        return NULL;
#define UPDATE(name) \
    HY_PY_ISSUE_ON(call, peer.ctx, name, signal.address, signal.value.uint64, peer.pe)
    HY_PY_WITHOUT_GIL(call,
                      signal.op == SHMEM_SIGNAL_SET ? UPDATE(signal_set) : UPDATE(signal_add));
    return hy_py_none();
}

const hy_py_function_t hy_py_rma_functions[] = {
    {"copy", copy, 6, HY_PY_TAKES_STREAM},
    {"put_signal", put_signal, 9, HY_PY_TAKES_STREAM},
    {"copy_strided", copy_strided, 9, HY_PY_TAKES_STREAM},
    {"update_signal", update_signal, 5, HY_PY_TAKES_STREAM},
    {0},
};
