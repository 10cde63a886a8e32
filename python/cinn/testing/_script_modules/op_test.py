"""The part of `cinn.testing` that scripts import as `op_test`."""

from cinn.testing import (
    OpTest,
    OpTestTool,
    convert_float_to_uint16,
    convert_uint16_to_float,
    skip_check_grad_ci,
)

__all__ = [
    "OpTest",
    "OpTestTool",
    "convert_float_to_uint16",
    "convert_uint16_to_float",
    "skip_check_grad_ci",
]
