"""The PE's GPU, and the CUDA modules whose kernels call the library there.

Compilers keep their modules loaded, so the modules are connected again to each later job.
"""
import dataclasses
from pathlib import Path

from . import _core
from ._types import Integer

# The extension is in PREFIX/lib/pythonX.Y/site-packages/halyard.
PREFIX = Path(__file__).resolve().parents[4]


@dataclasses.dataclass
class _Module:
    device: int
    owner: object
    is_connected: bool = False


_modules: dict[int, _Module] = {}


def _connect(call: str, handle: int, module: _Module) -> None:
    if not module.is_connected:
        _core.module_init(call, handle)
        module.is_connected = True


def _disconnect(call: str, handle: int, module: _Module) -> None:
    if module.is_connected:
        module.is_connected = False
        _core.module_finalize(call, handle)


def attach(call: str, device: Integer | None) -> int:
    """Collective, unless the PE has a GPU already. Return the number of the PE's GPU."""
    attached = _core.attach_gpu(call, device)
    for handle, module in _modules.copy().items():
        if module.device == attached:
            _connect(call, handle, module)
    return attached


def detach(call: str) -> None:
    """Collective, in finalize."""
    for handle, module in _modules.copy().items():
        _disconnect(call, handle, module)
    _core.detach_gpu(call)


def check_launch(kernel: str, device: int) -> None:
    """Raise unless a kernel that calls the library can run on `device`."""
    attached = _core.attached_gpu(kernel)
    if attached is None:
        _core.fail(kernel, RuntimeError, "this kernel calls Halyard, but no GPU is attached; call "
                   "halyard.init, and then allocate on the GPU or call halyard.attach_gpu")
    if device != attached:
        _core.fail(kernel, ValueError, f"the current GPU is {device}, but this PE has attached GPU "
                   f"{attached}; launch the kernel there")


def add_module(kernel: str, handle: int, device: int, owner: object = None) -> None:
    """Let the kernels of a CUmodule call the library. `owner` keeps the module loaded."""
    module = _modules.get(handle)
    if module is None or not module.is_connected:
        check_launch(kernel, device)
        _connect(kernel, handle, _modules.setdefault(handle, _Module(device, owner)))


def remove_module(kernel: str, handle: int) -> None:
    """Call this before a module is unloaded. One that has not been added is ignored."""
    module = _modules.pop(handle, None)
    if module is not None:
        _disconnect(kernel, handle, module)
