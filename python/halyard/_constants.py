"""Comparisons, operators and options."""
import enum
from collections.abc import Mapping

from . import _core

MAJOR_VERSION = _core.MAJOR_VERSION
MINOR_VERSION = _core.MINOR_VERSION


class CMP(enum.IntEnum):
    """How a wait compares a variable with a value."""

    EQ = _core.CMP_EQ
    NE = _core.CMP_NE
    GT = _core.CMP_GT
    GE = _core.CMP_GE
    LT = _core.CMP_LT
    LE = _core.CMP_LE


class SIGNAL(enum.IntEnum):
    """How a put updates its signal."""

    SET = _core.SIGNAL_SET
    ADD = _core.SIGNAL_ADD


class CTX(enum.IntFlag):
    """The options of a context."""

    SERIALIZED = _core.CTX_SERIALIZED
    PRIVATE = _core.CTX_PRIVATE
    NOSTORE = _core.CTX_NOSTORE


class OP(str, enum.Enum):
    """An operator, or its name. REPLACE and FETCH are for star forests."""

    SUM = "sum"
    PROD = "prod"
    MIN = "min"
    MAX = "max"
    AND = "and"
    OR = "or"
    XOR = "xor"
    REPLACE = "replace"
    FETCH = "fetch"


CMP_EQ, CMP_NE, CMP_GT, CMP_GE, CMP_LT, CMP_LE = CMP.EQ, CMP.NE, CMP.GT, CMP.GE, CMP.LT, CMP.LE
SIGNAL_SET, SIGNAL_ADD = SIGNAL.SET, SIGNAL.ADD
CTX_SERIALIZED, CTX_PRIVATE, CTX_NOSTORE = CTX.SERIALIZED, CTX.PRIVATE, CTX.NOSTORE
OP_SUM, OP_PROD, OP_MIN, OP_MAX = OP.SUM, OP.PROD, OP.MIN, OP.MAX
OP_AND, OP_OR, OP_XOR, OP_REPLACE, OP_FETCH = OP.AND, OP.OR, OP.XOR, OP.REPLACE, OP.FETCH

REDUCTIONS = {"sum": _core.OP_SUM, "prod": _core.OP_PROD, "min": _core.OP_MIN, "max": _core.OP_MAX,
              "and": _core.OP_AND, "or": _core.OP_OR, "xor": _core.OP_XOR}
SPACES = {"host": _core.SPACE_HOST, "pinned": _core.SPACE_PINNED, "device": _core.SPACE_DEVICE}


def choose(call: str, name: str, value: str, choices: Mapping[str, int]) -> int:
    """Return the library's number for the argument `name`."""
    if not isinstance(value, str) or value not in choices:
        _core.fail(call, ValueError,
                   f"{name} is {value!r}; pass one of {', '.join(map(repr, choices))}")
    return choices[value]
