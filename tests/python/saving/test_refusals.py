"""Files that must not load, and what the error says of each."""

import re
import struct

import pytest

from cinn.common import DefaultHostTarget
from cinn.frontend import NetBuilder, Program
from saving import layout
from saving.fixture_programs import FOLDER
from saving.layout import Contents, Instruction, integer, real
from saving.mutated_files.oracle import little_memory
from saving.running import named_results
from support.samples import iota

AFFINE = (FOLDER / "v1_affine.cinn").read_bytes()
VECTOR = ("float32", [4])
MASK = ("uint8", [4])
DROPOUT = [
    (b"dropout_prob", real(0.5)),
    (b"dropout_implementation", ("text", b"upscale_in_train")),
    (b"is_test", integer(0)),
    (b"seed", integer(1)),
    (b"stream", integer(0)),
]


def assert_refused(path, saved, message):
    path.write_bytes(saved)
    pattern = f"^load: '{re.escape(str(path))}' .*{re.escape(message)}"
    with pytest.raises(ValueError, match=pattern), little_memory():
        Program.load(path)


def one_op(op, operands=(0,), attributes=(), results=(VECTOR,), inputs=(VECTOR,)):
    return Contents(
        inputs=[(f"x{i}".encode(), type_) for i, type_ in enumerate(inputs)],
        instructions=[Instruction(op, operands, attributes, [(b"y", each) for each in results])],
        outputs=[(b"y", len(inputs))],
    )


def test_file_from_another_writer_loads(path):
    path.write_bytes(layout.write(one_op(b"negative")))
    assert named_results(Program.load(path), iota(4))["y"].tolist() == [0, -1, -2, -3]


def test_every_truncation_is_called_one(path):
    assert_refused(path, b"", "is empty")
    for length in range(1, len(AFFINE)):
        assert_refused(path, AFFINE[:length], "is truncated: it has ")


def test_a_changed_bit_in_any_byte_is_called_damage(path):
    for position in range(len(AFFINE)):
        saved = bytearray(AFFINE)
        saved[position] ^= 1 << position % 8
        assert_refused(path, saved, "is not a saved program" if position < 8 else "is damaged")


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"PK\3\4 some other file, of some length", "is not a saved program"),
        (AFFINE.replace(b"\r\n", b"\n"), "is not a saved program"),
        (AFFINE + b"\n", "is damaged: 1 more bytes follow its end"),
        (layout.sealed(b"new", version=2), "has format version 2, and this release of cinn reads"),
        (layout.sealed(layout.body_of(AFFINE), version=0), "its header gives version 0"),
        (layout.sealed(layout.body_of(AFFINE) + b"\0"), "1 more bytes follow it"),
        (layout.sealed(b""), "in tensor 0: it needs 4 bytes, and 0 remain"),
        (layout.sealed(struct.pack("<IBI", 1, 13, 0)), "no dtype has the code 13"),
        (layout.sealed(struct.pack("<IBI", 2**32 - 1, 0, 0)), "in tensor 1: it needs"),
        (layout.sealed(struct.pack("<IBI", 1, 0, 2**32 - 1)), "it needs 34359738360 bytes"),
        (layout.sealed(struct.pack("<III", 0, 1, 2**32 - 1)), "input 0: it needs 4294967295 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_file_is_refused(path, saved, message):
    assert_refused(path, saved, message)


def named(name):
    return Contents(inputs=[(name, VECTOR)])


def with_note(attribute):
    return one_op(b"relu", attributes=[(b"note", attribute)])


INVALID = [
    (Contents(tensors=[(("int8", [2**30]), b"few")]), "tensor 0: it needs 1073741824 bytes"),
    (Contents(tensors=[(("float64", [2**48]), b"")]), "tensor 0: it needs 2251799813685248 bytes"),
    (Contents(tensors=[(("int8", [2**32, 2**32]), b"")]), "a shape has more than 2^48 elements"),
    (Contents(inputs=[(b"x", ("int8", [-1]))]), "input 0: a shape has a negative dimension"),
    (Contents(inputs=[(b"x", ("int8", [1] * 33))]), "more than 32 dimensions"),
    (Contents(inputs=[(b"x", VECTOR)] * 2), "already has an input named 'x'"),
    (named(b""), "a variable has an empty id"),
    (named(b"x" * 70000), "a name has 70000 bytes"),
    *(
        (named(name), "is not UTF-8")
        for name in (b"\x80", b"\xc3", b"\xc3(", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80")
    ),
    (Contents(outputs=[(b"y", 0)]), "output 0: it refers to variable 0, but only 0 are defined"),
    (one_op(b"relu", [1]), "instruction 0: it refers to variable 1, but only 1 are defined"),
    (one_op(b"system"), "instruction 0: unknown op 'system'"),
    (one_op(b"relu", [0, 0]), "relu: takes 1 tensors, got 2"),
    (one_op(b"concat", []), "'xs' must hold at least one tensor"),
    (one_op(b"relu", results=[("float32", [5])]), "gives (float32[4]), but its results are listed"),
    (one_op(b"relu", results=[VECTOR] * 2), "listed as (float32[4], float32[4])"),
    (one_op(b"softmax"), "softmax: argument 'axes' is missing"),
    (one_op(b"softmax", attributes=[(b"axes", real(0))]), "'axes' must be a list of integers"),
    (one_op(b"softmax", attributes=[(b"axes", ("ints", [1]))]), "axis 1, which is out of range"),
    (one_op(b"softmax", attributes=[(b"axes", ("ints", [0]))] * 2), "'axes' is given twice"),
    (with_note(("tensor", 0)), "it refers to tensor 0, but only 0 are defined"),
    (with_note(("scalar", ("bool", b"\2"))), "a bool is 2"),
    (
        one_op(
            b"split",
            attributes=[(b"axis", integer(0)), (b"num_or_sections", ("ints", [2**20]))],
            inputs=[("int8", [2**20] + [1] * 31)],
        ),
        "asks for 1048576 parts, but 1 results are listed",
    ),
    (
        one_op(b"dropout_draw_mask", [], [(b"shape", ("ints", [4]))], [MASK]),
        "'dropout_prob' is missing",
    ),
    (
        one_op(b"dropout_draw_mask", [], [(b"shape", ("ints", [4])), *DROPOUT[:2]], [MASK]),
        "'seed' is missing",
    ),
    (one_op(b"dropout_apply_mask", [0, 0], DROPOUT), "'mask' must be uint8"),
    (
        one_op(b"dropout_apply_mask", [0, 1], DROPOUT, inputs=[VECTOR, ("uint8", [5])]),
        "'mask' must have the shape of 'x'",
    ),
    (
        one_op(b"dropout", [0], [*DROPOUT[:4], (b"stream", integer(2**63 - 1))], [VECTOR, MASK]),
        "'stream' must be at most 2^62",
    ),
]


@pytest.mark.parametrize(("contents", "message"), INVALID, ids=[message for _, message in INVALID])
def test_invalid_contents_with_a_right_checksum_are_refused(path, contents, message):
    assert_refused(path, layout.write(contents), message)


def test_unknown_kind_of_attribute_is_refused(path):
    body = layout.body_of(layout.write(with_note(("text", b"")))).replace(b"note\2", b"note\7")
    assert_refused(path, layout.sealed(body), "no kind of attribute has the code 7")


def test_stray_attribute_does_not_reach_the_halves_of_an_unfused_dropout():
    b = NetBuilder()
    x = b.create_input("float32", [4], "x")
    out, _ = b.dropout(x, 0.0)
    program = b.build()
    program[0].set_attr("shape", [7])
    (result,) = program.build_and_get_output(DefaultHostTarget(), [x], [iota(4)], [out], ["DCE"])
    assert result.numpy().tolist() == [0, 1, 2, 3]
