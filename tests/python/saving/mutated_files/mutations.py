"""Turns a seed into a file that is nearly a valid one."""

import copy
import functools
import math
import random
import struct

from saving import layout
from saving.fixture_programs import FOLDER

_INTEGERS = [
    *(0, 0, 1, 1, 2, 2, 3, 4, 5, -1, -1, -2, -3, 31, 33, 1000, 2**20, 2**31 - 1, 2**31, -(2**31)),
    *(2**32, 2**47, 2**48, 2**48 + 1, 2**62, 2**63 - 1, -(2**63)),
]
_REALS = [0.0, -0.0, 0.5, 1.0, -1.5, 1e30, 1e308, 5e-324, math.inf, -math.inf, math.nan]
_TEXTS = [
    *(b"", b"\xff", b"a\0", b"NCHW", b"NHWC", b"AnyLayout", b"SAME", b"VALID", b"EXPLICIT", b"max"),
    *(b"avg", b"forward", b"backward_data", b"backward_filter", b"bilinear", b"bicubic"),
    *(b"upscale_in_train", b"downgrade_in_infer"),
]


@functools.cache
def _fixtures():
    return [layout.read(path.read_bytes()) for path in sorted(FOLDER.glob("*.cinn"))]


@functools.cache
def _instructions():
    """Return each instruction of the fixtures, with its file's contents."""
    return [(contents, each) for contents in _fixtures() for each in contents.instructions]


def _small_program(rng):
    """Return one instruction of a fixture, with an input for each operand."""
    # One with many attributes has more that can go wrong.
    weights = [1 + len(each.attributes) for _, each in _instructions()]
    ((contents, instruction),) = rng.choices(_instructions(), weights)
    defined = [*contents.inputs, *(y for each in contents.instructions for y in each.results)]
    inputs = [(b"x%d" % i, defined[each][1]) for i, each in enumerate(instruction.operands)]
    alone = layout.Instruction(
        instruction.op, list(range(len(inputs))), instruction.attributes, instruction.results
    )
    small = copy.deepcopy(layout.Contents(contents.tensors, inputs, [alone]))
    return with_results(small, [type_ for _, type_ in alone.results])


def with_results(contents, types):
    """Give the one instruction these results, and make them the outputs."""
    contents.instructions[0].results = [(b"y%d" % i, type_) for i, type_ in enumerate(types)]
    contents.outputs = [(b"y", len(contents.inputs) + i) for i in range(len(types))]
    return contents


def _changed_list(rng, items, pool):
    items = list(items)
    position = rng.randrange(len(items) + 1)
    match rng.choice(["replace", "replace", "replace", "all", "insert", "drop"]):
        case "replace":
            items[max(position - 1, 0) : position] = [rng.choice(pool)]
        case "all":
            items = [rng.choice(pool)] * len(items)
        case "insert":
            items[position:position] = [rng.choice(pool)] * rng.choice([1, 1, 1, 28, 40])
        case "drop":
            del items[position:]
    return items


def _scalar(rng):
    match rng.randrange(3):
        case 0:
            return layout.integer(rng.choice(_INTEGERS))[1]
        case 1:
            return layout.real(rng.choice(_REALS))[1]
    # Python gives no op a number of a narrow dtype.
    dtype = rng.choice(layout.DTYPES)
    bits = rng.choice([struct.pack("<q", rng.choice(_INTEGERS)), rng.randbytes(8)])
    return dtype, bits[: layout.DTYPE_BYTES[dtype]]


def _attribute(rng, kind, old=None):
    draw = {
        "scalar": lambda: _scalar(rng),
        "dtype": lambda: rng.choice(layout.DTYPES),
        "text": lambda: rng.choice(_TEXTS),
        "ints": lambda: _changed_list(rng, old or [], _INTEGERS),
        "doubles": lambda: _changed_list(rng, [], _REALS),
        "texts": lambda: _changed_list(rng, [], _TEXTS),
        "tensor": lambda: rng.randrange(3),
    }[kind]
    return kind, draw()


def _change_attribute(rng, contents):
    attributes = contents.instructions[0].attributes
    if attributes:
        position = rng.randrange(len(attributes))
        key, (kind, old) = attributes[position]
        if rng.random() < 0.1:
            kind, old = rng.choice(layout.KINDS), None
        attributes[position] = key, _attribute(rng, kind, old)


def _drop_attribute(rng, contents):
    if attributes := contents.instructions[0].attributes:
        del attributes[rng.randrange(len(attributes))]


def _borrow_attributes(rng, contents):
    _, other = rng.choice(_instructions())
    instruction = contents.instructions[0]
    instruction.attributes = list(dict(other.attributes + instruction.attributes).items())


def _change_op(rng, contents):
    count = len(contents.instructions[0].operands)
    others = [each for _, each in _instructions() if len(each.operands) == count]
    other = rng.choice(others or contents.instructions)
    instruction = contents.instructions[0]
    instruction.op = other.op
    instruction.attributes = list(dict(other.attributes + instruction.attributes).items())


def _change_operands(rng, contents):
    instruction = contents.instructions[0]
    pool = range(len(contents.inputs) + 1)
    instruction.operands = _changed_list(rng, instruction.operands, pool)


def _change_dtypes(rng, contents):
    if contents.inputs:
        old, new = rng.choice(contents.inputs)[1][0], rng.choice(layout.DTYPES)
        contents.inputs = [
            (name, (new if dtype == old and rng.random() < 0.9 else dtype, shape))
            for name, (dtype, shape) in contents.inputs
        ]


def _change_shape(rng, contents):
    if contents.inputs:
        position = rng.randrange(len(contents.inputs))
        name, (dtype, shape) = contents.inputs[position]
        contents.inputs[position] = name, (dtype, _changed_list(rng, shape, _INTEGERS))


def _change_extent_everywhere(rng, contents):
    old, new = rng.randint(1, 6), rng.choice(_INTEGERS)
    contents.inputs = [
        (name, (dtype, [new if extent == old else extent for extent in shape]))
        for name, (dtype, shape) in contents.inputs
    ]


_CHANGES = [
    *[_change_attribute] * 6,
    *(_drop_attribute, _borrow_attributes, _change_op, _change_operands),
    *(_change_dtypes, _change_shape, _change_extent_everywhere),
]


def changed_contents(seed):
    """Return contents in the right layout, whose one instruction may make no sense."""
    rng = random.Random(seed)
    contents = _small_program(rng)
    for change in rng.choices(_CHANGES, k=rng.choice([1, 1, 2, 3])):
        change(rng, contents)
    return contents


def _changed_bytes(rng, original):
    data = bytearray(original)
    for _ in range(rng.choice([1, 1, 1, 2, 8])):
        start = rng.randrange(len(data) + 1)
        match rng.randrange(6):
            case 0 | 1:
                data[start : start + 1] = [rng.choice([0, 1, 2, 3, 12, 255, rng.randrange(256)])]
            case 2:
                data[start : start + 4] = struct.pack("<q", rng.choice(_INTEGERS))[:4]
            case 3:
                data[start : start + 8] = struct.pack("<q", rng.choice(_INTEGERS))
            case 4:
                del data[start : start + rng.choice([1, 4, 8, 100, len(data)])]
            case 5:
                source = rng.randrange(len(original))
                data[start:start] = original[source : source + rng.choice([1, 4, 8, 100])]
    return bytes(data)


def _valid_file(rng):
    several_ops = [each for each in _fixtures() if len(each.instructions) < 20]
    return layout.write(rng.choice(several_ops) if rng.random() < 0.3 else _small_program(rng))


def damaged_file(seed):
    """Return a file with changed bytes, and its old checksums."""
    rng = random.Random(seed)
    original = _valid_file(rng)
    while (damaged := _changed_bytes(rng, original)) == original:
        pass
    return damaged


def resealed_file(seed):
    """Return a file with changed bytes, and checksums to match."""
    rng = random.Random(seed)
    return layout.sealed(_changed_bytes(rng, layout.body_of(_valid_file(rng))))
