from pathlib import Path

import cupy
import pytest
from cuda.core import Program, ProgramOptions
from cuda.pathfinder import find_nvidia_header_directory

import halyard.cupy
import ring_cupy


def compile(kernel):
    """Uses CuPy's options. Its own way needs a GPU to choose the architecture."""
    bundled = Path(cupy.__file__).parent / "_core/include"
    folders = [bundled, *(bundled / "cupy/_cccl" / name for name in ("libcudacxx", "thrust")),
               find_nvidia_header_directory("cudart")]
    options = ProgramOptions(arch="sm_90", ftz=True, device_as_default_execution_space=True,
                             include_path=[str(folder) for folder in folders] + [
                                 option[2:] for option in kernel.options if option[:2] == "-I"])
    return Program(kernel.code, "c++", options).compile("cubin").code


def test_the_ring_compiles(check_cubin):
    assert check_cubin(compile(ring_cupy.ring)) <= 64


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_other_headers(order, check_cubin):
    headers = ["cupy/complex.cuh", "cuda_fp16.h", "cuda/std/cstdint", "shmemx.h"][::order]
    includes = "".join(f"#include <{header}>\n" for header in headers)
    check_cubin(compile(halyard.cupy.RawKernel(includes + """
        extern "C" __global__ void send(uint64_t *signal, int64_t *word)
        {
            shmem_p(word, 1, 0);
            shmem_signal_add(signal, 1, 0);
        }""", "send")))


@pytest.mark.gpu
def test_ring(check_ring):
    check_ring("ring_cupy.py")


@pytest.mark.gpu
def test_modules_serve_later_jobs(job):
    job('''
    import cupy, halyard.cupy, pytest
    module = halyard.cupy.RawModule(name_expressions=["add<long>"], code="""
        #include <shmem.h>
        template <class T> __global__ void add(T *word) { shmem_atomic_add(word, (T)1, 0); }""")
    with pytest.raises(RuntimeError, match="no GPU is attached"):
        module.get_function("add<long>")
    halyard.attach_gpu()
    add = module.get_function("add<long>")
    for _ in range(2):
        word = halyard.cupy.zeros(1, np.int64)
        add((2,), (32,), (word,))
        cupy.cuda.runtime.deviceSynchronize()
        halyard.barrier_all()
        assert word.item() == 128 * (me == 0)
        del word
        halyard.finalize()
        halyard.init()
    halyard.finalize()
    ''')
