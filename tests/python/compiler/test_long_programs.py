"""Long programs give right results, and the code made for them grows no faster than they do."""

import re

import numpy as np
import pytest

import cinn
import scaling
from support.programs import check, explain
from support.samples import whole_numbers
from support.targets import chosen_target


def recorded(shape, ops):
    b = scaling.InCinn()
    outputs = shape(b, ops)
    return b, (b.build(), b.inputs, outputs, chosen_target())


def kernels_in(listing):
    return [text.strip() for text in re.split(r"(?m)^kernel \d+.*\n", listing)[1:]]


@pytest.mark.parametrize("name", scaling.SHAPES)
def test_each_shape_of_graph_matches_numpy(name):
    b, arguments = recorded(scaling.SHAPES[name], 48)
    scaling.check_results(cinn.compile(*arguments)(*b.arrays), name, 48)


def test_a_chain_of_views_is_cut_before_its_indices_grow():
    _, arguments = recorded(scaling.views, 100)
    kernels = kernels_in(cinn.explain(*arguments, stage="kernels"))
    divisions = [[len(re.findall(" [/%] ", line)) for line in k.splitlines()] for k in kernels]
    assert max(max(lines) for lines in divisions) <= 100
    assert max(sum(lines) for lines in divisions) <= 256


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_the_parts_of_a_split_share_their_code(dtype):
    def program(b, x):
        return b.split(x, [40], 1)

    width = 48 // np.dtype(dtype).itemsize  # Every fourth part is aligned alike.
    x = whole_numbers(dtype, [3, 40 * width], -100, 100)
    assert len(set(kernels_in(explain("ir", program, x)))) == 4
    check(program, x)


def test_parts_are_read_backwards_and_from_a_temporary():
    def program(b, x):
        stored = b.cumsum(x, 0)
        parts = [b.slice(stored, [0], [start], [start + 21]) for start in range(0, 180, 23)]
        return [b.subtract(b.reverse(part, [0]), part) for part in parts]

    check(program, whole_numbers("int32", [200], -100, 100))


def test_reading_back_many_assignments():
    """The earliest rows lie deeper than a view is followed."""
    b, arguments = recorded(scaling.reading_back, 140)
    assert "= overlay" in cinn.explain(*arguments, stage="primitives")
    scaling.check_results(cinn.compile(*arguments)(*b.arrays), "reading_back", 140)


@pytest.mark.host_only
@pytest.mark.parametrize(("name", "ops"), [("chain", 4000), ("gradient", 1000)])
def test_no_step_recurses_along_the_program(name, ops):
    """The process would end if a step overflowed its thread's small stack."""
    assert scaling.measure_apart(name, ops)["compile"] > 0
