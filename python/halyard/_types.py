"""The types of arguments, for annotations."""
from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsFloat, SupportsIndex, TypeAlias

from numpy.typing import NDArray


class SupportsBuffer(Protocol):
    """An object with the buffer protocol."""

    def __buffer__(self, flags: int, /) -> memoryview: ...


class SupportsDLPack(Protocol):
    """An object that exports its memory through DLPack."""

    def __dlpack_device__(self) -> Any: ...


class SupportsCudaStream(Protocol):
    """A stream that follows CUDA Python's protocol."""

    def __cuda_stream__(self) -> tuple[int, int]: ...


class TorchStream(Protocol):
    """A stream of PyTorch."""

    @property
    def cuda_stream(self) -> int: ...


class CupyStream(Protocol):
    """A stream of CuPy."""

    @property
    def ptr(self) -> int: ...


Stream: TypeAlias = int | SupportsCudaStream | TorchStream | CupyStream
Array: TypeAlias = NDArray[Any] | SupportsBuffer | SupportsDLPack
Integer: TypeAlias = SupportsIndex
Integers: TypeAlias = Sequence[SupportsIndex] | NDArray[Any]
Number: TypeAlias = SupportsIndex | SupportsFloat
Space: TypeAlias = Literal["host", "pinned", "device"]
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
