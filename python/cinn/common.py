"""Element types and targets."""

from cinn._core import DefaultHostTarget, DefaultNVGPUTarget, Target, reset_name_id
from cinn._targets import (
    DefaultTarget,
    get_target,
    is_compiled_with_cuda,
    is_compiled_with_cudnn,
    set_target,
)
from cinn._types import BFloat16, Bool, Float, Float16, Int, String, Type, UInt, Void, type_of

__all__ = [
    "BFloat16",
    "Bool",
    "DefaultHostTarget",
    "DefaultNVGPUTarget",
    "DefaultTarget",
    "Float",
    "Float16",
    "Int",
    "String",
    "Target",
    "Type",
    "UInt",
    "Void",
    "get_target",
    "is_compiled_with_cuda",
    "is_compiled_with_cudnn",
    "reset_name_id",
    "set_target",
    "type_of",
]
