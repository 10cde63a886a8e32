"""How `cinn run` reads its inputs and writes its outputs."""

import os
import pickle
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from cinn.frontend import NetBuilder


def save_identities(dtype, shape, input_names, output_names):
    """Output i of same.cinn is input i."""
    b = NetBuilder("same")
    results = [b.identity(b.create_input(dtype, shape, name)) for name in input_names]
    b.build(outputs=dict(zip(output_names, results, strict=True))).save("same.cinn")


@pytest.mark.parametrize(
    "inputs",
    [
        "x.npy y.npy",
        "y=y.npy x=x.npy",
        "y.npy x=x.npy",
        "named.npz",
        "numbered.npz",
        "compressed.npz",
        "only_y.npz x.npy",
        "x=named.npz y=other_key.npz",
        "fortran.npy swapped.npy",
        "no_suffix a=b.npy",
        "x.npy --threads 1 y.npy",
    ],
)
def test_inputs_reach_their_places(succeeds, operands, inputs):
    x, y = operands
    np.savez("named.npz", y=y, x=x)
    np.savez("numbered.npz", x, y)
    np.savez_compressed("compressed.npz", x=np.asfortranarray(x), y=y.astype(">f4"))
    np.savez("only_y.npz", y=y)
    np.savez("other_key.npz", other=y)
    np.save("fortran.npy", np.asfortranarray(x))
    np.save("swapped.npy", y.astype(">f4"))
    np.save("a=b.npy", y)
    os.link("x.npy", "no_suffix")
    succeeds("run", "sub.cinn", *inputs.split(), "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), x - y, strict=True)


def test_input_may_be_a_pipe(succeeds, operands):
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb") as pipe:
            pipe.write(Path("y.npy").read_bytes())
        succeeds("run", "sub.cinn", "x.npy", f"/dev/fd/{reader}", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), operands[0] - operands[1])


def test_spare_arrays_are_named_and_not_read(command, operands):
    np.savez("all.npz", x=operands[0], y=operands[1], labels=np.array([{}], object))
    status, _, err = command("run", "sub.cinn", "all.npz")
    assert (status, err) == (0, "cinn: warning: all.npz: no input for 'labels'\n")


@pytest.mark.parametrize("stored", [ml_dtypes.bfloat16, np.uint16])
def test_bfloat16_travels_as_its_bits(succeeds, stored):
    values = np.array([1.5, -2], ml_dtypes.bfloat16)
    save_identities("bfloat16", [2], ["x"], ["y"])
    np.save("x.npy", values.view(stored))
    assert succeeds("run", "same.cinn", "x.npy", "-o", "y.npy") == "y  bfloat16[2]  1.5, -2\n"
    np.testing.assert_array_equal(np.load("y.npy"), values.view(np.uint16), strict=True)


@pytest.mark.parametrize(
    ("values", "summary"),
    [
        (np.int64(2**62 + 1), str(2**62 + 1)),
        (np.zeros((2, 0), np.float32), ""),
        (np.arange(9, dtype=np.int8), "min 0, mean 4, max 8"),
        (np.full(8, 60000, np.float16), "min 60000, mean 60000, max 60000"),
        (np.arange(9) > 5, "3 of 9 true"),
        (np.array([np.nan, 1, 2, 3, 4, 5, np.nan]), "min 1, mean 3, max 5, 2 NaN"),
        (np.array([-np.inf, np.inf] * 4), "min -inf, mean nan, max inf"),
        (np.full(7, np.nan), "all NaN"),
    ],
    ids=["scalar", "empty", "integers", "halves", "flags", "some_nan", "infinite", "all_nan"],
)
def test_summary_describes_the_values(succeeds, values, summary):
    save_identities(values.dtype.name, values.shape, ["x"], ["y"])
    np.save("x.npy", values)
    out = succeeds("run", "same.cinn", "x.npy", "-o", "y.npy")
    assert out.rstrip() == f"y  {values.dtype}{list(values.shape)}  {summary}".rstrip()
    np.testing.assert_array_equal(np.load("y.npy"), values, strict=True)


def test_names_become_neither_paths_nor_escapes(succeeds):
    keys = {
        "../up": ".._up",
        "/layer/out": "_layer_out_1",
        "_layer_out": "_layer_out",
        "\x1b[31mred\n": "_[31mred_",
        "file": "file",
        "allow_pickle": "allow_pickle",
        "a": "a",
        "a.npy": "a.npy_7",
        "größe=2": "größe=2",
        "n" * 2**16: "n" * 200,
    }
    save_identities("int32", [], keys, keys)
    np.savez("in.npz", *np.arange(len(keys), dtype=np.int32))
    out = succeeds("run", "same.cinn", "in.npz", "-o", "out.npz")
    assert all(line.isprintable() for line in out.split("\n"))
    assert r"\x1b[31mred\n" in out
    assert "saved as '.._up'" in out
    with np.load("out.npz") as saved:
        assert [int(saved[key]) for key in keys.values()] == list(range(len(keys)))
    # The keys that it writes find the inputs of those names.
    succeeds("run", "same.cinn", "out.npz", "-o", "again.npz")
    with np.load("again.npz") as saved:
        assert [int(saved[key]) for key in keys.values()] == list(range(len(keys)))


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize("file", ["objects.npy", "objects.npz", "plain.pickle"])
def test_nothing_is_unpickled(fails, operands, file):
    objects = np.array([MakesAFolder()])
    np.save("objects.npy", objects)
    np.savez("objects.npz", y=objects)
    Path("plain.pickle").write_bytes(pickle.dumps(objects))
    message = fails("run", "sub.cinn", "x.npy", file)
    assert "never unpickled" in message or "neither a .npy nor a .npz" in message
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("file", ["y.npy", "y.npz"])
def test_every_truncation_is_refused(fails, operands, file):
    np.savez_compressed("y.npz", y=operands[1])
    whole = Path(file).read_bytes()
    for length in range(0, len(whole), 13):
        Path("cut").write_bytes(whole[:length])
        assert "cut" in fails("run", "sub.cinn", "x.npy", "cut")


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("x.npy", "no array is given for 'y' (float32[3, 4])"),
        ("x.npy y.npy x.npy", "no input is left for x.npy; the model takes 'x', 'y'"),
        ("x=x.npy x=y.npy", "input 'x' is given twice"),
        ("z=x.npy", "z=x.npy is no file, and 'z' is no input; the model takes 'x', 'y'"),
        ("absent.npy", "absent.npy: No such file or directory"),
        ("wide.npy", "input 'x' must be float32[3, 4], but wide.npy holds float64[3, 4]"),
        ("turned.npy", "input 'x' must be float32[3, 4], but turned.npy holds float32[4, 3]"),
        ("others.npz", "others.npz holds only 'a', 'b'; the model takes 'x', 'y'"),
        ("x=others.npz", "others.npz holds several arrays, and none is named 'x'"),
        ("text.zip", "text.zip is an archive that holds no NumPy arrays"),
    ],
)
def test_bad_inputs_get_one_line(fails, operands, inputs, message):
    x, y = operands
    np.save("wide.npy", x.astype(np.float64))
    np.save("turned.npy", x.T)
    np.savez("others.npz", a=x, b=y)
    with zipfile.ZipFile("text.zip", "w") as archive:
        archive.writestr("notes.txt", "")
    assert fails("run", "sub.cinn", *inputs.split()) == message


def test_several_outputs_need_an_npz_file(fails, operands):
    save_identities("float32", [3, 4], "xy", "ab")
    assert "2 outputs; use .npz" in fails("run", "same.cinn", "x.npy", "y.npy", "-o", "out.npy")
    assert not Path("out.npy").exists()


def test_output_follows_a_link_and_keeps_the_permissions(succeeds, operands):
    Path("private.npy").touch(0o600)
    Path("link.npy").symlink_to("private.npy")
    succeeds("run", "sub.cinn", "x.npy", "y.npy", "-o", "link.npy")
    np.testing.assert_array_equal(np.load("private.npy"), operands[0] - operands[1])
    assert Path("private.npy").stat().st_mode & 0o777 == 0o600
