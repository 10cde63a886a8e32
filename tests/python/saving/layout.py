"""A second reader and writer of saved programs, from docs/saving.md. It checks no meaning.

A type is a pair (dtype, shape), and an attribute a pair (kind, value). Texts are bytes, and a
scalar is a pair (dtype, bytes).
"""

import io
import math
import struct
import zlib
from dataclasses import dataclass, field

SIGNATURE = b"\x89CINN\r\n\x1a"
HEADER_BYTES = 24
# In the order of their codes.
DTYPE_BYTES = {
    **{"bool": 1, "int8": 1, "int16": 2, "int32": 4, "int64": 8},
    **{"uint8": 1, "uint16": 2, "uint32": 4, "uint64": 8},
    **{"float16": 2, "bfloat16": 2, "float32": 4, "float64": 8},
}
DTYPES = list(DTYPE_BYTES)
KINDS = ["scalar", "dtype", "text", "ints", "doubles", "texts", "tensor"]


@dataclass
class Instruction:
    op: bytes
    operands: list
    attributes: list  # Pairs (key, attribute).
    results: list  # Pairs (id, type).


@dataclass
class Contents:
    tensors: list = field(default_factory=list)  # Pairs (type, elements).
    inputs: list = field(default_factory=list)  # Pairs (id, type).
    instructions: list = field(default_factory=list)
    outputs: list = field(default_factory=list)  # Pairs (name, variable).


def integer(value):
    return "scalar", ("int64", struct.pack("<q", value))


def real(value):
    return "scalar", ("float64", struct.pack("<d", value))


def sealed(body, version=1):
    """Return the file with this body: a header before it, and its checksum after it."""
    header = SIGNATURE + struct.pack("<IQ", version, HEADER_BYTES + len(body) + 4)
    return header + _u32(zlib.crc32(header)) + body + _u32(zlib.crc32(body))


def body_of(saved):
    return saved[HEADER_BYTES:-4]


def write(contents):
    return sealed(
        _list(contents.tensors, lambda tensor: _type(tensor[0]))
        + b"".join(elements for _, elements in contents.tensors)
        + _list(contents.inputs, _definition)
        + _list(contents.instructions, _instruction)
        + _list(contents.outputs, lambda output: _text(output[0]) + _u32(output[1]))
    )


def _u32(value):
    return struct.pack("<I", value)


def _list(items, encode):
    return _u32(len(items)) + b"".join(map(encode, items))


def _text(text):
    return _u32(len(text)) + text


def _numbers(code, values):
    return struct.pack(f"<I{len(values)}{code}", len(values), *values)


def _dtype(name):
    return bytes([DTYPES.index(name)])


def _type(type_):
    return _dtype(type_[0]) + _numbers("q", type_[1])


def _definition(variable):
    return _text(variable[0]) + _type(variable[1])


def _attribute(entry):
    key, (kind, value) = entry
    encode = {
        "scalar": lambda scalar: _dtype(scalar[0]) + scalar[1],
        "dtype": _dtype,
        "text": _text,
        "ints": lambda values: _numbers("q", values),
        "doubles": lambda values: _numbers("d", values),
        "texts": lambda texts: _list(texts, _text),
        "tensor": _u32,
    }[kind]
    return _text(key) + bytes([KINDS.index(kind)]) + encode(value)


def _instruction(instruction):
    return (
        _text(instruction.op)
        + _list(instruction.operands, _u32)
        + _list(instruction.attributes, _attribute)
        + _list(instruction.results, _definition)
    )


def read(saved):
    assert saved == sealed(body_of(saved))
    reader = _Reader(body_of(saved))
    types = reader.list(reader.type)
    contents = Contents(
        [(each, reader.read(DTYPE_BYTES[each[0]] * math.prod(each[1]))) for each in types],
        reader.list(reader.definition),
        reader.list(reader.instruction),
        reader.list(lambda: (reader.text(), reader.u32())),
    )
    assert reader.read() == b""
    return contents


class _Reader(io.BytesIO):
    def u32(self):
        return int.from_bytes(self.read(4), "little")

    def list(self, read_item):
        return [read_item() for _ in range(self.u32())]

    def text(self):
        return self.read(self.u32())

    def numbers(self, code):
        return self.list(lambda: struct.unpack(f"<{code}", self.read(8))[0])

    def dtype(self):
        return DTYPES[self.read(1)[0]]

    def type(self):
        return self.dtype(), self.numbers("q")

    def definition(self):
        return self.text(), self.type()

    def scalar(self):
        dtype = self.dtype()
        return dtype, self.read(DTYPE_BYTES[dtype])

    def attribute(self):
        key, kind = self.text(), KINDS[self.read(1)[0]]
        read_value = {
            "scalar": self.scalar,
            "dtype": self.dtype,
            "text": self.text,
            "ints": lambda: self.numbers("q"),
            "doubles": lambda: self.numbers("d"),
            "texts": lambda: self.list(self.text),
            "tensor": self.u32,
        }[kind]
        return key, (kind, read_value())

    def instruction(self):
        return Instruction(
            self.text(), self.list(self.u32), self.list(self.attribute), self.list(self.definition)
        )
