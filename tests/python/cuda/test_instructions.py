"""Instructions that NVRTC must choose, since the emulator's results would not show a slow one."""

import re

import numpy as np
import pytest

from support.programs import explain

pytestmark = pytest.mark.cuda


def ptx_of(program, *arrays):
    return explain("ptx", program, *arrays)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "float64"])
def test_reversed_rows_are_read_128_bits_at_a_time(dtype):
    ptx = ptx_of(lambda b, x: b.reverse(x, [1]), np.zeros([64, 1024], dtype))
    loads = re.findall(r"\bld\.global\S*?(?:\.v(\d))?\.[bfsu](\d+)\s", ptx)
    assert {int(lanes or 1) * int(bits) for lanes, bits in loads} == {128}


def test_bfloat16_is_rounded_by_one_instruction_from_sm_80_on():
    ptx = ptx_of(lambda b, x: b.cast(x, "bfloat16"), np.zeros([1024], "float32"))
    architecture = int(re.search(r"\.target sm_(\d+)", ptx)[1])
    assert ("cvt.rn.bf16.f32" in ptx) == (architecture >= 80)
