"""A bad argument raises, names the PE, the call, the cause and the fix, and changes nothing."""
import re

import numpy as np
import pytest

import halyard


class OnGpu:
    """What DLPack's exporters of CUDA memory say of themselves."""

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, **keywords):
        raise AssertionError("the memory must not be asked for")


class OnlyCudaInterface:
    __cuda_array_interface__ = {"version": 3, "shape": (4,), "typestr": "<f8", "data": (64, False)}


CASES = [
    (TypeError, "put(a, np.ones(4, 'f'), 0)", "target has dtype float64, but source has float32"),
    (TypeError, "put(a, np.ones(4, '>d'), 0)", "but source has >d"),
    (TypeError, "put(a, [1.0] * 4, 0)", "source is a <class 'list'>, not an array"),
    (TypeError, "put(a, np.ones(4, object), 0)", "holds Python objects"),
    (TypeError, "put(a, np.ones(4, 'i,O'), 0)", "holds Python objects"),
    (TypeError, "put(a, np.ones(4, 'M8[s]'), 0)", "does not export its memory"),
    (RuntimeError, "put(a, OnGpu(), 0)", "source needs a GPU, and none is attached"),
    (RuntimeError, "put(a, x, 0, stream=0)", "stream needs a GPU, and none is attached"),
    (TypeError, "barrier_all('default')", "stream is 'default'"),
    (TypeError, "quiet(stream=-1)", "stream is -1"),
    (TypeError, "signal_consume(s, 1, None)", "stream is None"),
    (TypeError, "alltoallv(a, x, [0] * n, received=i)", "received is for streams"),
    (TypeError, "sum_reduce(OnlyCudaInterface(), x)", "target is a GPU array"),
    (TypeError, "put(a, x, 0.0)", "pe is a <class 'float'>"),
    (TypeError, "put(a, x, 0, ctx=halyard.TEAM_WORLD)", "ctx is a"),
    (ValueError, "put(a, x, n)", "is out of range"),
    (ValueError, "put(a, x, -1)", "pe -1 is out of range"),
    (ValueError, "put(a, x, 2**64)", "is out of range"),
    (ValueError, "put(x, a, 0)", "target is not symmetric"),
    (ValueError, "get(a, x, 0)", "source is not symmetric"),
    (ValueError, "put(a[0], x[:1], 0)", "target is read-only"),
    (ValueError, "get(bytes(32), a.view('B'), 0)", "target is read-only"),
    (ValueError, "put(a, x[:3], 0)", "target has 4 elements, but the 3 of source make 3"),
    (ValueError, "put(a.reshape(1, 4), x.reshape(4, 1), 0)", "axis 0 has length 1"),
    (ValueError, "put(a, np.ones(9), 0, size=5)", "target has 4 elements, but the call needs 5"),
    (ValueError, "put(a, x, 0, size=-1)", "size -1 is out of range"),
    (ValueError, "put(a[::2], x[:2], 0)", "target is not C-contiguous"),
    (ValueError, "put(a, x[::-1], 0)", "source is not C-contiguous"),
    (ValueError, "put(a, x.reshape(2, 2).T, 0)", "source is not C-contiguous"),
    (ValueError, "put(a[:2], only_dlpack(x[::2]), 0)", "source is not C-contiguous"),
    (ValueError, "put(a[1:], a[:3], me)", "overlap in part"),
    (ValueError, "put(a, x, 0, ctx=halyard.CTX_INVALID)", "ctx is invalid"),
    (ValueError, "iput(a, x, 0, tst=0)", "tst 0 is out of range"),
    (ValueError, "iput(a, x, 0, tst=2)", "target holds 2 and source 4"),
    (ValueError, "iget(x, a, 0, sst=2, size=3)", "size is 3"),
    (ValueError, "ibput(a, x, 0, 1, 2, 2)", "tst 1 is out of range"),
    (TypeError, "put_signal(a, x, 0, i[:1], 1, halyard.SIGNAL_SET)", "signal has dtype int32"),
    (ValueError, "put_signal(a, x, 0, s, 1, halyard.CMP_EQ)", "sigop is"),
    (ValueError, "signal_add(s, -1, 0)", "value -1 is out of range"),
    (ValueError, "atomic_add(i, 1, 0)", "target has 4 elements"),
    (ValueError, "atomic_add(i[:1], 2**31, 0)", "value 2147483648 is out of range"),
    (TypeError, "atomic_add(i[:1], 1.5, 0)", "value is a <class 'float'>"),
    (TypeError, "atomic_add(a[:1], 1j, 0)", "value is a <class 'complex'>"),
    (TypeError, "atomic_xor(a[:1], 1, 0)", "target has dtype float64"),
    (TypeError, "atomic_inc(i.view('h')[:1], 0)", "target has dtype int16"),
    (ValueError, "atomic_inc(i.view('B')[1:5].view('i'), 0)", "target is misaligned"),
    (TypeError, "atomic_fetch_nbi(x[:1], i[:1], 0)", "fetch has dtype float64"),
    (TypeError, "wait_until(a[:1], halyard.CMP_EQ, 1)", "ivar has dtype float64"),
    (ValueError, "wait_until(i[:1], 0, 1)", "cmp is 0"),
    (ValueError, "wait_until(np.ones(1, 'i'), halyard.CMP_EQ, 1)", "ivar is not symmetric"),
    (ValueError, "test_all(i, halyard.CMP_EQ, 1, [0])", "status has 1 entries"),
    (TypeError, "test_all_vector(i, halyard.CMP_EQ, 1)", "values is a <class 'int'>"),
    (ValueError, "broadcast(a, x, n)", "root"),
    (ValueError, "fcollect(np.ones(4 * n - 1), x)", "of source make"),
    (ValueError, "alltoall(np.ones(n), np.ones(n), size=2)", "the call needs"),
    (TypeError, "alltoalls(np.ones(n, 'S3'), np.ones(n, 'S3'))", "source has dtype 3s"),
    (ValueError, "alltoallv(a, x, [5] * n)", "source has 4 elements"),
    (ValueError, "alltoallv(a, x, [2**63] * n)", "source has 4 elements"),
    (ValueError, "alltoallv(a, x, [-1] * n)", "counts -1 is out of range"),
    (ValueError, "reducescatter(a, np.ones(5 * n))", "of source make 5"),
    (ValueError, "reduce(a, x, 'mean')", "op is 'mean'"),
    (ValueError, "sum_reduce(a[1:], a[:3])", "overlap in part"),
    (TypeError, "sum_reduce(np.ones(1, '?'), np.ones(1, '?'))", "source has dtype bool"),
    (TypeError, "max_reduce(a.view('D'), x.view('D'))", "source has dtype complex128"),
    (TypeError, "and_reduce(a, x)", "source has dtype float64"),
    (TypeError, "sum_reduce(a, x, team=0)", "team is a <class 'int'>"),
    (ValueError, "sync(halyard.TEAM_INVALID)", "team is invalid"),
    (ValueError, "Team.split_strided(halyard.TEAM_WORLD, 0, 1, n + 1)", "is out of range"),
    (ValueError, "Team.split_2d(halyard.TEAM_WORLD, 0)", "xrange 0 is out of range"),
    (ValueError, "Team.create([me, me])", "has a PE twice"),
    (ValueError, "Team.create([me, n])", "is out of range"),
    (ValueError, "Team.create([])", "this PE is not in pes"),
    (ValueError, "Team.destroy(halyard.TEAM_SHARED)", "predefined team"),
    (ValueError, "Ctx.create(8)", "options is 8"),
    (ValueError, "Ctx.destroy(halyard.CTX_DEFAULT)", "cannot be destroyed"),
    (TypeError, "StarForest(1, [0.5], [0])", "root_pes has dtype float64"),
    (ValueError, "StarForest(1, [0], [0, 0])", "root_indices has 2 entries"),
    (ValueError, "zeros(-1)", "negative"),
    (TypeError, "zeros(1, object)", "not plain data"),
    (TypeError, "zeros(1, 'no such')", "not understood"),
    (ValueError, "zeros(1, space='device')", "NumPy cannot use GPU memory"),
    (ValueError, "zeros(1, space='disk')", "space is 'disk'"),
    (ValueError, "full(3, [1, 2])", "broadcast"),
    (ValueError, "free(x)", "not a symmetric array"),
    (ValueError, "free(a[1:])", "only a part"),
    (TypeError, "init(comm=3)", "comm is a"),
    (TypeError, "init(pe=0)", "do not go together"),
]


@pytest.mark.parametrize("kind, call, cause", CASES, ids=[case[1] for case in CASES])
def test_bad_argument(pes, only_dlpack, kind, call, cause):
    a, i, s, x = halyard.zeros(4), halyard.zeros(4, "i"), halyard.new_signal(), np.ones(4)
    names = dict(globals(), a=a, i=i, s=s, x=x, only_dlpack=only_dlpack, me=pes.me, n=pes.n)
    if pes.me == pes.n - 1:
        pattern = f"^PE {pes.me}: {call.split('(')[0]}: .*{re.escape(cause)}.*; \\w"
        with pytest.raises(kind, match=pattern):
            eval("halyard." + call, names)
    halyard.barrier_all()
    assert not (a.any() or i.any() or s.any()) and x.all()
