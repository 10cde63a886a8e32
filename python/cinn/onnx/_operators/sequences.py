"""Sequences of tensors, which exist only while a model is recorded."""

from cinn.onnx import _dtypes
from cinn.onnx._arrays import axis_of, concat, pick, split, stack
from cinn.onnx._operators.call import Call, Converter, Item
from cinn.onnx._operators.control_flow import tensors
from cinn.onnx._values import Value, ValueList


def _position(sequence: ValueList, given: Value, room: int = 0) -> int:
    position, length = int(given.item()), len(sequence.items)
    if not -length <= position < length + room:
        raise IndexError(f"position {position} is out of range for a sequence of {length}")
    return position + length if position < 0 else position


def _empty(op: Call) -> ValueList:
    return ValueList(_dtypes.from_number(op["dtype"]) if op.get("dtype") else _dtypes.FLOAT32, [])


def _insert(op: Call, sequence: ValueList, x: Value, given: Value | None = None) -> ValueList:
    if x.dtype != sequence.dtype:
        raise ValueError(f"a {sequence.type_name} cannot hold a {x.type_name}")
    items = sequence.items.copy()
    items.insert(len(items) if given is None else _position(sequence, given, room=1), x)
    return ValueList(x.dtype, items)


def _erase(op: Call, sequence: ValueList, given: Value | None = None) -> ValueList:
    items = sequence.items.copy()
    del items[_position(sequence, given or op.recorder.constant(-1))]
    return ValueList(sequence.dtype, items)


def _concat(op: Call, sequence: ValueList) -> Value:
    if not sequence.items:
        raise ValueError("the sequence is empty")
    return (stack if op["new_axis"] else concat)(sequence.items, op["axis"])


def _split(op: Call, x: Value, given: Value | None = None) -> ValueList:
    axis = axis_of(op["axis"], x.rank)
    extent = x.shape[axis]
    if given is None and not op["keepdims"]:
        return ValueList(x.dtype, [pick(x, axis, position) for position in range(extent)])
    if given is not None and given.rank > 0:
        return ValueList(x.dtype, split(x, axis, given.ints()))
    size = 1 if given is None else given.item()
    if size < 1:
        raise ValueError(f"'split' must be positive, got {size}")
    sizes = [min(size, extent - start) for start in range(0, extent, size)]
    return ValueList(x.dtype, split(x, axis, sizes))


def _map(op: Call, first: ValueList, *others: Item) -> list[Item]:
    length = len(first.items)
    columns = [x.items if isinstance(x, ValueList) else [x] * length for x in (first, *others)]
    if any(len(column) != length for column in columns):
        raise ValueError("the sequences differ in length")
    if length == 0:
        return [ValueList(port._dtype or first.dtype, []) for port in op["body"].outputs]
    rows = [tensors(op.run(op["body"], row)) for row in zip(*columns, strict=True)]
    return [ValueList(items[0].dtype, list(items)) for items in zip(*rows, strict=True)]


CONVERTERS: dict[str, Converter] = {
    "ConcatFromSequence": _concat,
    "SequenceAt": lambda op, sequence, given: sequence.items[_position(sequence, given)],
    "SequenceConstruct": lambda op, *items: ValueList(items[0].dtype, list(items)),
    "SequenceEmpty": _empty,
    "SequenceErase": _erase,
    "SequenceInsert": _insert,
    "SequenceLength": lambda op, sequence: op.recorder.constant(len(sequence.items), _dtypes.INT64),
    "SequenceMap": _map,
    "SplitToSequence": _split,
}
