"""A program of Paddle's operators, as a scan test draws it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cinn.testing._frameworks import to_numpy


class TensorConfig:
    """An input or a weight: what `data_gen` returns, or else normal float32 values of `shape`."""

    def __init__(
        self,
        lod: None = None,
        data_gen: Callable[[], ArrayLike] | None = None,
        shape: Sequence[int] | None = None,
    ) -> None:
        if lod:
            raise ValueError("TensorConfig: a tensor with a 'lod' is not supported")
        if data_gen is not None:
            self.data = to_numpy(data_gen())
        elif shape is not None:
            self.data = np.random.normal(size=tuple(shape)).astype(np.float32)
        else:
            raise ValueError("TensorConfig: give 'data_gen' or 'shape'")
        self.shape = list(self.data.shape)
        self.dtype = self.data.dtype

    def __repr__(self) -> str:
        return f"{self.dtype}{self.shape}"


class OpConfig:
    """One operator. `inputs` and `outputs` map Paddle's names, such as X, to lists of tensor names.

    Further keywords are attributes. The types of outputs are inferred, so the two arguments that
    declare them have no effect.
    """

    def __init__(
        self,
        type: str,
        inputs: Mapping[str, Sequence[str]],
        outputs: Mapping[str, Sequence[str]],
        attrs: Mapping[str, Any] | None = None,
        outputs_var_type: object = None,
        outputs_dtype: object = None,
        **kwargs: Any,
    ) -> None:
        for slot, names in [*inputs.items(), *outputs.items()]:
            if isinstance(names, str):
                raise TypeError(f"{type}: '{slot}' must be a list of names, got {names!r}")
        self.type = type
        self.inputs = inputs
        self.outputs = outputs
        self.attrs = {**(attrs or {}), **kwargs}

    def __repr__(self) -> str:
        results = ", ".join(name for names in self.outputs.values() for name in names)
        arguments = [f"{slot}=[{', '.join(names)}]" for slot, names in self.inputs.items()]
        arguments += [f"{name}={value!r}" for name, value in self.attrs.items()]
        return f"{results} = {self.type}({', '.join(arguments)})"


class ProgramConfig:
    """Operators in the order that they run, the tensors that feed them, and the names to fetch."""

    def __init__(
        self,
        ops: Sequence[OpConfig],
        weights: Mapping[str, TensorConfig],
        inputs: Mapping[str, TensorConfig],
        outputs: Sequence[str],
    ) -> None:
        if shared := sorted(weights.keys() & inputs.keys()):
            raise ValueError(f"ProgramConfig: '{shared[0]}' is both a weight and an input")
        if isinstance(outputs, str) or not outputs:
            raise ValueError(f"ProgramConfig: 'outputs' must list some names, got {outputs!r}")
        self.ops = ops
        self.weights = weights
        self.inputs = inputs
        self.outputs = outputs

    def __repr__(self) -> str:
        lines = [f"input {name}: {tensor}" for name, tensor in self.inputs.items()]
        lines += [f"weight {name}: {tensor}" for name, tensor in self.weights.items()]
        lines += [*map(repr, self.ops), f"fetch {', '.join(self.outputs)}"]
        return "\n".join(lines)
