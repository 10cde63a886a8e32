"""`PassAutoScanTest` fails on a wrong op list, changed results and too few programs."""

import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st

from cinn.testing import IgnoreReasons, OpConfig, PassAutoScanTest, ProgramConfig, TensorConfig
from support.processes import run_python


def unary(op_type, x, out, **attrs):
    return OpConfig(op_type, {"X": [x]}, {"Out": [out]}, **attrs)


class Scan(PassAutoScanTest):
    __test__ = False
    ops = (unary("assign", "x", "copy"), unary("scale", "copy", "out", scale=2.0))
    left = ("scale",)

    def sample_program_config(self, draw):
        shape = draw(st.lists(st.integers(1, 9), min_size=1, max_size=3))
        return ProgramConfig(self.ops, {}, {"x": TensorConfig(shape=shape)}, ["out"])

    def sample_predictor_configs(self, program_config):
        yield self.create_inference_config(), self.left, (1e-6, 1e-6)

    def scan(self, **options):
        defaults = {"max_examples": 8, "min_success_num": 4, "passes": ["RemoveIdentity"]}
        self.run_and_statis(**defaults | options)


def scan_with(**members):
    return type("Variant", (Scan,), members)()


def size(program_config):
    return program_config.inputs["x"].data.size


@pytest.mark.parametrize("left", [[], ["assign", "scale"], ["relu"], ["scale", "scale"]])
def test_a_wrong_op_list_fails(left):
    with pytest.raises(AssertionError, match=r"to leave .*, got \['scale'\]"):
        scan_with(left=left).scan()


@pytest.mark.parametrize("op_type", ["square", "logsigmoid", "leaky_relu"])
def test_an_op_keeps_its_name_when_its_operand_and_its_result_are_both_replaced(op_type):
    ops = [unary("assign", "x", "a"), unary(op_type, "a", "b"), unary("assign", "b", "out")]
    scan_with(ops=ops, left=[op_type]).scan()


def test_ops_may_be_given_as_dicts():
    slots = {"op_inputs": {"X": ["x"]}, "op_outputs": {"Out": ["out"]}}
    ops = Scan().generate_op_config([{"op_type": "scale", "op_attrs": {"bias": 2.0}, **slots}])
    assert repr(ops) == "[out = scale(X=[x], bias=2.0)]"
    scan_with(ops=ops).scan()


def test_a_pass_that_changes_results_fails_on_the_smallest_program():
    def apply_pass(self, program, target, passes, fetch_ids):
        program.apply_pass(fetch_ids, target, passes)
        if program.get_inputs()[0].shape()[-1] >= 5:
            program[0].set_attr("scale", 2.001)

    with pytest.raises(AssertionError, match=r"\['RemoveIdentity'\] changed 'out'") as failure:
        scan_with(apply_pass=apply_pass).scan(max_examples=30)
    assert failure.value.__notes__[0] == (
        "in this program:\n"
        "  input x: float32[5]\n"
        "  copy = assign(X=[x])\n"
        "  out = scale(X=[copy], scale=2.0)\n"
        "  fetch out"
    )


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"is_program_valid": lambda self, config: False}, "only 0 .* 8 were invalid"),
        ({"is_program_valid": lambda self, config: size(config) == 1}, "only [12] .* the 4"),
        ({"sample_program_config": lambda self, draw: assume(False)}, "only 0"),
        ({"sample_predictor_configs": lambda self, config: []}, "only 0"),
    ],
)
def test_too_few_programs_fail(members, message):
    with pytest.raises(AssertionError, match=message):
        scan_with(**members).scan()


def test_ignored_cases_are_neither_checked_nor_counted():
    def ignoring(teller):
        def sample_predictor_configs(self, program_config):
            left = ["wrong"] if size(program_config) == 1 else self.left
            yield self.create_inference_config(), left, (0, 0)

        scan = scan_with(sample_predictor_configs=sample_predictor_configs)
        scan.add_ignore_check_case(teller, IgnoreReasons.PASS_ACCURACY_ERROR, "It is known.")
        return scan

    ignoring(lambda program_config, config: size(program_config) == 1).scan()
    with pytest.raises(AssertionError, match=r"only 0 .* 8 ignored"):
        ignoring(lambda program_config, config: True).scan()


def test_every_run_draws_the_same_programs_and_data():
    def drawn():
        seen = []
        scan = scan_with(is_program_valid=lambda self, config: not seen.append(config.inputs["x"]))
        np.random.seed(None)
        scan.scan()
        return [tensor.data.tolist() for tensor in seen]

    assert drawn() == drawn()


def test_a_config_may_name_its_own_passes():
    def sample_predictor_configs(self, program_config):
        yield self.create_inference_config(use_gpu=True), ["scale"], (0, 0)
        yield self.create_inference_config(["DeadCodeEliminate"]), ["assign", "scale"], (0, 0)

    scan_with(sample_predictor_configs=sample_predictor_configs).scan()


def test_an_operator_of_several_instructions_keeps_its_name():
    ops = [
        unary("assign", "x", "a"),
        unary("leaky_relu", "a", "b"),
        unary("reshape", "b", "c", shape=[1, 1, 1, -1]),
        unary("mean", "c", "d"),
        unary("assign", "d", "out"),
    ]
    scan_with(ops=ops, left=["leaky_relu", "reshape", "mean"]).scan()


def test_training_dropout_draws_one_mask_with_and_without_the_passes():
    ops = [unary("assign", "x", "copy"), unary("dropout", "copy", "out")]
    scan_with(ops=ops, left=["dropout"]).scan()


def test_weights_feed_operands_and_attributes():
    def sample_program_config(self, draw):
        count = draw(st.integers(1, 9))
        weights = {
            "w": TensorConfig(data_gen=lambda: np.ones(count, np.float32)),
            "factor": TensorConfig(data_gen=lambda: np.float32([1])),
        }
        ops = [
            OpConfig("elementwise_add", {"X": ["x"], "Y": ["w"]}, {"Out": ["sum"]}, {"axis": 0}),
            OpConfig("scale", {"X": ["sum"], "ScaleTensor": ["factor"]}, {"Out": ["out"]}),
        ]
        return ProgramConfig(ops, weights, {"x": TensorConfig(shape=[count, 2])}, ["out"])

    scan_with(sample_program_config=sample_program_config, left=["elementwise_add"]).scan()


@pytest.mark.parametrize(
    ("ops", "options", "message"),
    [
        (Scan.ops, {"passes": None}, "'passes' must list some"),
        (Scan.ops, {"passes": ["fc_fuse_pass"]}, "unknown pass 'fc_fuse_pass'"),
        (Scan.ops, {"quant": True}, "'quant' must be false"),
        ([unary("relu", "y", "out")], {}, "no tensor is named 'y'; there are: x"),
        ([unary("relu", "x", "out", alpha=1)], {}, "unknown attribute 'alpha'"),
        (
            [
                Scan.ops[0],
                OpConfig("scale", {"X": ["x"], "ScaleTensor": ["copy"]}, {"Out": ["out"]}),
            ],
            {},
            "must be given as data",
        ),
    ],
)
def test_a_bad_scan_is_an_error(ops, options, message):
    with pytest.raises(ValueError, match=message):
        scan_with(ops=ops).scan(**options)


def test_importing_the_harness_leaves_hypothesis_alone():
    script = "import sys, cinn.testing; print('hypothesis' in sys.modules)"
    assert run_python("-c", script).stdout == "False\n"
