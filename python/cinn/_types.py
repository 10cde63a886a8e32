"""CINN's objects for element types. Wherever one is accepted, so is its name."""

import operator
from dataclasses import dataclass

from cinn._core import _canonical_dtype


@dataclass(frozen=True, repr=False)
class Type:
    """An element type, made by `type_of` or a function such as `Float`. `str` gives its name."""

    _name: str
    _lanes: int = 1

    def __post_init__(self) -> None:
        if operator.index(self._lanes) < 1:
            raise ValueError(f"lanes must be at least 1, got {self._lanes}")

    def __str__(self) -> str:
        return self._name if self._lanes == 1 else f"{self._name}<{self._lanes}>"

    def __repr__(self) -> str:
        return f"<Type {self}>"

    def is_bool(self) -> bool:
        """True for bool."""
        return self._name == "bool"

    def is_float(self) -> bool:
        """True for float16, bfloat16, float32 and float64."""
        return self._name.startswith(("float", "bfloat"))

    def is_float16(self) -> bool:
        """True for float16."""
        return self._name == "float16"

    def is_bfloat16(self) -> bool:
        """True for bfloat16."""
        return self._name == "bfloat16"

    def is_int(self) -> bool:
        """True for the signed integers."""
        return self._name.startswith("int")

    def is_uint(self) -> bool:
        """True for the unsigned integers."""
        return self._name.startswith("uint")


def type_of(name: str) -> Type:
    """The type with a name such as "float32", or an alias: half, float, double, int or uint."""
    return Type(_canonical_dtype(name))


def Int(bits: int, lanes: int = 1) -> Type:
    """The signed integer of 8, 16, 32 or 64 bits."""
    return _sized("int", bits, lanes)


def UInt(bits: int, lanes: int = 1) -> Type:
    """The unsigned integer of 8, 16, 32 or 64 bits."""
    return _sized("uint", bits, lanes)


def Float(bits: int, lanes: int = 1) -> Type:
    """The IEEE float of 16, 32 or 64 bits."""
    return _sized("float", bits, lanes)


def Float16(lanes: int = 1) -> Type:
    """The IEEE float of 16 bits."""
    return Type("float16", lanes)


def BFloat16(lanes: int = 1) -> Type:
    """The 16-bit float with the range of float32."""
    return Type("bfloat16", lanes)


def Bool(lanes: int = 1) -> Type:
    """True or false, in one byte."""
    return Type("bool", lanes)


def Void() -> Type:
    """No value. No tensor has this type."""
    return Type("void")


def String() -> Type:
    """Text. No tensor has this type."""
    return Type("string")


def _sized(kind: str, bits: int, lanes: int) -> Type:
    return Type(_canonical_dtype(f"{kind}{operator.index(bits)}"), lanes)
