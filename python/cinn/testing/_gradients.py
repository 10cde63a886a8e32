"""Checks `NetBuilder.grad` of a declared op against central differences, or given gradients.

Both sides differentiate the sum of the outputs times fixed weights. The weights are random, because
a plain sum has no gradient for an op such as softmax, and cannot show a misplaced element.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cinn
from cinn import _core
from cinn.common import DefaultHostTarget, Target
from cinn.frontend import Variable
from cinn.testing._bfloat16 import as_numbers, convert_float_to_uint16
from cinn.testing._compare import find_strict_mismatch
from cinn.testing._declared_op import Declared, DeclaredOp
from cinn.testing._frameworks import to_numpy
from cinn.testing._operators.conventions import FLOATS

_Floats = NDArray[np.float64]

_RELATIVE_STEP = 1e-6
# A step that a test chooses is usually far larger than ours, and the differences are less exact.
_RTOL_FOR_A_GIVEN_STEP = 5e-3


@dataclass(frozen=True)
class _Precision:
    rtol: float
    # Terms that cancel leave an error in proportion to the largest element of the gradient...
    of_largest: float
    # ...or, where they cancel in every element, to the weights.
    of_weights: float


_PRECISIONS = {
    "bfloat16": _Precision(2e-2, 1e-2, 1e-7),
    "float16": _Precision(5e-3, 2e-3, 1e-7),
    "float32": _Precision(1e-3, 1e-5, 1e-7),
    "float64": _Precision(1e-5, 1e-7, 1e-9),
}


class GradientCheck:
    """The gradients of some outputs of an op, with respect to some of its inputs."""

    def __init__(
        self, op: DeclaredOp, inputs: Sequence[Declared], outputs: Sequence[Declared]
    ) -> None:
        self._op, self._inputs, self._outputs = op, inputs, outputs
        self._program = op.record(outputs, repeatable=True)
        self._xs = [self._program.inputs[tensor.key] for tensor in inputs]
        self._ys = [self._program.variable(tensor.key) for tensor in outputs]
        if not inputs or not outputs:
            raise ValueError(f"{op.op_type}: a gradient check needs an input and an output")
        for tensor, variable in zip([*inputs, *outputs], self._xs + self._ys, strict=True):
            if variable.type() not in FLOATS:
                raise ValueError(
                    f"{op.op_type}: '{tensor.name}' is {variable.type()}, and has no gradient"
                )

    def find_mismatches(
        self,
        target: Target,
        rtol: float | None,
        atol: float | None,
        step: float | None,
        given_grads: Sequence[Any] | None,
        given_weights: Sequence[Any] | None,
    ) -> list[str]:
        """Return a description of each gradient that is wrong on `target`."""
        weights = self._weights(given_weights, for_mean=given_grads is not None)
        values, actual = self._run_backward(weights, target)
        if given_grads is None:
            expected = self._central_differences(weights, step, target)
        else:
            expected = self._given("user_defined_grads", given_grads, self._xs)

        dtypes = {variable.type() for variable in self._xs + self._ys}
        precision = _PRECISIONS[min(dtypes, key=FLOATS.index)]
        if rtol is None:
            rtol = precision.rtol if step is None else max(precision.rtol, _RTOL_FOR_A_GIVEN_STEP)
        noise = precision.of_weights * _largest(*weights) * min(_largest(*values), 1)
        problems = []
        for tensor, theirs, ours in zip(self._inputs, expected, actual, strict=True):
            allowed = precision.of_largest * _largest(theirs) + noise if atol is None else atol
            if problem := find_strict_mismatch(theirs, ours, rtol, allowed, equal_nan=False):
                problems.append(f"{self._op.op_type}: gradient of '{tensor.name}': {problem}")
        return problems

    def _weights(self, given: Sequence[Any] | None, for_mean: bool) -> list[NDArray[Any]]:
        """Return the gradient of each output, in its dtype."""
        shapes = [y.shape() for y in self._ys]
        weights: list[Any]
        if given is not None:
            weights = self._given("user_defined_grad_outputs", given, self._ys)
        elif for_mean:
            # Paddle's tests give the gradients of its loss, the mean of the outputs' means.
            counts = [max(math.prod(shape), 1) * len(shapes) for shape in shapes]
            weights = [np.full(s, 1 / count) for s, count in zip(shapes, counts, strict=True)]
        else:
            draw = np.random.default_rng(0)
            weights = [draw.uniform(0.5, 1.5, s) * draw.choice([-1, 1], s) for s in shapes]
        return [
            convert_float_to_uint16(w) if y.type() == "bfloat16" else np.asarray(w, y.type())
            for w, y in zip(weights, self._ys, strict=True)
        ]

    def _given(self, name: str, arrays: Any, variables: Sequence[Variable]) -> list[_Floats]:
        listed = arrays if isinstance(arrays, list | tuple) else [arrays]
        floats = [_to_float64(array) for array in listed]
        shapes, expected = [list(a.shape) for a in floats], [v.shape() for v in variables]
        if [shape or [1] for shape in shapes] != [shape or [1] for shape in expected]:
            raise ValueError(f"{self._op.op_type}: '{name}' needs shapes {expected}, got {shapes}")
        return [array.reshape(shape) for array, shape in zip(floats, expected, strict=True)]

    def _run_backward(
        self, weights: Sequence[NDArray[Any]], target: Target
    ) -> tuple[list[_Floats], list[_Floats]]:
        """Return the outputs and the gradients, computed in the test's own dtypes."""
        builder = self._program.builder
        dys = [builder.create_input(y.type(), y.shape(), "") for y in self._ys]
        grads = builder.grad(self._ys, self._xs, dys)
        inputs = [*self._program.inputs.values(), *dys]
        for tensor, x, dx in zip(self._inputs, self._xs, grads, strict=True):
            if (dx.type(), dx.shape()) != (x.type(), x.shape()):
                raise AssertionError(
                    f"{self._op.op_type}: gradient of '{tensor.name}': expected"
                    f" {x.type()}{x.shape()}, got {dx.type()}{dx.shape()}"
                )
        run = cinn.compile(builder.build(), inputs, [*self._ys, *grads], target)
        results = [_to_float64(result) for result in run(*self._op.feed().values(), *weights)]
        return results[: len(self._ys)], results[len(self._ys) :]

    def _central_differences(
        self, weights: Sequence[NDArray[Any]], step: float | None, target: Target
    ) -> list[_Floats]:
        wide = self._op.in_float64()
        program = wide.record(self._outputs, repeatable=True)
        # There are two calls for each element, and on a GPU each would wait for a transfer.
        host = DefaultHostTarget()
        run = program.compile(
            [program.variable(tensor.key) for tensor in self._outputs],
            host if _core._is_available(host) else target,
        )
        feed = wide.feed()
        arrays = list(feed.values())
        flat_weights = [_to_float64(weight).ravel() for weight in weights]

        def slope(x: _Floats, position: int) -> float:
            centre = x[position]
            offset = step or _RELATIVE_STEP * max(abs(centre), 1)
            x[position] = upper = centre + offset
            above = run(*arrays)
            x[position] = lower = centre - offset
            below = run(*arrays)
            x[position] = centre
            # Subtracting before summing keeps the rounding of unaffected elements out.
            rises = zip(flat_weights, above, below, strict=True)
            rise = sum(np.einsum("i,i", w, np.ravel(high - low)) for w, high, low in rises)
            return float(rise / (upper - lower))

        gradients = []
        with np.errstate(all="ignore"):
            for tensor in self._inputs:
                x = feed[tensor.key]
                flat = x.reshape(-1)
                gradients.append(np.reshape([slope(flat, i) for i in range(x.size)], x.shape))
        return gradients


def _to_float64(value: Any) -> _Floats:
    return np.asarray(as_numbers(to_numpy(value)), np.float64)


def _largest(*arrays: NDArray[Any]) -> float:
    """Return the largest finite magnitude, or 0."""
    magnitudes = [np.abs(_to_float64(array)) for array in arrays]
    return max(float(np.max(m, initial=0, where=np.isfinite(m))) for m in magnitudes)
