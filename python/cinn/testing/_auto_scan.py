"""The base class of tests that check passes on programs drawn by Hypothesis."""

import enum
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cinn
from cinn.common import Target
from cinn.testing._compare import find_strict_mismatch
from cinn.testing._frameworks import to_numpy
from cinn.testing._op_test import OpTest
from cinn.testing._operators.names import paddle_op_types
from cinn.testing._operators.program import PaddleProgram
from cinn.testing._program_config import OpConfig, ProgramConfig


class IgnoreReasons(enum.Enum):
    """Why `add_ignore_check_case` leaves some programs out."""

    PASS_ACCURACY_ERROR = enum.auto()
    MKLDNN_ACCURACY_ERROR = enum.auto()
    TRT_NOT_IMPLEMENTED = enum.auto()
    TRT_NOT_SUPPORT = enum.auto()


@dataclass
class InferenceConfig:
    """Where a program runs, and under which passes if not those given to `run_and_statis`."""

    target: Target
    passes: Sequence[str] | None


_Teller = Callable[[ProgramConfig, InferenceConfig], bool]


class PassAutoScanTest(OpTest):
    """Checks the op types that passes leave of each drawn program, and that its results stay.

    A subclass implements `sample_program_config` and `sample_predictor_configs`, and calls
    `run_and_statis` from a test.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._tellers: list[_Teller] = []

    def sample_program_config(self, draw: Callable[..., Any]) -> ProgramConfig:
        """Return a program, taking each choice from `draw(strategy)`."""
        raise NotImplementedError(f"{type(self).__name__} must implement sample_program_config")

    def sample_predictor_configs(
        self, program_config: ProgramConfig
    ) -> Iterable[tuple[InferenceConfig, Sequence[str], tuple[float, float]]]:
        """Yield a config, the op types that the passes must leave, and (atol, rtol)."""
        raise NotImplementedError(f"{type(self).__name__} must implement sample_predictor_configs")

    def is_program_valid(self, program_config: ProgramConfig) -> bool:
        """Whether to check a drawn program."""
        return True

    def add_ignore_pass_case(self) -> None:
        """Called before the scan, to call `add_ignore_check_case`."""

    def add_ignore_check_case(self, teller: _Teller, reason: IgnoreReasons, note: str) -> None:
        """Leave out each case for which `teller(program_config, config)` is true."""
        self._tellers.append(teller)

    def generate_op_config(self, ops_config: Iterable[Mapping[str, Any]]) -> list[OpConfig]:
        """Return an op for each dict of `op_type`, `op_inputs`, `op_outputs` and `op_attrs`."""
        return [
            OpConfig(op["op_type"], op["op_inputs"], op["op_outputs"], op.get("op_attrs"))
            for op in ops_config
        ]

    def create_inference_config(
        self,
        passes: Sequence[str] | None = None,
        use_gpu: bool = False,
        use_mkldnn: bool = False,
        use_xpu: bool = False,
    ) -> InferenceConfig:
        """Return a config for this test's target. The flags only choose among Paddle's kernels."""
        return InferenceConfig(self.target, passes)

    def run_and_statis(
        self,
        quant: bool = False,
        max_examples: int = 100,
        reproduce: Callable[..., Any] | None = None,
        min_success_num: int = 25,
        max_duration: float = 180,
        passes: Sequence[str] | None = None,
    ) -> None:
        """Check up to `max_examples` programs, and fail if fewer than `min_success_num` are valid.

        `reproduce` is what Hypothesis's `reproduce_failure` returns. `max_duration` has no effect.
        """
        # Here, so that the rest of the harness works without Hypothesis.
        from cinn.testing._search import search

        if quant:
            raise ValueError("run_and_statis: 'quant' must be false; models are not quantised")
        self.add_ignore_pass_case()
        outcomes: Counter[str] = Counter()

        def check(program_config: ProgramConfig) -> None:
            try:
                outcomes[self._check_program(program_config, passes)] += 1
            except Exception as error:
                error.add_note(f"in this program:\n{textwrap.indent(repr(program_config), '  ')}")
                raise

        search(self.sample_program_config, check, max_examples, reproduce)
        if outcomes["checked"] < (needed := max(min_success_num, 1)):
            self.fail(
                f"only {outcomes['checked']} programs were checked, of the {needed} required;"
                f" {outcomes['invalid']} were invalid and {outcomes['ignored']} ignored"
            )

    def _check_program(self, program_config: ProgramConfig, passes: Sequence[str] | None) -> str:
        """Return "checked", "invalid" or "ignored"."""
        if not self.is_program_valid(program_config):
            return "invalid"
        outcome = "ignored"
        for config, op_types, (atol, rtol) in self.sample_predictor_configs(program_config):
            if not any(teller(program_config, config) for teller in self._tellers):
                chosen = InferenceConfig(config.target, config.passes or passes)
                self._check_passes(program_config, chosen, list(op_types), atol, rtol)
                outcome = "checked"
        return outcome

    def _check_passes(
        self,
        program_config: ProgramConfig,
        config: InferenceConfig,
        op_types: list[str],
        atol: float,
        rtol: float,
    ) -> None:
        if not config.passes or isinstance(config.passes, str):
            raise ValueError(f"run_and_statis: 'passes' must list some, got {config.passes!r}")
        tensors = {**program_config.inputs, **program_config.weights}
        recorded = _record(program_config)
        outputs = [recorded.variable(name) for name in program_config.outputs]
        arrays = [tensor.data for tensor in tensors.values()]
        expected = recorded.compile(outputs, config.target)(*arrays)

        before, after = recorded.builder.build(), recorded.builder.build()
        self.apply_pass(after, config.target, config.passes, {output.id() for output in outputs})
        left = paddle_op_types(before, recorded.ops, after)
        if left != op_types:
            self.fail(f"expected {list(config.passes)} to leave {op_types}, got {left}")

        inputs = list(recorded.inputs.values())
        actual = cinn.compile(after, inputs, outputs, config.target)(*arrays)
        for name, theirs, ours in zip(program_config.outputs, expected, actual, strict=True):
            problem = find_strict_mismatch(to_numpy(theirs), to_numpy(ours), rtol, atol, True)
            if problem:
                self.fail(f"{list(config.passes)} changed '{name}': {problem}")


def _record(config: ProgramConfig) -> PaddleProgram:
    tensors = {**config.inputs, **config.weights}
    program = PaddleProgram({name: t.data for name, t in tensors.items()}, repeatable=True)
    read = {name for op in config.ops for names in op.inputs.values() for name in names}
    for op in config.ops:
        program.append(op.type, op.inputs, op.outputs, op.attrs, read.union(config.outputs))
    return program
