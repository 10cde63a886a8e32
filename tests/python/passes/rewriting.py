"""Applies passes to a test's program, which is a function `program(builder, *inputs)`."""

import numpy as np

from cinn.common import DefaultHostTarget, DefaultNVGPUTarget
from support.compare import EXACT, assert_matches
from support.programs import evaluate, record
from support.targets import chosen_target

UNFUSED = ["BuildNonFusedGroupsPass"]
FUSION = ["OpFusionPass", "FusionMergePass"]


def target():
    return DefaultNVGPUTarget() if chosen_target() == "cuda" else DefaultHostTarget()


class Recorded:
    def __init__(self, program, *arrays):
        self.program, signature = record(program, *arrays)
        self.inputs, self.outputs = signature["inputs"], signature["outputs"]
        self.arrays = arrays

    def apply(self, passes, on=None):
        fetch_ids = {str(output) for output in self.outputs}
        return self.program.apply_pass(fetch_ids, on or target(), passes)

    def ops(self):
        return [self.program[i].get_op_type() for i in range(self.program.size())]

    def run(self, passes):
        tensors = self.program.build_and_get_output(
            target(), self.inputs, self.arrays, self.outputs, passes
        )
        pairs = zip(tensors, self.outputs, strict=True)
        return [tensor.numpy().view(output.type()) for tensor, output in pairs]


def assert_all_match(results, expected, tolerance=EXACT):
    for position, (ours, theirs) in enumerate(zip(results, expected, strict=True)):
        assert_matches(ours, np.asarray(theirs), tolerance, label=f"output {position}")


def rewrite(program, *arrays, passes, tolerance=EXACT):
    """Return the ops that `passes` leave, once they have been counted and checked with NumPy."""
    recorded = Recorded(program, *arrays)
    assert recorded.apply(passes) == recorded.program.size()
    assert_all_match(recorded.run(FUSION), evaluate(program, *arrays), tolerance)
    return recorded.ops()
