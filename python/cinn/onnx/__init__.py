"""Runs ONNX models. It needs the `onnx` package, which is imported when first used."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from cinn._core import Target

if TYPE_CHECKING:
    from cinn.onnx._backend import Backend
    from cinn.onnx._library import onnx
    from cinn.onnx._model import Model

__all__ = ["Backend", "Model", "load"]


def load(
    path_or_model: str | os.PathLike[str] | bytes | onnx.ModelProto, target: Target | str = "host"
) -> Model:
    """Reads a model from a file, from a file's bytes or from an `onnx.ModelProto`.

    Raises ValueError if it is not valid, and NotImplementedError with everything in it that is not
    supported. `target` is as in `cinn.compile`.
    """
    from cinn.onnx._model import Model

    return Model(path_or_model, target)


def __getattr__(name: str) -> type:
    if name == "Model":
        from cinn.onnx._model import Model

        return Model
    if name == "Backend":
        from cinn.onnx._backend import Backend

        return Backend
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
