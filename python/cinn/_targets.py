"""Which targets can run, and the current one."""

import copy

from cinn._core import DefaultHostTarget, DefaultNVGPUTarget, Target


def is_compiled_with_cuda() -> bool:
    """True if the NVGPU target can be used. There is no CUDA backend yet."""
    return False


def is_compiled_with_cudnn() -> bool:
    """True if convolution and pooling work on the GPU. There is no CUDA backend yet."""
    return False


def DefaultTarget() -> Target:
    """The GPU if it can be used, and otherwise the host."""
    return DefaultNVGPUTarget() if is_compiled_with_cuda() else DefaultHostTarget()


_current = DefaultTarget()


def get_target() -> Target:
    """The target last given to `set_target`, and at first `DefaultTarget()`."""
    return copy.copy(_current)


def set_target(target: Target) -> None:
    """Sets what `get_target` returns."""
    global _current
    if not isinstance(target, Target):
        raise TypeError(f"set_target: expected a Target, got {type(target).__name__}")
    _current = copy.copy(target)
