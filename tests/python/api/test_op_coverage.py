"""Every op of NetBuilder has a docstring, a type stub, a sweep and a reference."""

import ast
import json
import re
from pathlib import Path

import pytest

from cinn import _core
from cinn.frontend import NetBuilder
from support.processes import run_python
from support.reference import NumpyBuilder

TESTS = Path(__file__).parents[1]
NOT_OPS = {"name", "build", "append_instruction", "create_input", "grad"}
OPS = {name for name in vars(NetBuilder) if not name.startswith("_")} - NOT_OPS
# A sweep runs an op on at least this many combinations of dtypes and shapes.
FEWEST_CALLS = 3


def has_prose(name, docstring):
    """pybind11 writes the signatures there even if it is given no text."""
    generated = rf"^((\d\. )?{name}\(.*|Overloaded function\.)$"
    return bool(re.sub(generated, "", docstring or "", flags=re.MULTILINE).strip())


def stubbed_ops(stubs):
    (builder,) = (n for n in ast.parse(stubs).body if getattr(n, "name", "") == "NetBuilder")
    return {
        method.name
        for method in builder.body
        if method.returns and all(argument.annotation for argument in method.args.args[1:])
    }


def swept_ops(folder, tmp_path):
    result = tmp_path / "census.json"
    process = run_python(TESTS / "sweep_census.py", folder, result)
    assert process.returncode == 0, process.stdout
    return {op for op, calls in json.loads(result.read_text()).items() if calls >= FEWEST_CALLS}


def test_every_op_has_a_docstring():
    assert {op for op in OPS if not has_prose(op, getattr(NetBuilder, op).__doc__)} == set()


def test_every_op_has_a_stub():
    assert OPS - stubbed_ops((Path(_core.__file__).parent / "_core.pyi").read_text()) == set()


def test_every_op_has_a_sweep(tmp_path):
    assert OPS - swept_ops(TESTS / "ops", tmp_path) == set()


def test_every_op_has_a_reference():
    assert {op for op in OPS if not hasattr(NumpyBuilder, op)} == set()


@pytest.mark.parametrize(
    "docstring",
    [
        None,
        "f(self) -> int\n",
        "f(*args)\nOverloaded function.\n\n1. f(self) -> int\n\n2. f(self, x)",
    ],
)
def test_signatures_alone_are_no_docstring(docstring):
    assert not has_prose("f", docstring)


def test_stub_without_types_does_not_count():
    stubs = """class NetBuilder:
        def exp(self, x: Variable) -> Variable: ...
        def log(self, x) -> Variable: ...
        def sin(self, x: Variable): ...
    """
    assert stubbed_ops(stubs) == {"exp"}


SHAM_SWEEPS = """
import numpy as np
import pytest

from support.programs import check, compile_program, record

@pytest.fixture(params=[1, 2, 3])
def x(request):
    return np.ones(request.param)

def test_real_sweep(x):
    check(lambda b, x: b.relu(x), x)

def test_only_named(x):
    assert x.size, "b.exp(x)"

def test_only_recorded(x):
    record(lambda b, x: b.log(x), x)

def test_only_compiled(x):
    assert compile_program(lambda b, x: b.sin(x), x).num_kernels == 1

def test_result_unused(x):
    check(lambda b, x: [b.cos(x), b.relu(x)][1], x)

def test_always_the_same_call(x):
    check(lambda b, x: b.tan(x), np.ones(3))

@pytest.mark.skip
def test_skipped(x):
    check(lambda b, x: b.tanh(x), x)
"""


def test_only_a_real_sweep_counts(tmp_path):
    (tmp_path / "test_sham.py").write_text(SHAM_SWEEPS)
    assert swept_ops(tmp_path, tmp_path) == {"relu"}
