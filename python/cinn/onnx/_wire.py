"""Finds the weights in an ONNX file without reading them.

Parsing the whole file would hold each weight three times: as the file's bytes, in the message and
as an array.
"""

from io import BufferedIOBase

import numpy as np

from cinn.onnx._dtypes import Array
from cinn.onnx._library import DecodeError

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def set_aside(file: BufferedIOBase, message: range, number: int) -> tuple[bytes, list[range]]:
    """The protobuf message at those offsets without its fields `number`, and where they lie."""
    kept, found = [], []
    kept_from = position = file.seek(message.start)
    while position < message.stop:
        field, wire_type = divmod(_read_varint(file), 8)
        size = _read_size(file, wire_type)
        contents = range(file.tell(), file.tell() + size)
        if contents.stop > message.stop:
            raise DecodeError("it ends in the middle of a field, and may be truncated")
        if (field, wire_type) == (number, _LENGTH_DELIMITED):
            kept.append(range(kept_from, position))
            found.append(contents)
            kept_from = contents.stop
        position = file.seek(contents.stop)
    kept.append(range(kept_from, position))
    return b"".join(read(file, span).data for span in kept), found


def read(file: BufferedIOBase, span: range) -> Array:
    """An array, since NumPy puts a large one on huge pages, which are quicker to fill."""
    contents = np.empty(len(span), np.uint8)
    file.seek(span.start)
    if file.readinto(contents.data) != len(span):
        raise DecodeError("it was truncated while it was read")
    return contents


def _read_size(file: BufferedIOBase, wire_type: int) -> int:
    """The bytes that remain of a field, once its number or its length is read."""
    if wire_type in _FIXED_SIZES:
        return _FIXED_SIZES[wire_type]
    if wire_type not in (_VARINT, _LENGTH_DELIMITED):
        raise DecodeError("it is not a protobuf message")
    value = _read_varint(file)
    return 0 if wire_type == _VARINT else value


def _read_varint(file: BufferedIOBase) -> int:
    value = 0
    for shift in range(0, 64, 7):
        byte = file.read(1)
        if not byte:
            raise DecodeError("it ends in the middle of a number, and may be truncated")
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise DecodeError("it is not a protobuf message")
