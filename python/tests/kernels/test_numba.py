import re
from pathlib import Path

import pytest
from cuda.core import Linker, LinkerOptions, ObjectCode
from numba import cuda
from numba.cuda import float32, float64, int16, int32, int64, uint64

import halyard.numba as shmem
import numba_job as job
import ring_numba

SIGNATURES = [
    (job.TRANSFERS[1024], (int16[:, ::1], uint64[::1], int16[:, ::1], int16[::1], int64)),
    (job.signals_and_teams, (uint64[::1], int32[::1], int64[::1], int64)),
    (job.sums, (float32[::1], float32[::1])),
    (job.bits, (int32[::1], int32[::1])),
    (job.peer_stores, (float32[:, ::1], int64[::1])),
    (ring_numba.ring, (float32[:, ::1], uint64[::1], float32[::1])),
]


def link(function, signature, target="cubin"):
    """Does what Numba does for a launch, which needs a GPU to choose the architecture."""
    (kernel, library), _ = cuda.compile_all(function, signature, device=False, abi="numba",
                                            cc=(9, 0), output="ltoir")
    options = LinkerOptions(arch="sm_90", link_time_optimization=True, ptx=target == "ptx" or None)
    return Linker(ObjectCode.from_ltoir(kernel), library, options=options).link(target).code


@pytest.mark.parametrize("kernel, signature", SIGNATURES,
                         ids=[kernel.__name__ for kernel, _ in SIGNATURES])
def test_kernels_link(kernel, signature, check_cubin):
    registers = check_cubin(link(kernel.py_func, signature))
    assert registers <= 64 or kernel is ring_numba.ring


def test_every_call_is_used():
    used = set(re.findall(r"shmem\.(\w+)", Path(job.__file__).read_text()))
    assert used | {"Group"} == set(shmem.__all__)


def test_floats_keep_their_bits():
    def add(word):
        shmem.atomic_add(word, 0.1, 0)
    ptx = link(add, (float64[::1],), "ptx").decode()
    assert "4591870180066957722" in ptx and "red.relaxed.sys.global.add.f64" in ptx
    assert re.search(r"ld\.const\S+\s+%\w+, \[halyard_state", ptx)


def flip(word, value):
    shmem.atomic_xor(word, value, 0)


def enter(group):
    shmem.barrier_all(group)


@pytest.mark.parametrize("function, signature, kind, message", [
    (job.put_to.py_func, (float32[::1], int32[::1], int64), TypeError,
     "put: target has dtype float32, but source has int32"),
    (job.put_to.py_func, (float32[::1], float32[:], int64), ValueError,
     "put: source is not known to be C-contiguous"),
    (job.put_to.py_func, (float32[::1], float32[::1], float64), TypeError,
     "put: pe is of type float64; pass an integer"),
    (flip, (int32, int32), TypeError, r"of type int32; pass an array, .* a\[i:i \+ 1\]"),
    (flip, (float32[::1], int32), TypeError, "atomic_xor: the array has dtype float32"),
    (flip, (int32[::1], float32), TypeError, "atomic_xor: value is of type float32"),
    (enter, (int64,), TypeError, "barrier_all: group is of type int64; pass THREAD, WARP or BLOCK"),
])
def test_bad_arguments(function, signature, kind, message):
    with pytest.raises(kind, match=message):
        link(function, signature)


@pytest.mark.gpu
@pytest.mark.parametrize("npes, case, variables", [
    (3, "mapped", {}), (2, "unmapped", {"HALYARD_PES_PER_NODE": "1"})])
def test_calls(launch, npes, case, variables):
    assert launch(npes, "numba_job.py", case, **variables).stdout == "checked\n" * npes


@pytest.mark.gpu
def test_different_sizes_are_named(launch):
    assert re.search(r"halyard: PE \d: put, block .*: an array has 3 elements, not 4; pass",
                     launch(2, "numba_job.py", "sizes", status=1).stderr)


@pytest.mark.gpu
def test_ring(check_ring):
    check_ring("ring_numba.py")
