"""The options of each command, on saved programs."""

import re
from pathlib import Path

import numpy as np
import pytest

import cinn
from cinn._cli import timing
from cinn.frontend import NetBuilder, Program


def test_version_is_the_packages(succeeds):
    assert succeeds("--version") == f"cinn {cinn.__version__}\n"


@pytest.mark.parametrize("name", ["run", "bench", "explain", "save"])
def test_manual_has_every_option_of_the_help(command, capsys, name):
    with pytest.raises(SystemExit, match="0"):
        command(name, "--help")
    options = set(re.findall(r"--\w+", capsys.readouterr().out)) - {"--help"}
    manual = (Path(__file__).parents[3] / "docs" / "cli.md").read_text()
    assert options
    assert options <= set(re.findall(r"--\w+", manual))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "expected a command: run, bench, explain, save"),
        ("walk", "invalid choice: 'walk'"),
        ("run", "required: MODEL; see `cinn run --help`"),
        ("run m -o out.txt", "must end in .npy or .npz"),
        ("run m --\x1b[2J", r"unrecognized arguments: --\x1b[2J"),
        ("bench m --seconds nan", "must be a number, 0 or more"),
        ("bench m --shape x=1,-2", "must be like 1,128"),
        (f"bench m --threads {2**70}", "must be a small whole number"),
        ("explain m --stage source", "invalid choice: 'source'"),
        ("save m", "required: -o"),
    ],
)
def test_bad_usage_has_status_2(fails, line, message):
    assert message in fails(*line.split(), status=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run absent.onnx", "absent.onnx: No such file or directory"),
        ("run .", ". is not a regular file"),
        ("run x.npy sub.cinn", "x.npy holds arrays"),
        ("run cut.cinn", "truncated"),
        ("run sub.cinn -o absent/out.npy", "absent: No such directory"),
        ("explain sub.cinn --svg .", ".: Is a directory"),
        ("explain sub.cinn --target tpu", "must be 'host', 'cuda'"),
        ("explain sub.cinn --stage ptx", "got 'ptx'"),
        ("bench sub.cinn --threads 0", "1024"),
        ("bench sub.cinn --shape 4,3", "input 'x' must be float32[3, 4], got [4, 3]"),
        ("save sub.cinn -o ./sub.cinn", "is the model itself"),
        ("explain sub.cinn --svg sub.cinn", "is the model itself"),
    ],
)
def test_failure_has_status_1(fails, operands, line, message):
    Path("cut.cinn").write_bytes(Path("sub.cinn").read_bytes()[:-9])
    assert message in fails(*line.split())


def test_error_of_a_call_leaves_no_output(fails):
    b = NetBuilder("lookup")
    b.gather(b.constant(np.ones(3, np.float32)), b.create_input("int64", [1], "i"))
    b.build().save("lookup.cinn")
    np.save("i.npy", [7])
    assert "7" in fails("run", "lookup.cinn", "i.npy", "-o", "out.npy")
    assert not Path("out.npy").exists()


def test_bench_says_what_it_timed(succeeds, operands):
    out = succeeds("bench", "sub.cinn", "y=y.npy", "--seconds=0", "--threads=1", "--profile")
    time = r" +\d+\.\d\d (us|ms|s)"
    expected = [
        r"x  float32\[3, 4\]  made up",
        r"y  float32\[3, 4\]",
        "",
        f"load{time}",
        f"compile{time} +1 kernel, 0 bytes of workspace",
        f"first call{time}",
        f"call{time} +median of 1 call on 1 thread",
        f"fastest{time}",
        f"slowest{time}",
        "",
        "kernel .* ops",
        " +0 .* subtract",
        " total .*",
    ]
    assert re.fullmatch("\n".join(expected) + "\n", out), out


def test_bench_makes_up_every_dtype(succeeds):
    b = NetBuilder("all")
    for dtype in ["bool", "uint8", "float16", "bfloat16", "float32", "float64"]:
        b.identity(b.create_input(dtype, [], f"scalar {dtype}"))
        b.identity(b.create_input(dtype, [2, 0], f"empty {dtype}"))
    b.gather(b.create_input("float32", [1], "table"), b.create_input("int64", [50], "index"))
    b.build().save("all.cinn")
    assert succeeds("bench", "all.cinn", "--seconds", "0").count("made up") == 14


@pytest.mark.parametrize("cost", [2**-20, 0.25])
def test_calls_are_timed_one_by_one_or_in_groups(monkeypatch, cost):
    calls = []
    monkeypatch.setattr(timing.time, "perf_counter", lambda: len(calls) * cost)
    times = timing.time_calls(lambda: calls.append(None), seconds=4096 * cost)
    assert times == (len(calls), cost, cost, cost)
    assert 4096 <= len(calls) < 4096 * 1.1


@pytest.mark.parametrize("stage", [None, "primitives", "asm"])
def test_explain_prints_the_stage(succeeds, operands, stage):
    program = Program.load("sub.cinn")
    ends = program.get_inputs(), program.get_outputs()
    expected = cinn.explain(program, *ends, stage=stage or "kernels")
    out = succeeds("explain", "sub.cinn", *(["--stage", stage] if stage else []))
    assert out.split() == expected.split()
