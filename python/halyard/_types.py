"""The types of arguments, for annotations."""
from collections.abc import Sequence
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias

from numpy.typing import NDArray


class SupportsBuffer(Protocol):
    """An object with the buffer protocol."""

    def __buffer__(self, flags: int, /) -> memoryview: ...


class SupportsDLPack(Protocol):
    """An object that exports its memory through DLPack."""

    def __dlpack_device__(self) -> Any: ...


Array: TypeAlias = NDArray[Any] | SupportsBuffer | SupportsDLPack
Integer: TypeAlias = SupportsIndex
Integers: TypeAlias = Sequence[SupportsIndex] | NDArray[Any]
Number: TypeAlias = SupportsIndex | SupportsFloat
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
