"""Tiles of sums that need all of AVX2's 16 registers."""

import re

import numpy as np
import pytest

from support.compare import EQUAL
from support.processes import run_python
from support.processors import can_run
from support.programs import check, explain

pytestmark = [
    pytest.mark.host_only,
    pytest.mark.skipif(not can_run("x86-64-v3"), reason="this processor has no AVX2"),
]

# The number of filters, the side of the input, the stride and the padding of a 3x3 convolution.
CONVOLUTIONS = {
    "shared_scalars": (8, 38, 1, 0),
    "overlapping_windows": (64, 56, 2, 1),
    "edges_of_two_rows": (64, 14, 1, 1),
    "edges_of_one_row": (64, 7, 1, 1),
}


def check_convolution(name):
    filters, side, stride, padding = CONVOLUTIONS[name]
    rng = np.random.default_rng(0)
    x = rng.integers(-2, 3, (2, 64, side, side)).astype(np.float32)
    w = rng.integers(-2, 3, (filters, 64, 3, 3)).astype(np.float32)

    def program(b, x):
        return b.conv2d(x, b.constant(w), [stride, stride], [padding, padding])

    check(program, x, tolerance=EQUAL)
    blocks = re.split(r"(?m)^\.LBB|^\tj", explain("asm", program, x))
    loops = "".join(block for block in blocks if "vfmadd" in block)
    # The other two forms overwrite a factor.
    assert set(re.findall(r"vfmadd(\d+)ps", loops)) == {"231"}
    assert not re.search(r"%ymm\d+, -?\d*\(%rsp\)", loops), loops


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_sums_are_right_and_stay_in_their_registers(name):
    script = f"from compiler.test_register_tiles import *; check_convolution({name!r})"
    done = run_python("-c", script, CINN_CPU="x86-64-v3")
    assert done.returncode == 0, done.stdout
