"""The checks of a test that declares one of Paddle's operators, with its inputs and outputs."""

import unittest
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cinn.common import Target
from cinn.testing._bfloat16 import as_numbers
from cinn.testing._compare import find_strict_mismatch
from cinn.testing._declared_op import Declared, DeclaredOp
from cinn.testing._frameworks import to_numpy
from cinn.testing._gradients import GradientCheck
from cinn.testing._operators.definition import check_names
from cinn.testing._operators.program import find_operator

_Class = TypeVar("_Class", bound=type)
_Array = TypeVar("_Array")

# Keywords of the checks that only choose how Paddle runs an op.
_PADDLE_FLAGS = (
    *("check_dygraph", "check_eager", "check_cinn", "check_new_ir", "check_pir"),
    *("check_pir_onednn", "check_prim", "check_prim_pir", "only_check_prim", "check_symbol_infer"),
    *("check_auto_parallel", "in_place", "inplace_atol", "numeric_place"),
)

# Paddle's gradient ops use these for bookkeeping. They hold no values.
_EMPTY_OUTPUTS = ("XShape", "ReserveSpace")

# The default (rtol, atol) for a result's dtype. Others must be equal.
_TOLERANCES = {
    "bfloat16": (1e-2, 1e-2),
    "float16": (1e-3, 1e-3),
    "float32": (1e-5, 1e-5),
    "float64": (1e-5, 1e-8),
}


class DeclarativeChecks(unittest.TestCase):
    """The part of `OpTest` that checks `op_type`, `inputs` and `attrs` against `outputs`."""

    target: Target
    op_type: str
    inputs: Mapping[str, Any]
    attrs: Mapping[str, Any]
    outputs: Mapping[str, Any]

    def check_output(self, atol: float | None = None, **options: Any) -> None:
        """`check_output_with_place` on this test's target."""
        self.check_output_with_place(self.target, atol, **options)

    def check_output_with_place(
        self,
        place: Target,
        atol: float | None = None,
        *,
        rtol: float | None = None,
        no_check_set: Collection[str] | None = None,
        equal_nan: bool = False,
        **paddle_flags: Any,
    ) -> None:
        """Fail unless the op gives `outputs`. The default tolerances depend on the dtype."""
        _check_arguments("check_output", place, paddle_flags)
        op = DeclaredOp.of(self)
        outputs = _outputs_to_check(op, no_check_set or ())
        program = op.record(outputs)
        variables = [program.variable(output.key) for output in outputs]
        results = program.compile(variables, place)(*op.feed().values())

        rtol = getattr(self, "rtol", None) if rtol is None else rtol
        problems = []
        for output, variable, result in zip(outputs, variables, results, strict=True):
            default_rtol, default_atol = _TOLERANCES.get(variable.type(), (0, 0))
            problem = find_strict_mismatch(
                *_comparable(output, to_numpy(result)),
                default_rtol if rtol is None else rtol,
                default_atol if atol is None else atol,
                equal_nan,
            )
            if problem:
                problems.append(f"{op.op_type}: output '{output.name}': {problem}")
        if problems:
            self.fail("\n".join(problems))

    def check_grad(
        self,
        inputs_to_check: str | Collection[str],
        output_names: str | Collection[str],
        no_grad_set: Collection[str] | None = None,
        **options: Any,
    ) -> None:
        """`check_grad_with_place` on this test's target."""
        self.check_grad_with_place(
            self.target, inputs_to_check, output_names, no_grad_set, **options
        )

    def check_grad_with_place(
        self,
        place: Target,
        inputs_to_check: str | Collection[str],
        output_names: str | Collection[str],
        no_grad_set: Collection[str] | None = None,
        *,
        max_relative_error: float | None = None,
        atol: float | None = None,
        numeric_grad_delta: float | None = None,
        user_defined_grads: Sequence[Any] | None = None,
        user_defined_grad_outputs: Sequence[Any] | None = None,
        **paddle_flags: Any,
    ) -> None:
        """Fail unless the gradients match central differences, or `user_defined_grads`."""
        _check_arguments("check_grad", place, paddle_flags)
        op = DeclaredOp.of(self)
        inputs, outputs = op.select("input", inputs_to_check), op.select("output", output_names)
        for tensor in inputs:
            # Its other names are not checked: tests write set("Filter"), which is six letters.
            if tensor.name in (no_grad_set or ()):
                raise ValueError(
                    f"{op.op_type}: '{tensor.name}' is in both inputs_to_check and no_grad_set"
                )
            if tensor.slot in find_operator(op.op_type).attribute_inputs:
                raise ValueError(f"{op.op_type}: '{tensor.name}' is an attribute, with no gradient")
        problems = GradientCheck(op, inputs, outputs).find_mismatches(
            place,
            rtol=max_relative_error,
            atol=atol,
            step=numeric_grad_delta,
            given_grads=user_defined_grads,
            given_weights=user_defined_grad_outputs,
        )
        if problems:
            self.fail("\n".join(problems))

    @staticmethod
    def np_dtype_to_fluid_dtype(input: _Array) -> _Array:
        """Return the array as it is, since every NumPy dtype that Paddle has is taken directly."""
        return input


def skip_check_grad_ci(reason: str | None = None) -> Callable[[_Class], _Class]:
    """Marks a test class as having no gradient check on purpose. It skips no test."""
    if not isinstance(reason, str):
        raise TypeError(f"skip_check_grad_ci: 'reason' must be a string, got {reason!r}")

    def mark(cls: _Class) -> _Class:
        cls.no_need_check_grad = True  # type: ignore[attr-defined]
        return cls

    return mark


def _check_arguments(method: str, place: object, flags: Mapping[str, Any]) -> None:
    if not isinstance(place, Target):
        raise TypeError(f"{method}: a place must be a Target, got {place!r}")
    for name in flags:
        if name not in _PADDLE_FLAGS:
            raise TypeError(f"{method}: unknown keyword argument '{name}'")


def _outputs_to_check(op: DeclaredOp, no_check_set: Collection[str]) -> list[Declared]:
    skipped = [no_check_set] if isinstance(no_check_set, str) else list(no_check_set)
    known = dict.fromkeys([*find_operator(op.op_type).outputs, *(x.name for x in op.outputs)])
    check_names(op.op_type, "output in no_check_set", skipped, known)
    skipped += _EMPTY_OUTPUTS
    outputs = [x for x in op.outputs if x.slot not in skipped and x.name not in skipped]
    if not outputs:
        raise ValueError(f"{op.op_type}: no output is left to check")
    return outputs


def _comparable(output: Declared, actual: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the expected and the actual array, in one dtype where that is not under test."""
    expected = to_numpy(output.value)
    has_no_dtype = type(output.value) in (bool, int, float, list)
    # A dropout's mask has had several dtypes in Paddle, and its tests use them all.
    if has_no_dtype or output.slot == "Mask":
        expected, actual = as_numbers(expected), as_numbers(actual)
        common = np.result_type(expected, actual)
        return expected.astype(common), actual.astype(common)
    return expected, actual
