"""Links the library's routines into Numba's kernels, and connects those to the job."""
import functools
from typing import Any

from cuda.bindings import driver
from numba import cuda
from numba.cuda import config, types

from .. import _core, _gpu

_KERNEL = "a kernel of Numba's"

# The CUmodule of each CUlibrary, for the thread that unloads it may have no context.
_modules: dict[int, int] = {}


class _Source(cuda.CUSource):
    @property
    def data(self) -> str:
        """Numba has one search path for all sources, which the program may have set since."""
        folders = config.CUDA_NVRTC_EXTRA_SEARCH_PATHS.split(":") + [str(_gpu.PREFIX / "include")]
        config.CUDA_NVRTC_EXTRA_SEARCH_PATHS = ":".join(dict.fromkeys(filter(None, folders)))
        return "#include <halyard/device/exported.cuh>\n"


def _add(code: Any) -> None:
    status, module = driver.cuLibraryGetModule(code.handle)
    if status != driver.CUresult.CUDA_SUCCESS:
        _core.fail(_KERNEL, RuntimeError, f"cannot find its module: {status.name}")
    _gpu.add_module(_KERNEL, int(module), int(cuda.get_current_device().id))
    _modules[int(code.handle)] = int(module)


def _remove(code: Any) -> None:
    _gpu.remove_module(_KERNEL, _modules.pop(int(code.handle), 0))


_source = _Source("", "halyard.cu", setup_callback=_add, teardown_callback=_remove)


@functools.cache
def declare(call: str, count: int) -> tuple[Any, Any]:
    """Return the exported routine of `call`, which has `count` arguments, and its signature."""
    signature = types.uint64(*[types.uint64] * count)
    return cuda.declare_device(f"halyard_{call}", signature, link=_source, abi="c"), signature
