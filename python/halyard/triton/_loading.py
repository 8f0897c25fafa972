"""Connects to the job each kernel that Triton loads, if it calls the library."""
from collections.abc import Mapping
from pathlib import Path

import triton

from .. import _core, _gpu

Files = Mapping[str, str]


def _contains(files: Files, suffix: str, *texts: bytes) -> bool:
    contents = (Path(path).read_bytes() for path in files.values() if path.endswith(suffix))
    return any(all(text in content for text in texts) for content in contents)


def _calls_library(files: Files) -> bool:
    return _contains(files, ".cubin", b"halyard_state")


def _current_device() -> int:
    return int(triton.runtime.driver.active.get_current_device())


def _check(module: None, function: None, name: str, files: Files, key: str) -> None:
    """After an exception here, Triton tries again at the next launch."""
    if not _calls_library(files):
        return
    # Only some of the block's warps would come to the call's barriers.
    if _contains(files, ".ttgir", b"ttg.warp_specialize", b'pure = false, symbol = "halyard_'):
        _core.fail(name, ValueError, "this kernel is warp-specialized, and so can call only ptr, "
                   "my_pe, n_pes and translate_pe; compile it without warp_specialize")
    _gpu.check_launch(name, _current_device())


def _add(module: int, function: int, name: str, files: Files, key: str) -> None:
    if _calls_library(files):
        _gpu.add_module(name, module, _current_device())


def _remove(module: int, function: int, name: str, files: Files, key: str) -> None:
    _gpu.remove_module(name, module)


def watch_kernels() -> None:
    """Add the hooks. Triton 3.6 unloads no kernel, and has no hook for that."""
    hooks = triton.knobs.runtime
    hooks.kernel_load_start_hook.add(_check)
    hooks.kernel_load_end_hook.add(_add)
    if hasattr(hooks, "kernel_unload_hook"):
        hooks.kernel_unload_hook.add(_remove)
