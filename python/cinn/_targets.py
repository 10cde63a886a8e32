"""Which targets can run, and the current one."""

import copy

from cinn import _core, _nvrtc
from cinn._core import DefaultHostTarget, DefaultNVGPUTarget, Target

_core._set_nvrtc_folders(_nvrtc.wheel_folders())


def is_compiled_with_cuda() -> bool:
    """True if the NVGPU target can be used: there are a driver, a suitable GPU and NVRTC.

    Asking starts the CUDA driver, which a process forked later cannot use.
    """
    return _core._is_available(DefaultNVGPUTarget())


def is_compiled_with_cudnn() -> bool:
    """True if convolution and pooling work on the GPU. They need no cuDNN."""
    return is_compiled_with_cuda()


def DefaultTarget() -> Target:
    """The GPU if it can be used, and otherwise the host."""
    return DefaultNVGPUTarget() if is_compiled_with_cuda() else DefaultHostTarget()


# None stands for DefaultTarget(), so that importing cinn does not start the CUDA driver.
_current: Target | None = None


def get_target() -> Target:
    """The target last given to `set_target`, and at first `DefaultTarget()`."""
    return DefaultTarget() if _current is None else copy.copy(_current)


def set_target(target: Target) -> None:
    """Sets what `get_target` returns."""
    global _current
    if not isinstance(target, Target):
        raise TypeError(f"set_target: expected a Target, got {type(target).__name__}")
    _current = copy.copy(target)
