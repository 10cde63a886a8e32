"""Test operators against a reference computed by NumPy, Paddle or PyTorch, and scan passes.

`python -m cinn.testing FILE` runs a test script, and pytest collects each case that a
`TestCaseHelper` generates. None of the reference frameworks has to be installed.
"""

from cinn.testing._auto_scan import IgnoreReasons, PassAutoScanTest
from cinn.testing._bfloat16 import convert_float_to_uint16, convert_uint16_to_float
from cinn.testing._declarative import skip_check_grad_ci
from cinn.testing._op_test import OpTest, OpTestTool
from cinn.testing._pass_test import FusionTest, PassTest
from cinn.testing._program_config import OpConfig, ProgramConfig, TensorConfig
from cinn.testing._run import run_test
from cinn.testing._sweep import TestCaseHelper

__all__ = [
    "FusionTest",
    "IgnoreReasons",
    "OpConfig",
    "OpTest",
    "OpTestTool",
    "PassAutoScanTest",
    "PassTest",
    "ProgramConfig",
    "TensorConfig",
    "TestCaseHelper",
    "convert_float_to_uint16",
    "convert_uint16_to_float",
    "run_test",
    "skip_check_grad_ci",
]
