"""What is loaded is what was saved, bit for bit."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder, Program
from compiler.random_programs.generator import generate
from saving import layout
from saving.fixture_programs import ARRAYS, FOLDER, expected_results
from saving.running import compiled, named_results
from support.dtypes import ALL
from support.processes import run_python
from support.samples import random_bits, special_values

NAMES = ["名前", "a\0b", "\U0010ffff\ud7ff\x80", "../up", 'quote"\n%s{0}', "é" * 2**15]
SIGNALLING_NAN = struct.unpack("<d", struct.pack("<Q", 0xFFF0_0000_DEAD_BEEF))[0]


def reloaded(program, path):
    program.save(path)
    return Program.load(path)


def test_constants_of_every_dtype_keep_their_bits(builder, path):
    arrays = {
        dtype: np.concatenate([special_values(dtype), random_bits(dtype, [2001])]) for dtype in ALL
    }
    arrays |= {"0-D": np.array(-0.0), "empty": np.zeros([2, 0, 3], "int8")}
    arrays["rank 32"] = np.ones([1] * 31 + [2], "int16")
    arrays["several pieces"] = random_bits("uint8", [2**19 + 5])
    program = builder.build(outputs={name: builder.constant(x) for name, x in arrays.items()})
    results = named_results(reloaded(program, path))
    stored = layout.read(path.read_bytes()).tensors
    for (name, array), tensor in zip(arrays.items(), stored, strict=True):
        assert tensor == ((array.dtype.name, list(array.shape)), array.tobytes())
        assert (results[name].shape, results[name].tobytes()) == (array.shape, array.tobytes())


def test_attributes_keep_their_bits(builder, path):
    builder.fill_constant([1], -0.0, dtype="bfloat16")
    builder.fill_constant([1], 2**64 - 1, dtype="uint64")
    program = builder.build()
    notes = {
        "int32": -(2**63),
        "fp32": SIGNALLING_NAN,
        "str": "a\0é",
        "int32s": [2**63 - 1, -(2**63), 2**53 + 1],
        "fp32s": [-0.0, SIGNALLING_NAN, 5e-324],
        "strs": ["", "名前"],
    }
    for kind, value in notes.items():
        program[0].set_attr(kind, value)
    loaded = reloaded(program, path)
    saved = path.read_bytes()

    first, second = (dict(each.attributes) for each in layout.read(saved).instructions)
    assert first[b"value"] == ("scalar", ("bfloat16", b"\x00\x80"))
    assert second[b"value"] == ("scalar", ("uint64", b"\xff" * 8))
    assert first[b"fp32"] == layout.real(SIGNALLING_NAN)
    assert struct.pack("<3d", *loaded[0].get_attr_fp32s("fp32s")) == struct.pack(
        "<3d", *notes["fp32s"]
    )
    for kind in ("int32", "str", "int32s", "strs"):
        assert getattr(loaded[0], f"get_attr_{kind}")(kind) == notes[kind]
    loaded.save(path)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("name", NAMES, ids=lambda name: ascii(name[:8]))
def test_any_text_is_a_name(builder, path, name):
    x = builder.create_input("int32", [], name)
    loaded = reloaded(builder.build(outputs={name: x + builder.constant(2, name, "int32")}), path)
    assert loaded[0].get_outputs()[0].id() == name
    assert named_results(loaded, **{name: np.int32(5)}) == {name: [7]}


def test_variables_with_one_id_stay_apart(builder, path):
    x = builder.create_input("int64", [1], "same")
    first, second = builder.constant(10, "same"), builder.constant(3, "same")
    loaded = reloaded(builder.build(outputs=[first - second, x, second, x]), path)
    assert loaded.get_output_names()[1:] == ["same"] * 3
    assert np.concatenate(compiled(loaded)(np.array([1]))).tolist() == [7, 1, 3, 1]


def test_unused_inputs_and_instructions_are_saved(builder, path):
    x, _ = (builder.create_input("float32", [2], name) for name in "xy")
    builder.exp(x)
    program = builder.build(outputs=[])
    loaded = reloaded(program, path)
    assert (str(loaded), loaded.get_outputs()) == (str(program), [])


def test_program_that_passes_emptied_is_saved(builder, path):
    x = builder.create_input("int8", [], "x")
    builder.abs(x)
    program = builder.build()
    program.apply_pass(["x"], cinn.DefaultHostTarget())
    assert program.size() == 0
    assert named_results(reloaded(program, path), np.int8(-3)) == {"x": -3}


def test_constants_that_share_elements_share_them_in_the_file(path):
    type_ = ("int32", [1000])
    contents = layout.Contents(
        tensors=[(type_, np.arange(1000, dtype="int32").tobytes())],
        instructions=[
            layout.Instruction(b"constant", [], [(b"value", ("tensor", 0))], [(name, type_)])
            for name in (b"first", b"tied")
        ],
    )
    path.write_bytes(layout.write(contents))
    Program.load(path).save(path)
    assert layout.read(path.read_bytes()) == contents


def test_loaded_variables_keep_their_types(affine, path):
    loaded = reloaded(affine, path)
    for variable in (loaded.get_inputs()[0], loaded.get_outputs()[0]):
        with pytest.raises(ValueError, match="already recorded"):
            variable.set_shape([1000, 3])


def slope_of_first_output(loaded, array):
    b = NetBuilder()
    x = b.create_input(loaded.get_inputs()[0])
    for instruction in loaded:
        b.append_instruction(instruction)
    return compiled(b.build(outputs=b.grad(loaded.get_outputs()[0], x)))(array)[0]


def test_loaded_program_can_be_extended_and_differentiated(affine, path):
    slope = slope_of_first_output(reloaded(affine, path), ARRAYS["features"])
    assert slope.tolist() == [[0, 2.5, 3]] * 2


def test_halves_of_a_dropout_can_be_differentiated():
    slope = slope_of_first_output(Program.load(FOLDER / "v1_dropout_halves.cinn"), ARRAYS["x"])
    np.testing.assert_allclose(slope, expected_results("v1_dropout_halves")["dropout[1]"] / 0.6)


def test_long_chain_needs_no_deep_stack(builder, path):
    x = builder.create_input("int32", [1], "x")
    for _ in range(50_000):
        x = builder.negative(x)
    loaded = reloaded(builder.build(), path)
    assert (loaded.size(), loaded.get_output_names()) == (50_000, [x.id()])


@pytest.mark.parametrize("seed", [seed for seed in range(48) if seed % 8 != 3])
def test_random_program_survives(seed, path):
    script = generate(seed)
    arrays = script.arrays()
    b = NetBuilder()
    inputs = [b.create_input(x.dtype.name, x.shape, "") for x in arrays]
    program = b.build(outputs=script.program(b, *inputs))
    loaded = reloaded(program, path)
    assert str(loaded) == str(program)
    assert loaded.get_output_names() == program.get_output_names()
    before, after = (cinn.explain(p, p.get_inputs(), p.get_outputs()) for p in (program, loaded))
    assert after == before
    if seed < 12:  # Machine code costs far more than the loops' text.
        feeds = [x.view("uint16") if x.dtype.name == "bfloat16" else x for x in arrays]
        before, after = ([y.tobytes() for y in compiled(p)(*feeds)] for p in (program, loaded))
        assert after == before


PEAK_OF_SAVING_AND_LOADING = """
import sys
from pathlib import Path
from cinn.frontend import Program
from support.processes import status_bytes

before = status_bytes("VmRSS")
Program.load(sys.argv[1]).save(sys.argv[1])
print((status_bytes("VmHWM") - before) / Path(sys.argv[1]).stat().st_size)
"""


def test_weights_are_in_memory_once(builder, path):
    for _ in range(3):
        builder.constant(np.ones(2**22))
    builder.build().save(path)
    process = run_python("-c", PEAK_OF_SAVING_AND_LOADING, path)
    path.unlink()
    assert process.returncode == 0, process.stdout
    assert 0.9 < float(process.stdout) < 1.1


def test_documented_example_runs(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "saving.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.S)
    process = run_python("-c", example, cwd=tmp_path)
    assert process.returncode == 0, process.stdout
