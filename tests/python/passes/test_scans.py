"""Each named pass, on programs that Hypothesis draws."""

import re

import numpy as np
import pytest
from hypothesis import strategies as st

from cinn.testing import OpConfig, PassAutoScanTest, ProgramConfig, TensorConfig
from passes.rewriting import FUSION, Recorded, target
from support.targets import chosen_target

EXTENTS = st.integers(2, 5)
FACTORS = st.sampled_from([-2.0, 0.5, 3.0])

# For each pass, a function that takes `draw`, and returns a Draft and the op types to be left.
SCANS = {}


def scan_of(*names):
    def register(sample):
        SCANS.update(dict.fromkeys(names, sample))
        return sample

    return register


class Draft:
    """Builds a ProgramConfig, and names its tensors."""

    def __init__(self):
        self.inputs, self.ops, self.fetched = {}, [], []

    def input(self, shape, dtype="float32"):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = TensorConfig(
            data_gen=lambda: np.random.uniform(1, 9, shape).astype(dtype)
        )
        return name

    def op(self, op_type, x=None, y=None, **attrs):
        operands = {"X": x if isinstance(x, list) else x and [x], "Y": y and [y]}
        name = f"v{len(self.ops)}"
        outputs = {"Out": [name]} | ({"Mask": [f"{name}_mask"]} if op_type == "dropout" else {})
        inputs = {slot: names for slot, names in operands.items() if names}
        self.ops.append(OpConfig(op_type, inputs, outputs, attrs))
        return name

    def fetch(self, *names):
        self.fetched += names
        return self


def shapes(min_rank=1, max_rank=3):
    return st.lists(EXTENTS, min_size=min_rank, max_size=max_rank)


def swapping_the_last_two(rank):
    return [*range(rank - 2), rank - 1, rank - 2]


@scan_of("AutoBroadcast")
def broadcasts(draw):
    p, shape = Draft(), draw(shapes(2))
    op_type = draw(st.sampled_from(["elementwise_sub", "elementwise_div", "less_than"]))
    start = draw(st.integers(0, len(shape) - 1))
    part = shape[start : draw(st.integers(start + 1, len(shape)))]
    out = p.op(op_type, p.input(shape), p.input(part), axis=start)
    return p.fetch(out), ["expand_v2"] * (part != shape) + [op_type]


@scan_of("AutoCast")
def halves(draw):
    p, dtype = Draft(), draw(st.sampled_from(["float16", "float32"]))
    op_type = draw(st.sampled_from(["exp", "log", "sigmoid", "softmax", "relu"]))
    out = p.op(op_type, p.input(draw(shapes()), dtype))
    widens = dtype == "float16" and op_type != "relu"
    return p.fetch(out), ["cast", op_type, "cast"] if widens else [op_type]


@scan_of("CastCollapsing")
def casts(draw):
    p = Draft()
    middle = draw(st.sampled_from(["float64", "float16", "int32"]))
    last = draw(st.sampled_from(["float32", "int64"]))
    x = p.op("cast", p.input(draw(shapes())), out_dtype=middle)
    out = p.op("abs", p.op("cast", x, out_dtype=last))
    casts_left = 2 if middle != "float64" else int(last != "float32")
    return p.fetch(out), ["cast"] * casts_left + ["abs"]


@scan_of("DeadCodeEliminate")
def dead_ends(draw):
    p = Draft()
    op_types = draw(st.lists(st.sampled_from(["relu", "sin", "tanh"]), min_size=1, max_size=6))
    values, needs = [p.input([3])], [set()]
    for position, op_type in enumerate(op_types):
        source = draw(st.integers(0, position))
        values.append(p.op(op_type, values[source]))
        needs.append(needs[source] | {position})
    fetched = sorted(draw(st.sets(st.integers(1, len(op_types)), min_size=1)))
    live = sorted(set().union(*(needs[i] for i in fetched)))
    return p.fetch(*(values[i] for i in fetched)), [op_types[position] for position in live]


@scan_of("Decomposer")
def composites(draw):
    p, shape, count = Draft(), draw(shapes()), draw(st.integers(2, 4))
    total = p.op("sum", [p.input(shape) for _ in range(count)])
    out = p.op("softmax", total, axis=draw(st.integers(-len(shape), len(shape) - 1)))
    softmax = [
        "reduce_max",
        "elementwise_sub",
        "exp",
        "reduce_sum",
        "reciprocal",
        "elementwise_mul",
    ]
    return p.fetch(out), ["elementwise_add"] * (count - 1) + softmax


@scan_of("FillConstantFolding")
def equal_fills(draw):
    p = Draft()
    fill = st.tuples(st.sampled_from([0.0, -0.0, 2.0]), st.sampled_from([1, 3]))
    x, seen, left = p.input([3]), set(), []
    for value, extent in draw(st.lists(fill, min_size=2, max_size=5)):
        constant = p.op("fill_constant", shape=[extent], value=value)
        # The reciprocal tells 0.0 from -0.0.
        p.fetch(p.op("elementwise_div", x, constant))
        left += ["fill_constant"] * ((str(value), extent) not in seen) + ["elementwise_div"]
        seen.add((str(value), extent))
    return p, left


@scan_of("FillConstantRewriter")
def changed_fills(draw):
    p, shape = Draft(), draw(shapes())
    x = p.op("fill_constant", shape=shape, value=draw(FACTORS))
    steps = [
        ("scale", {"scale": draw(FACTORS), "bias": 0.25, "bias_after_scale": draw(st.booleans())}),
        ("cast", {"out_dtype": draw(st.sampled_from(["int32", "float16"]))}),
        ("reshape2", {"shape": [-1]}),
        ("unsqueeze2", {"axes": [0]}),
    ]
    for op_type, attrs in draw(st.lists(st.sampled_from(steps), min_size=1, max_size=4)):
        x = p.op(op_type, x, **attrs)
    return p.fetch(p.op("abs", x)), ["fill_constant", "abs"]


@scan_of("RemoveIdentity")
def no_ops(draw):
    p, shape = Draft(), draw(shapes())
    steps = [
        ("assign", {}, False),
        ("scale", {}, False),
        ("reshape2", {"shape": shape}, False),
        ("transpose2", {"axis": list(range(len(shape)))}, False),
        ("scale", {"bias": 1.0}, True),
        ("flip", {"axis": [0]}, True),
    ]
    x, left = p.op("sin", p.input(shape)), ["sin"]
    for op_type, attrs, stays in draw(st.lists(st.sampled_from(steps), min_size=1, max_size=4)):
        x = p.op(op_type, x, **attrs)
        left += [op_type] * stays
    return p.fetch(x), left


@scan_of("TransposeCollapsing")
def transposes(draw):
    p, shape = Draft(), draw(shapes(2, 4))
    unmoved = list(range(len(shape)))
    orders = st.permutations(unmoved).filter(lambda order: order != unmoved)
    x, overall = p.input(shape), unmoved
    for order in draw(st.lists(orders, min_size=2, max_size=3)):
        x, overall = p.op("transpose2", x, axis=order), [overall[axis] for axis in order]
    return p.fetch(p.op("relu", x)), ["transpose2"] * (overall != unmoved) + ["relu"]


@scan_of("TransposeFoldingInput")
def matmul_operands(draw):
    p, batch, (m, k, n) = Draft(), draw(shapes(0, 2)), draw(shapes(3, 3))
    swap = swapping_the_last_two(len(batch) + 2)
    x = p.op("transpose2", p.input([*batch, k, m]), axis=swap)
    bias = draw(st.sampled_from([0.0, 1.0]))
    y = p.op("scale", p.input([*batch, k, n]), scale=draw(FACTORS), bias=bias)
    p.fetch(p.op("matmul_v2", x, y))
    if is_fetched := draw(st.booleans()):
        p.fetch(x)
    return p, ["transpose2"] * is_fetched + ["scale"] * (bias != 0) + ["matmul_v2"]


@scan_of("TransposeFoldingOutput")
def matmul_results(draw):
    p, batch, (m, k, n) = Draft(), draw(shapes(0, 1)), draw(shapes(3, 3))
    product = p.op("matmul", p.input([*batch, m, k]), p.input([*batch, k, n]))
    swapped = p.op("transpose2", product, axis=swapping_the_last_two(len(batch) + 2))
    p.fetch(p.op("scale", swapped, scale=draw(FACTORS)))
    if draw(st.booleans()):
        return p.fetch(product), ["matmul", "transpose2", "scale"]
    return p, ["matmul"]


@scan_of("delete_dropout_op_pass")
def dropouts(draw):
    p = Draft()
    x, left = p.op("sin", p.input(draw(shapes()))), ["sin"]
    for _ in range(draw(st.integers(1, 3))):
        upscales, trains = draw(st.booleans()), draw(st.integers(0, 3)) == 3
        mode = "upscale_in_train" if upscales else "downgrade_in_infer"
        rate = draw(st.sampled_from([0.25, 0.5, 1.0]))
        x = p.op("dropout", x, dropout_prob=rate, dropout_implementation=mode, is_test=not trains)
        if uses_mask := draw(st.integers(0, 3)) == 3:
            p.fetch(f"{x}_mask")
        left += ["dropout"] if trains or uses_mask else ["scale"] * (not upscales)
    consumers = draw(st.lists(st.sampled_from(["relu", "relu6"]), max_size=2))
    p.fetch(*[p.op(op_type, x) for op_type in consumers] or [x])
    return p, left + consumers


@scan_of(*FUSION)
@scan_of("AlterLayout", "BuildNonFusedGroupsPass", "CheckFusionAccuracyPass", "ConstPropagate")
@scan_of("CommonSubexpressionEliminationPass", "ConstantFolding", "DCE", "DenseMergePass")
@scan_of("DotMerger", "ExpandZeroDim", "GemmRewriter", "InferShape", "OpFusion", "ReduceSplit")
@scan_of("SingleGroupOptimizePass", "TransToCustomCallPass")
def nothing_to_rewrite(draw):
    """These passes leave the instructions as they are, even the dead and the repeated ones."""
    p = Draft()
    x = p.input([3, 3])
    op_types = draw(st.lists(st.sampled_from(["assign", "softmax"]), min_size=1, max_size=2))
    for op_type in op_types:
        p.op(op_type, x)
        x = p.op(op_type, x)
    return p.fetch(x), [op_type for op_type in op_types for _ in range(2)]


class Scan(PassAutoScanTest):
    __test__ = False

    def sample_program_config(self, draw):
        draft, self.left = self.sample(draw)
        return ProgramConfig(draft.ops, {}, draft.inputs, draft.fetched)

    def sample_predictor_configs(self, program_config):
        yield self.create_inference_config(), self.left, (0, 1e-6)


@pytest.mark.parametrize("name", SCANS)
def test_scan(name):
    scan = Scan()
    scan.sample, scan.target = SCANS[name], target()
    # The emulator takes far longer to build a program.
    count = 4 if scan.sample is nothing_to_rewrite or chosen_target() == "cuda" else 25
    scan.run_and_statis(max_examples=count, min_success_num=count, passes=[name])


def test_every_pass_has_a_scan():
    with pytest.raises(ValueError, match="the passes are") as error:
        Recorded(lambda b, x: b.relu(x), np.ones(1)).apply(["none"])
    assert set(re.findall(r"\w+", str(error.value).split("the passes are")[1])) == SCANS.keys()
