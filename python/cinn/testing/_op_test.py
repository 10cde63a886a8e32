"""The base class of operator tests."""

import importlib
import unittest
from collections.abc import Callable, Sequence, Set
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cinn.common import BFloat16, Target, Type, type_of
from cinn.framework import Scope
from cinn.frontend import Placeholder, Program, Variable
from cinn.testing._bfloat16 import convert_float_to_uint16
from cinn.testing._compare import Tolerance, find_mismatch
from cinn.testing._declarative import DeclarativeChecks
from cinn.testing._frameworks import seed_generators, to_numpy
from cinn.testing._paddle_on_cpu import low_rank_dropout
from cinn.testing._settings import settings

_Test = TypeVar("_Test", bound=Callable[..., Any])


class OpTest(DeclarativeChecks):
    """Compares a program's results with a reference.

    A subclass fills `paddle_outputs` in `build_paddle_program`, using NumPy, Paddle or PyTorch,
    fills `cinn_outputs` in `build_cinn_program`, and calls `check_outputs_and_grads` from a test.

    Or it sets `op_type`, `inputs`, `attrs` and `outputs` in Paddle's names, and calls
    `check_output` and `check_grad`.
    """

    # Not in setUp, which subclasses replace without calling the base.
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.target = settings.target()
        self.paddle_outputs: list[Any] = []
        self.paddle_grads: list[Any] = []
        self.cinn_outputs: list[Any] = []
        self.cinn_grads: list[Any] = []
        seed_generators()

    def build_paddle_program(self, target: Target) -> None:
        """Compute the reference into `paddle_outputs`, and `paddle_grads` if there are any."""
        raise NotImplementedError(f"{type(self).__name__} must implement build_paddle_program")

    def build_cinn_program(self, target: Target) -> None:
        """Run the program into `cinn_outputs`, and `cinn_grads` if there are any."""
        raise NotImplementedError(f"{type(self).__name__} must implement build_cinn_program")

    def check_outputs_and_grads(
        self,
        max_relative_error: float = 1e-5,
        max_absolute_error: float = 1e-6,
        all_equal: bool = False,
        equal_nan: bool = False,
    ) -> None:
        """Build both sides, then compare the outputs, and the gradients if the program has any."""
        with low_rank_dropout():
            self.build_paddle_program(self.target)
        self.build_cinn_program(self.target)
        rule = (max_relative_error, max_absolute_error, all_equal, equal_nan)
        self.check_results(self.paddle_outputs, self.cinn_outputs, *rule, "Outputs")
        if len(self.cinn_grads) > 0:
            self.check_results(self.paddle_grads, self.cinn_grads, *rule, "Grads")

    def check_results(
        self,
        expect_res: Sequence[Any] | NDArray[Any],
        actual_res: Sequence[Any] | NDArray[Any],
        max_relative_error: float,
        max_absolute_error: float,
        all_equal: bool = False,
        equal_nan: bool = False,
        name: str = "Outputs",
    ) -> None:
        """Fail unless each result matches its reference. A reference of None is not compared."""
        if len(expect_res) != len(actual_res):
            self._fail_case(f"{name}: expected {len(expect_res)} results, got {len(actual_res)}")
        tolerance = Tolerance(max_relative_error, max_absolute_error, all_equal, equal_nan)
        problems = []
        for position, (expected, actual) in enumerate(zip(expect_res, actual_res, strict=True)):
            if expected is None:
                continue
            if problem := find_mismatch(to_numpy(expected), to_numpy(actual), tolerance):
                problems.append(f"{name}[{position}]: {problem}")
        if problems:
            self._fail_case("\n".join(problems))

    def _fail_case(self, problem: str) -> None:
        case = getattr(self, "case", None)
        self.fail(problem if case is None else f"{problem}\n  case: {case}")

    def get_cinn_output(
        self,
        prog: Program,
        target: Target,
        inputs: Sequence[Variable | Placeholder],
        feed_data: Sequence[Any],
        outputs: Sequence[Variable | Placeholder],
        passes: Sequence[str] = (),
        scope: Scope | None = None,
    ) -> list[NDArray[Any]]:
        """Compile and run `prog`, and return one array for each of `outputs`."""
        tensors = prog.build_and_get_output(target, inputs, feed_data, outputs, list(passes), scope)
        return [tensor.numpy(target) for tensor in tensors]

    def apply_pass(
        self,
        prog: Program,
        target: Target,
        passes: Sequence[str] = ("Decomposer",),
        fetch_ids: Set[str] = frozenset(),
    ) -> int:
        """Rewrite `prog` in place, and return its number of kernel groups."""
        return prog.apply_pass(fetch_ids, target, passes)

    def get_paddle_grads(
        self, outputs: Sequence[Any], inputs: Sequence[Any], grad_outputs: Sequence[NDArray[Any]]
    ) -> Any:
        """Return `paddle.grad` of `outputs` with respect to `inputs`. This needs Paddle."""
        paddle = importlib.import_module("paddle")
        return paddle.grad(outputs, inputs, [paddle.to_tensor(grad) for grad in grad_outputs])

    @staticmethod
    def nptype2cinntype(dtype: DTypeLike) -> Type:
        """Return the `Type` for a NumPy dtype or its name. uint16 stands for bfloat16."""
        name = _dtype_name(dtype)
        return BFloat16() if name == "uint16" else type_of(name)

    @staticmethod
    def random(
        shape: Sequence[int], dtype: DTypeLike = "float32", low: float = 0.0, high: float = 1.0
    ) -> NDArray[Any]:
        """Draw from [low, high) with NumPy's global generator. bfloat16 comes as uint16 bits."""
        if len(shape) == 0:
            raise ValueError("random: 'shape' must have at least one dimension")
        name = _dtype_name(dtype)
        size = tuple(shape)
        if name == "bool":
            return np.random.choice([False, True], size)
        if name == "bfloat16":
            return convert_float_to_uint16(np.random.uniform(low, high, size))
        if name in ("float16", "float32", "float64"):
            return np.random.uniform(low, high, size).astype(name)
        if name.startswith(("int", "uint")):
            return np.random.randint(int(low), int(high), size).astype(name)
        raise ValueError(f"random: 'dtype' must be bool, an integer or a float type, got {name!r}")


class OpTestTool:
    """Decorators for tests."""

    @classmethod
    def skip_if(cls, condition: object, reason: str) -> Callable[[_Test], _Test]:
        """Like `unittest.skipIf`, except that `--run-skipped` turns it off."""
        return unittest.skipIf(condition and not settings.run_skipped, reason)


def _dtype_name(dtype: DTypeLike) -> str:
    return dtype if isinstance(dtype, str) else np.dtype(dtype).name
