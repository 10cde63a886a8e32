"""The table of Paddle's operators, against the operators of those names in Paddle itself."""

import inspect

import numpy as np
import pytest

from cinn.testing._operators.conventions import dtype_name
from cinn.testing._operators.table import OPERATORS
from support.paddle_operators import CALLS

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def protos(paddle):
    found = {proto.type: proto for proto in paddle.base.framework.get_all_op_protos()}
    # Paddle 3 keeps only the successors of these two, which add XShape.
    return found | {name: found[f"{name}2"] for name in ("squeeze", "unsqueeze")}


def as_pairs(slot, value):
    return value if isinstance(value, list) else [(slot, value)]


def run_in_paddle(paddle, proto, call):
    """Return what Paddle computes for `call.outputs`, in the same form."""
    feed = {name: x for slot, value in call.inputs.items() for name, x in as_pairs(slot, value)}
    inputs = {s: [name for name, _ in as_pairs(s, value)] for s, value in call.inputs.items()}
    outputs = {
        output.name: [
            f"{name}@out" for name, _ in as_pairs(output.name, call.outputs.get(output.name))
        ]
        for output in proto.outputs
    }
    if call.op_type == "batch_norm":  # It updates these in place.
        outputs |= {"MeanOut": ["Mean"], "VarianceOut": ["Variance"]}

    # Operators go by these names only in Paddle's older form of program.
    with paddle.pir_utils.OldIrGuard():
        program = paddle.static.Program()
        block = program.global_block()
        for name, array in feed.items():
            block.create_var(name=name, shape=array.shape, dtype=array.dtype)
        for name in {name for names in outputs.values() for name in names} - feed.keys():
            block.create_var(name=name)
        block.append_op(type=proto.type, inputs=inputs, outputs=outputs, attrs=dict(call.attrs))
        fetched = [name for slot in call.outputs for name in outputs[slot]]
        copies = {name: np.array(array, order="C") for name, array in feed.items()}
        executor = paddle.static.Executor(paddle.CPUPlace())
        results = iter(executor.run(program, feed=copies, fetch_list=fetched))
    return {
        slot: [(name, next(results)) for name, _ in as_pairs(slot, value)]
        for slot, value in call.outputs.items()
    }


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.op_type)
def test_outputs(paddle, protos, call):
    call.as_test(run_in_paddle(paddle, protos[call.op_type], call)).check_output()


@pytest.mark.parametrize("op_type", OPERATORS)
def test_names_and_defaults(paddle, protos, op_type):
    operator, proto = OPERATORS[op_type], protos[op_type]
    absent = set() if proto.type == op_type else {"XShape"}
    assert {*operator.inputs, *operator.attribute_inputs} <= {x.name for x in proto.inputs}
    assert set(operator.outputs) == {x.name for x in proto.outputs} - absent

    core = paddle.base.core
    theirs = core.get_op_extra_attrs(proto.type)
    theirs |= core.get_op_attrs_default_value(proto.type.encode())
    for name, ours in operator.defaults().items():
        if name in theirs and ours not in (None, inspect.Parameter.empty):
            assert (list(ours) if isinstance(ours, tuple) else ours) == pytest.approx(theirs[name])


@pytest.mark.parametrize(
    "dtype",
    ["bool", "int8", "uint8", "int16", "int32", "int64", "uint16", "float16", "float32", "float64"],
)
def test_dtype_numbers(paddle, dtype):
    var_type = paddle.base.framework.convert_np_dtype_to_proto_type(np.dtype(dtype))
    assert dtype_name(var_type) == dtype_name(int(var_type)) == dtype_name(dtype)
