"""Halyard: OpenSHMEM on NumPy arrays, and on anything with the buffer protocol or DLPack.

Every PE calls `init`, makes symmetric arrays with `zeros`, `empty` or `full`, and reaches those of
other PEs with puts, gets and atomics. Arrays are C-contiguous. A bad argument raises TypeError or
ValueError before anything is done, so the job can go on.

`halyard.torch` and `halyard.cupy` make symmetric arrays on the GPU. A call with a `stream` is only
enqueued on that CUDA stream, which keeps its arrays alive until it has run.
"""
from ._atomics import (
    atomic_add, atomic_and, atomic_compare_swap, atomic_compare_swap_nbi, atomic_fetch,
    atomic_fetch_add, atomic_fetch_add_nbi, atomic_fetch_and, atomic_fetch_and_nbi,
    atomic_fetch_inc, atomic_fetch_inc_nbi, atomic_fetch_nbi, atomic_fetch_or, atomic_fetch_or_nbi,
    atomic_fetch_xor, atomic_fetch_xor_nbi, atomic_inc, atomic_or, atomic_set, atomic_swap,
    atomic_swap_nbi, atomic_xor,
)
from ._collectives import (
    alltoall, alltoalls, alltoallv, and_reduce, barrier_all, broadcast, collect, fcollect,
    max_reduce, min_reduce, or_reduce, prod_reduce, reduce, reducescatter, sum_exscan, sum_inscan,
    sum_reduce, sync, sync_all, xor_reduce,
)
from ._constants import (
    CMP, CMP_EQ, CMP_GE, CMP_GT, CMP_LE, CMP_LT, CMP_NE, CTX, CTX_NOSTORE, CTX_PRIVATE,
    CTX_SERIALIZED, MAJOR_VERSION, MINOR_VERSION, OP, OP_AND, OP_FETCH, OP_MAX, OP_MIN, OP_OR,
    OP_PROD, OP_REPLACE, OP_SUM, OP_XOR, SIGNAL, SIGNAL_ADD, SIGNAL_SET,
)
from ._failures import global_exit
from ._forests import StarForest
from ._job import (
    attach_gpu, finalize, get_unique_id, init, is_initialized, my_pe, n_pes, pcontrol,
)
from ._locks import Lock
from ._memory import addr_accessible, array, empty, free, full, ones, pe_accessible, ptr, zeros
from ._rma import (
    fence, get, get_nbi, ibget, ibput, iget, iput, new_signal, pe_quiet, put, put_nbi, put_signal,
    put_signal_nbi, quiet, signal_add, signal_set,
)
from ._teams import CTX_DEFAULT, CTX_INVALID, TEAM_INVALID, TEAM_SHARED, TEAM_WORLD, Ctx, Team
from ._types import Array, Stream
from ._waits import (
    signal_consume, signal_fetch, signal_wait_until, test, test_all, test_all_vector, test_any,
    test_any_vector, test_some, test_some_vector, wait_until, wait_until_all, wait_until_all_vector,
    wait_until_any, wait_until_any_vector, wait_until_some, wait_until_some_vector,
)

__all__ = [
    "Array", "CMP", "CMP_EQ", "CMP_GE", "CMP_GT", "CMP_LE", "CMP_LT", "CMP_NE", "CTX",
    "CTX_DEFAULT", "CTX_INVALID", "CTX_NOSTORE", "CTX_PRIVATE", "CTX_SERIALIZED", "Ctx", "Lock",
    "MAJOR_VERSION", "MINOR_VERSION", "OP", "OP_AND", "OP_FETCH", "OP_MAX", "OP_MIN", "OP_OR",
    "OP_PROD", "OP_REPLACE", "OP_SUM", "OP_XOR", "SIGNAL", "SIGNAL_ADD", "SIGNAL_SET", "StarForest",
    "Stream", "TEAM_INVALID", "TEAM_SHARED", "TEAM_WORLD", "Team", "addr_accessible", "alltoall",
    "alltoalls", "alltoallv", "and_reduce", "array", "atomic_add", "atomic_and",
    "atomic_compare_swap", "atomic_compare_swap_nbi", "atomic_fetch", "atomic_fetch_add",
    "atomic_fetch_add_nbi", "atomic_fetch_and", "atomic_fetch_and_nbi", "atomic_fetch_inc",
    "atomic_fetch_inc_nbi", "atomic_fetch_nbi", "atomic_fetch_or", "atomic_fetch_or_nbi",
    "atomic_fetch_xor", "atomic_fetch_xor_nbi", "atomic_inc", "atomic_or", "atomic_set",
    "atomic_swap", "atomic_swap_nbi", "atomic_xor", "attach_gpu", "barrier_all", "broadcast",
    "collect", "empty", "fcollect", "fence", "finalize", "free", "full", "get", "get_nbi",
    "get_unique_id", "global_exit", "ibget", "ibput", "iget", "init", "iput", "is_initialized",
    "max_reduce", "min_reduce", "my_pe", "n_pes", "new_signal", "ones", "or_reduce", "pcontrol",
    "pe_accessible", "pe_quiet", "prod_reduce", "ptr", "put", "put_nbi", "put_signal",
    "put_signal_nbi", "quiet", "reduce", "reducescatter", "signal_add", "signal_consume",
    "signal_fetch", "signal_set", "signal_wait_until", "sum_exscan", "sum_inscan", "sum_reduce",
    "sync", "sync_all", "test", "test_all", "test_all_vector", "test_any", "test_any_vector",
    "test_some", "test_some_vector", "wait_until", "wait_until_all", "wait_until_all_vector",
    "wait_until_any", "wait_until_any_vector", "wait_until_some", "wait_until_some_vector",
    "xor_reduce", "zeros",
]
