"""Branches, loops, functions and sequences, against onnxruntime."""

import numpy as np
import pytest

import cinn
from onnx_models.making import assert_close, parse, run_onnxruntime

X = np.random.default_rng(0).standard_normal((3, 4), np.float32)


def check(model, *all_feeds):
    loaded = cinn.onnx.load(model)
    for feeds in all_feeds:
        arrays = {name: np.asarray(value) for name, value in feeds.items()}
        assert_close(loaded.run(None, arrays), run_onnxruntime(model, arrays))


def test_branch_on_a_shape_or_an_input():
    model = parse(
        """(float[N, 4] x, int64 most) => (float[?, ?] y) {
            size = Size(x)
            is_small = Less(size, most)
            y = If(is_small) <then_branch = a () => (float[?, ?] p) { p = Neg(x) },
                              else_branch = b () => (float[?, ?] q) { q = Transpose(x) }>
        }"""
    )
    check(model, {"x": X, "most": 10}, {"x": X[:2], "most": 10}, {"x": X, "most": 20})


COUNTING = """(float[3, 4] x, int64 n, int64 stop) => (float[3, 4] y, float[?, 3, 4] all) {
    go = Less(zero, stop)
    y, all = Loop(%s, x) <body = step (int64 i, bool c, float[3, 4] s)
                                       => (bool more, float[3, 4] t, float[3, 4] each) {
        next = Add(i, one)
        more = Less(next, stop)
        f = Cast<to = 1>(i)
        t = Add(s, f)
        each = Mul(t, x)
    }>
}"""


@pytest.mark.parametrize("bounds", ["n, go", '"", go', 'n, ""'])
def test_loop_ends_by_its_count_or_its_condition(bounds):
    model = parse(COUNTING % bounds, zero=np.array(0), one=np.array(1))
    check(model, *({"x": X, "n": n, "stop": stop} for n, stop in [(3, 9), (9, 2), (0, 1), (2, 0)]))


def test_endless_loop_is_refused():
    model = parse(
        """() => (y) {
            y = Loop("", "", w) <body = step (i, c, s) => (d, t) { d = Identity(c) t = Neg(s) }>
        }""",
        w=X,
    )
    with pytest.raises(NotImplementedError, match=r"Loop node 'y': .* up to 8192 times"):
        cinn.onnx.load(model).run(None, {})


@pytest.mark.parametrize(
    "attributes",
    [
        "scan_input_directions = [1]",
        "scan_input_axes = [-1], scan_output_axes = [1]",
        "scan_output_directions = [1], scan_output_axes = [-1]",
    ],
)
@pytest.mark.parametrize("opset", [11, 21])
def test_scan(attributes, opset):
    model = parse(
        f"""(float[3] first, float[3, 3] x) => (float[3] last, float[3, 3] all) {{
            last, all = Scan(first, x) <num_scan_inputs = 1, {attributes},
                body = step (float[3] s, float[3] row) => (float[3] t, float[3] each) {{
                    t = Sub(row, s)
                    each = Mul(t, first)
                }}>
        }}""",
        opset,
    )
    check(model, {"first": X[:, 3], "x": X[:, :3]})


def test_scan_of_nothing_keeps_its_state():
    model = parse(
        """(float[4] first, float[N, 4] x) => (last, all) {
            last, all = Scan(first, x) <num_scan_inputs = 1,
                body = step (s, row) => (t, each) { t = Add(s, row) each = Neg(t) }>
        }"""
    )
    assert_close(cinn.onnx.load(model).run(None, {"first": X[0], "x": X[:0]}), [X[0], X[:0]])


def test_functions_nest_and_bind_attributes_and_defaults():
    header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    model = parse(
        """(float[3, 4] x) => (float[3, 4] a, float[3, 4] b, float[3, 4] c) {
            a = local.Outer<slope = 0.5>(x, low)
            b = local.Outer(x)
            c = local.Inner(x)
        }""",
        functions=f"""{header} Outer <slope: float = 3.0> (x, low) => (y) {{
                a = local.Inner<alpha: float = @slope>(x)
                y = Clip(a, low)
            }}
            {header} Inner <alpha> (a) => (x) {{ x = LeakyRelu<alpha: float = @alpha>(a) }}""",
        low=np.float32(-0.1),
    )
    check(model, {"x": X})


def test_sequences_within_a_model():
    model = parse(
        """(float[3, 4] x, int64 i) => (float[?] y, float[?, ?] z, int64 n) {
            columns = SplitToSequence<axis = 1, keepdims = 0>(x)
            y = SequenceAt(columns, i)
            fewer = SequenceErase(columns, i)
            fewest = SequenceErase(fewer)
            more = SequenceInsert(fewest, y, i)
            mapped = SequenceMap(more, y) <body = f (float[?] a, float[?] b) => (float[?] c) {
                c = Sub(a, b)
            }>
            z = ConcatFromSequence<axis = -1, new_axis = 1>(mapped)
            pieces = SplitToSequence(x, two)
            n = SequenceLength(pieces)
        }""",
        two=np.array(2),
    )
    check(model, {"x": X, "i": 1}, {"x": X, "i": -2})


def test_loop_builds_a_sequence():
    model = parse(
        """(float[3, 4] x) => (float[?, 4] y) {
            none = SequenceEmpty()
            one = SequenceConstruct(x)
            all = Loop(n, "", none) <body = step (int64 i, bool c, seq(float) s)
                                                 => (bool d, seq(float) t) {
                d = Identity(c)
                first = SequenceAt(one, zero)
                t = SequenceInsert(s, first)
            }>
            y = ConcatFromSequence<axis = 0>(all)
        }""",
        n=np.array(2),
        zero=np.array(0),
    )
    check(model, {"x": X})


@pytest.mark.parametrize(
    ("axis", "shifted_by", "summed"), [(1, "x", "s"), (0, "x", "s"), (1, "n", "s"), (1, "x", "x")]
)
def test_only_a_whole_log_softmax_is_taken_for_one(axis, shifted_by, summed):
    model = parse(
        f"""(float[3, 4] x) => (float[3, 4] y) {{
            n = Neg(x)
            axes = Constant<value_ints = [1]>()
            m = ReduceMax<axes = [{axis}]>({shifted_by})
            s = Sub(x, m)
            e = Exp({summed})
            t = ReduceSum(e, axes)
            l = Log(t)
            y = Sub(s, l)
        }}""",
        opset=13,
    )
    check(model, {"x": X})
