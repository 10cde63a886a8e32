"""`CINN_CPU`, and the code that each processor gets."""

import platform
import re

import numpy as np
import pytest

import cinn
from support.processes import run_python
from support.processors import LEVELS, can_run
from support.programs import record

pytestmark = pytest.mark.host_only

PRINT_ASSEMBLY = """
import cinn
b = cinn.frontend.NetBuilder("test")
x = b.create_input("float32", [256], "x")
y = b.floor(b.exp(x))
print(cinn.explain(b.build(), inputs=[x], outputs=[y], stage="asm"))
"""
MARKS = {"xmm", "roundps", "ymm", "vfmadd", "zmm"}
EXPECTED_MARKS = {
    "x86-64": {"xmm"},
    "x86-64-v2": {"xmm", "roundps"},
    "x86-64-v3": {"roundps", "ymm", "vfmadd"},
    "x86-64-v4": {"vfmadd", "zmm"},
}


@pytest.mark.parametrize("level", LEVELS)
def test_level_is_used_or_refused(level):
    done = run_python("-c", PRINT_ASSEMBLY, CINN_CPU=level)
    if can_run(level):
        assert done.returncode == 0, done.stdout
        assert {mark for mark in MARKS if mark in done.stdout} == EXPECTED_MARKS[level]
    else:
        assert f"CINN_CPU is {level}, which this processor cannot run" in done.stdout


def test_unknown_name_is_refused_until_it_is_corrected():
    script = (
        "import os\n"
        f"try: exec({PRINT_ASSEMBLY!r})\n"
        "except ValueError as error: print(error)\n"
        f"del os.environ['CINN_CPU']\n{PRINT_ASSEMBLY}"
    )
    done = run_python("-c", script, CINN_CPU="avx2")
    assert done.returncode == 0, done.stdout
    assert f"CINN_CPU must be one of {', '.join(LEVELS)}; got 'avx2'" in done.stdout


@pytest.mark.skipif(platform.machine() != "aarch64", reason="names AArch64's registers")
def test_product_on_aarch64_keeps_more_than_16_sums_in_registers():
    x = np.zeros((240, 240), np.float32)
    program, signature = record(lambda b, x, y: b.matmul(x, y), x, x)
    assembly = cinn.explain(program, **signature, stage="asm")
    assert len(set(re.findall(r"fmla\s+v(\d+)\.4s", assembly))) > 16
