"""Loads a seed's file. That must raise ValueError, or give a program that works."""

import ast
import contextlib
import copy
import math
import re
import resource
import traceback

import numpy as np

import cinn
from cinn import _core
from cinn.frontend import NetBuilder, Program
from saving import layout
from saving.mutated_files import mutations
from support.processes import status_bytes

_SPARE_BYTES = 64 << 20  # The files have a few thousand, but guard pages take 8 MiB a tensor.
_MOST_ELEMENTS_RUN = 1 << 16


@contextlib.contextmanager
def little_memory():
    """Make a large allocation raise MemoryError, even if nothing touches it."""
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (status_bytes("VmSize") + _SPARE_BYTES, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


def outcome(seed, path, compiles=True):
    """Return "refused", "loaded", "ran", or what went wrong. Without `compiles`, it only plans."""
    try:
        program = _load_seed(seed, path)
        return "refused" if isinstance(program, ValueError) else _use(program, compiles)
    except Exception:
        return traceback.format_exc(limit=-2)[-600:]


def _load(saved, path):
    path.write_bytes(saved)
    try:
        with little_memory():
            return Program.load(path)
    except ValueError as error:
        if type(error) is not ValueError or not str(error).startswith(f"load: '{path}' "):
            raise
        return error


def _load_seed(seed, path):
    if seed % 8 == 0:
        refusal = _load(mutations.damaged_file(seed), path)
        assert isinstance(refusal, ValueError), "a damaged file loaded"
        assert "is invalid" not in str(refusal), refusal
        return refusal
    if seed % 8 < 3:
        return _load(mutations.resealed_file(seed), path)

    contents = mutations.changed_contents(seed)
    first = _load(layout.write(contents), path)
    # Most changes give the results other types. With those listed, they get past the loader.
    if given := re.search(r" gives \((.*)\), but its results are listed", str(first)):
        types = re.findall(r"(\w+)(\[.*?\])", given[1])
        mutations.with_results(contents, [(dtype, ast.literal_eval(s)) for dtype, s in types])
        return _load(layout.write(contents), path)
    return first


def _use(program, compiles):
    inputs, outputs = program.get_inputs(), program.get_outputs()
    variables = [*inputs, *(y for instruction in program for y in instruction.get_outputs())]
    assert all(variable.id() for variable in variables)
    assert len(program.get_output_names()) == len(outputs)
    assert str(_core._decode(_core._encode(program))) == str(program)

    host = cinn.DefaultHostTarget()
    cinn.explain(program, inputs, outputs, "cuda", stage="cuda")
    copy.copy(program).apply_pass([], host)
    _differentiate(program)
    is_small = all(math.prod(each.shape()) <= _MOST_ELEMENTS_RUN for each in variables)
    if not (compiles and is_small):
        cinn.explain(program, inputs, outputs, stage="ir")
        return "loaded"

    feeds = [np.ones(x.shape(), x.type().replace("bfloat16", "uint16")) for x in inputs]
    with contextlib.suppress(IndexError):  # 1 is no index into a short axis.
        results = cinn.compile(program, inputs, outputs)(*feeds)
        assert [list(y.shape) for y in results] == [y.shape() for y in outputs]
        program.build_and_get_output(host, inputs, feeds, outputs, passes=["DCE"])  # Unfused.
    return "ran"


def _differentiate(program):
    """Gradient rules read attributes too. They may refuse, but not fail in another way."""
    b = NetBuilder()
    inputs = [b.create_input(x) for x in program.get_inputs()]
    with contextlib.suppress(ValueError):
        for instruction in program:
            b.append_instruction(instruction)
        outputs = [y for y in program.get_outputs() if "float" in y.type()]
        b.grad(outputs, [x for x in inputs if "float" in x.type()])
