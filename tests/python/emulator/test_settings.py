"""The emulator's environment variables. It reads them once, so each test starts a process."""

import pytest

from support.emulator import emulator_environment
from support.processes import run_python

# Prints the last of 2 blocks of 64 threads to run.
LAST_WRITER = """
import numpy as np
from emulator.raw_driver import RawDriver
source = 'extern "C" __global__ void kernel(int* x) { *x = blockIdx.x * 64 + threadIdx.x; }'
with RawDriver().context() as driver:
    print("last:", driver.run(driver.load(source, "kernel"), 2, 64, [np.int32([-1])])[0][0])
"""


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ({"order": "forward"}, "last: 127"),
        ({"order": "reverse"}, "last: 0"),
        ({"order": "both"}, "a race"),
        ({"order": "sideways"}, "CINN_EMULATOR_ORDER must be"),
        ({"devices": 0}, "CUDA_ERROR_NO_DEVICE"),
        ({"memory": 3}, "CUDA_ERROR_OUT_OF_MEMORY"),
        ({"memory": "4G"}, "CINN_EMULATOR_MEMORY must be a whole number"),
        ({"max_grid": 1}, "cannot launch 2 blocks"),
        ({"arch": 86}, "sm_90 cannot run on sm_86"),
    ],
    ids=str,
)
def test_setting(settings, outcome):
    assert outcome in run_python("-c", LAST_WRITER, **emulator_environment(**settings)).stdout
