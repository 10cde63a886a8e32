"""Works with Paddle and PyTorch when a test has imported them, without importing either."""

import sys
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cinn.runtime

_SEED = 1234


def seed_generators() -> None:
    np.random.seed(_SEED)
    cinn.runtime.seed(_SEED)
    if paddle := _imported("paddle"):
        paddle.seed(_SEED)
    if torch := _imported("torch"):
        torch.manual_seed(_SEED)


def to_numpy(value: Any) -> NDArray[Any]:
    """Return a tensor of any framework as an array, with bfloat16 as uint16 bit patterns."""
    paddle = _imported("paddle")
    torch = _imported("torch")
    if paddle and isinstance(value, paddle.Tensor):
        value = value.numpy()
    elif torch and isinstance(value, torch.Tensor):
        value = value.detach().cpu()
        if value.dtype == torch.bfloat16:
            value = value.view(torch.int16).numpy().view(np.uint16)
        else:
            value = value.numpy()
    array = np.asarray(value)
    return array.view(np.uint16) if array.dtype.name == "bfloat16" else array


def _imported(name: str) -> ModuleType | None:
    """Tests written for an older Paddle may run with a stand-in for it, which has no tensors."""
    module = sys.modules.get(name)
    return module if hasattr(module, "Tensor") else None
