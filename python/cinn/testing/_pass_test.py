"""The base classes of tests that compare a program under two lists of passes."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from cinn.common import Target
from cinn.frontend import NetBuilder, Program, Variable, get_default_opfusion_pass
from cinn.testing._op_test import OpTest

_BASE_PASSES = ("AutoCast", "Decomposer", "TransToCustomCallPass")


class PassTest(OpTest):
    """Checks how many instructions some passes remove, and that the results stay the same.

    A subclass sets `feed_data` in `init_input_data`, records its ops in `build_program`, and calls
    `check_pass_outputs` from a test.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.init_input_data()

    def init_input_data(self) -> None:
        """Set `feed_data`, which maps the name of each input to its array."""
        self.feed_data: dict[str, Any] = {}

    def build_program(
        self, builder: NetBuilder, target: Target
    ) -> tuple[Sequence[Variable], Sequence[Variable]]:
        """Record the program, and return its inputs and its outputs."""
        raise NotImplementedError(f"{type(self).__name__} must implement build_program")

    def run_program(self) -> tuple[Program, Sequence[Variable], Sequence[Variable]]:
        """Record the program afresh, and return it with its inputs and outputs. Nothing runs."""
        builder = NetBuilder(type(self).__name__)
        inputs, outputs = self.build_program(builder, self.target)
        is_list = isinstance(outputs, Sequence) and len(outputs) > 0
        if not is_list or not all(isinstance(output, Variable) for output in outputs):
            self.fail(f"build_program must return a list of one or more outputs, got {outputs!r}")
        return builder.build(), inputs, outputs

    def get_pass_size(self, passes: Sequence[str]) -> int:
        """Return the number of kernel groups that `passes` leave of a fresh program."""
        program, _, outputs = self.run_program()
        return program.apply_pass({str(output) for output in outputs}, self.target, passes)

    def get_pass_outputs(self, passes: Sequence[str]) -> list[NDArray[Any]]:
        """Run a fresh program under `passes`, and return its outputs."""
        program, inputs, outputs = self.run_program()
        for variable in inputs:
            if variable.name() not in self.feed_data:
                self.fail(f"feed_data has no array for input '{variable.name()}'")
        arrays = [self.feed_data[variable.name()] for variable in inputs]
        return self.get_cinn_output(program, self.target, inputs, arrays, outputs, passes)

    def check_pass_outputs(
        self,
        pass_diff: int,
        test_passes: Sequence[str],
        base_passes: Sequence[str] = _BASE_PASSES,
        max_relative_error: float = 1e-5,
        all_equal: bool = False,
        equal_nan: bool = False,
    ) -> None:
        """Fail unless adding `test_passes` removes `pass_diff` groups and changes no output."""
        passes = [*base_passes, *test_passes]
        before, after = self.get_pass_size(base_passes), self.get_pass_size(passes)
        if before - after != pass_diff:
            self._fail_case(
                f"expected {list(test_passes)} to remove {pass_diff} groups,"
                f" but {before} became {after}"
            )
        self._compare_outputs(base_passes, passes, max_relative_error, all_equal, equal_nan)

    def _compare_outputs(
        self,
        base_passes: Sequence[str],
        passes: Sequence[str],
        max_relative_error: float,
        all_equal: bool,
        equal_nan: bool,
    ) -> None:
        expected, actual = self.get_pass_outputs(base_passes), self.get_pass_outputs(passes)
        self.check_results(expected, actual, max_relative_error, 0, all_equal, equal_nan)


class FusionTest(PassTest):
    """Checks how many groups fusion makes, and that the results are those of the separate ops."""

    def check_fusion_outputs(
        self,
        group_size: int,
        max_relative_error: float = 1e-5,
        all_equal: bool = False,
        equal_nan: bool = False,
    ) -> None:
        """Fail unless fusion gives `group_size` groups and changes no output."""
        passes = [*_BASE_PASSES, *get_default_opfusion_pass()]
        if (groups := self.get_pass_size(passes)) != group_size:
            self._fail_case(f"expected {group_size} groups after fusion, got {groups}")
        self._compare_outputs(_BASE_PASSES, passes, max_relative_error, all_equal, equal_nan)
