"""Settings that hold for the whole process."""

import operator

from cinn import _core

__all__ = ["clear_seed", "seed", "set_cinn_cudnn_deterministic"]


def seed(seed: int = 0) -> int:
    """Sets the global random seed, unless `seed` is 0, and returns the current one."""
    seed = operator.index(seed)
    if not 0 <= seed < 2**64:
        raise ValueError(f"seed must be from 0 to 2**64 - 1, got {seed}")
    if seed != 0:
        _core._set_random_seed(seed)
    return _core._random_seed()


def clear_seed() -> int:
    """Sets the global random seed to 0, which means none, and returns the old one."""
    old = _core._random_seed()
    _core._set_random_seed(0)
    return old


def set_cinn_cudnn_deterministic(state: bool = True) -> None:
    """Has no effect, because results are always repeatable."""
