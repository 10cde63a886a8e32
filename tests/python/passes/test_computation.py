import gc

import numpy as np
import pytest

from cinn import _core
from cinn.frontend import Computation, NetBuilder
from passes.rewriting import target
from support.samples import iota


@pytest.fixture
def net():
    """A builder of relu(a - b), and that result."""
    builder = NetBuilder("difference")
    a, b = (builder.create_input("float32", [2, 3], name) for name in "AB")
    return builder, builder.relu(a - b)


def options_with(**fields):
    options = Computation.default_compile_options()
    for name, value in fields.items():
        setattr(options, name, value)
    return options


def test_default_options():
    options = Computation.default_compile_options()
    assert isinstance(options, Computation.CompileOptions)
    flags = options.use_decomposer, options.do_prerun, options.use_default_passes
    assert (flags, options.passes) == ((False, True, True), [])


@pytest.mark.parametrize(
    "fields",
    [{}, {"use_decomposer": True}, {"use_default_passes": False}, {"passes": ["AutoCast"]}],
    ids=str,
)
def test_tensors_are_live_across_executions(net, fields):
    builder, out = net
    computation = Computation.compile(target(), builder.build(), options=options_with(**fields))
    a, b, result = (computation.get_tensor(name) for name in ("A", "B", str(out)))
    a.from_numpy(iota(2, 3), target())
    computation.execute()
    np.testing.assert_array_equal(result.numpy(target()), iota(2, 3), strict=True)
    b.from_numpy(np.full(6, 3, "float32"), target())
    computation.execute()
    del computation
    gc.collect()
    assert result.numpy(target()).tolist() == [[0, 0, 0], [0, 1, 2]]


def test_output_is_the_first_result_of_the_last_instruction(net):
    builder, out = net
    row = builder.create_input("float32", [3], "row")
    first, _ = builder.elementwise_add_grad(out, row, out)
    computation = Computation.build_and_compile(target(), builder)
    assert set(computation.get_all_tensor_names()) == {"A", "B", "row", str(first)}
    computation.get_tensor("A").from_numpy(iota(2, 3), target())
    computation.execute()
    assert computation.get_tensor(str(first)).numpy(target()).tolist() == [3, 5, 7]


def test_without_the_default_passes_nothing_is_fused():
    builder = NetBuilder()
    builder.scale(builder.scale(builder.create_input("float32", [2], "x"), 8221), 8231)
    before = _core._compilation_count()
    Computation.build_and_compile(target(), builder, options_with(use_default_passes=False))
    assert _core._compilation_count() - before == 2


def test_mistakes_are_named(net):
    builder, _ = net
    with pytest.raises(ValueError, match=r"no tensor 'C'.*A, B"):
        Computation.build_and_compile(target(), builder).get_tensor("C")
    with pytest.raises(ValueError, match="unknown pass 'Absent'"):
        Computation.build_and_compile(target(), builder, options_with(passes=["Absent"]))
    emptied = builder.build()
    emptied.apply_pass({"A"}, target(), ["DeadCodeEliminate"])
    with pytest.raises(ValueError, match="no instruction"):
        Computation.compile(target(), emptied)
    builder.fill_constant([1], 0, "A")
    with pytest.raises(ValueError, match="named 'A'"):
        Computation.build_and_compile(target(), builder)
