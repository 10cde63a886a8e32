"""What `grad` takes, returns and records."""

import numpy as np
import pytest

from cinn.frontend import NetBuilder
from support.compare import EQUAL, assert_matches
from support.programs import compile_program, explain, record, run

# What is recorded does not depend on the target.
pytestmark = pytest.mark.host_only

X = np.array([1.0, -2.0, 3.0])
Y = np.array([0.5, 4.0, -1.0])


def assert_gives(program, arrays, expected):
    for position, pair in enumerate(zip(run(program, *arrays), expected, strict=True)):
        assert_matches(*pair, EQUAL, label=f"output {position}")


def op_types(builder):
    program = builder.build()
    return [program[i].get_op_type() for i in range(program.size())]


def test_forms_of_the_arguments():
    def program(b, x, y):
        product, square = x * y, x * x
        return [
            *b.grad(product, x),
            *b.grad(product, x, y),
            *b.grad((product, square), (x, y, x), [y, None]),
            *b.grad([square, square], [x]),
            b.grad(square, x)[0] + 1,
            *b.grad(square, []),
        ]

    both = Y * Y + 2 * X
    assert_gives(program, [X, Y], [Y, Y * Y, both, X * Y, both, 4 * X, 2 * X + 1])


def test_inputs_may_be_intermediates_or_outputs():
    def program(b, x):
        square = x * x
        cube = square * x
        return b.grad([cube, square], [cube, square, x])

    assert_gives(program, [X], [np.ones(3), X + 1, 3 * X * X + 2 * X])


def test_builder_may_have_no_ops():
    assert_gives(lambda b, x, y: b.grad(x, x, y), [X, Y], [Y])


def test_input_without_effect_gets_zeros():
    def program(b, x, y):
        through_integers = b.cast(b.cast(x, "int32"), "float64")
        return [
            *b.grad(y * y, x),
            *b.grad([], x),
            *b.grad([through_integers, b.argmax(x, 0)], x),
            *b.grad(b.bitcast_convert(x, "float32"), x),
            *b.grad(b.sqrt(b.floor(x)), x),
        ]

    assert_gives(program, [X, Y], [np.zeros(3)] * 5)


def test_third_derivative():
    def program(b, x):
        y = b.reduce_prod(x)
        for position in range(3):
            y = b.slice(b.grad(y, x)[0], [0], [position], [position + 1])
        return y

    assert_gives(program, [np.array([0.0, 0.0, 0.0, 5.0])], [np.array([5.0])])


@pytest.mark.parametrize(
    "pick",
    [
        lambda b, x, index: b.gather(x, index, 1),
        lambda b, x, index: b.gather_nd(x, index),
        lambda b, x, index: b.lookup_table(x, index, -1),
    ],
    ids=["gather", "gather_nd", "lookup_table"],
)
def test_bad_index_is_refused_when_only_the_gradient_is_computed(pick):
    with pytest.raises(IndexError):
        run(lambda b, x, i: b.grad(pick(b, x, i), x), np.ones([2, 2]), np.array([[0], [2]]))


class TestRecording:
    def test_only_ops_between_inputs_and_outputs_get_backward_ops(self):
        b = NetBuilder()
        x, w = (b.create_input("float32", [3, 3], name) for name in "xw")
        hidden = b.sin(x)
        y = b.matmul(hidden, b.sinh(w))
        b.cos(y)
        forward = op_types(b)
        b.grad(y, hidden)
        assert op_types(b) == [*forward, "fill_constant", "matmul"]

    def test_broadcast_operand_of_matmul_gets_one_product(self):
        def program(b, x, w):
            return b.grad(b.matmul(x, w), w)

        built, _ = record(program, np.ones([50, 1, 30]), np.ones([30, 40]))
        sizes = [np.prod(built[i].get_outputs()[0].shape()) for i in range(built.size())]
        assert max(sizes) < 50 * 30 * 40

    def test_long_chain(self):
        def program(b, x):
            y = x
            for _ in range(20_001):
                y = b.negative(y)
            return b.grad(y, x)

        assert_gives(program, [X], [np.full(3, -1.0)])

    def test_diamonds(self):
        def program(b, x):
            y = x
            for _ in range(64):
                y = b.scale(y, 3.0) - y
            return b.grad(y, x)

        assert record(program, X)[0].size() < 64 * 8
        assert_gives(program, [X], [np.full(3, 2.0**64)])

    def test_appended_instructions_may_be_out_of_order(self):
        source = NetBuilder()
        x = source.create_input("float32", [3], "x")
        y = source.negative(source.negative(x))
        b = NetBuilder()
        b.create_input(x)
        for position in (1, 0):
            b.append_instruction(source.build()[position])
        b.grad(y, x)
        assert op_types(b)[2:] == ["fill_constant", "negative", "negative"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("y", ["x", "count"]), r"'inputs\[1\]' is variable 'count'.* floating point.* int32\[3\]"),
        (("y", "flag"), r"'inputs\[0\]' is variable 'flag'.* floating point"),
        (("y", "x", []), "'grad_outputs' needs one entry for each of the 1 outputs, got 0"),
        (("y", "x", ["x", "x"]), "'grad_outputs' needs one entry for each of the 1 outputs, got 2"),
        (("y", "x", "short"), r"'grad_outputs\[0\]'.* float32\[3\], got float32\[1\]"),
        (("y", "x", "wide"), r"'grad_outputs\[0\]'.* float32\[3\], got float64\[3\]"),
        ((["y", "foreign"], "x"), r"'outputs\[1\]'.* does not belong to builder 'net'"),
        (("y", "foreign"), r"'inputs\[0\]'.* does not belong to builder 'net'"),
        (("y", "x", "foreign"), r"'grad_outputs\[0\]'.* does not belong to builder 'net'"),
    ],
)
def test_refused_call_records_nothing(arguments, message):
    b = NetBuilder("net")
    types = {"x": "float32", "wide": "float64", "count": "int32", "flag": "bool"}
    named = {name: b.create_input(dtype, [3], name) for name, dtype in types.items()}
    named["short"] = b.create_input("float32", [1], "short")
    named["foreign"] = NetBuilder().create_input("float32", [3], "x")
    named["y"] = b.exp(named["x"])
    given = [named[one] if isinstance(one, str) else [named[n] for n in one] for one in arguments]
    with pytest.raises(ValueError, match=f"grad: argument {message}"):
        b.grad(*given)
    assert op_types(b) == ["exp"]
    assert b.grad(named["y"], named["x"])[0].shape() == [3]


@pytest.mark.parametrize("missing", [None, [None]])
def test_none_is_no_variable(missing):
    b = NetBuilder()
    x = b.create_input("float32", [3], "x")
    with pytest.raises(TypeError):
        b.grad(missing, x)
    with pytest.raises(TypeError):
        b.grad(x, missing)


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "layer_norm", "rms_norm", "gelu"])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_forward_and_backward_share_a_kernel(name, dtype):
    def program(b, x, dy):
        y = getattr(b, name)(x)
        return [y, *b.grad(y, x, dy)]

    rows = np.empty([512, 300], dtype)
    assert compile_program(program, rows, rows).num_kernels == 1


def test_layer_norm_computes_its_statistics_once():
    def program(b, x, scale, dy):
        y = b.layer_norm(x, scale)
        return [y, *b.grad(y, [x, scale], dy)]

    rows = np.empty([512, 300], np.float16)
    assert explain("kernels", program, rows, rows[0], rows).count("sqrt(") == 1


def test_square_needs_no_pow_but_keeps_its_exponent():
    def program(b, x):
        exponent = b.constant(2.0)
        (slope,) = b.grad(b.pow(x, exponent), x)
        return [slope, *b.grad(slope, exponent)]

    # The derivative of y * x^(y - 1) with respect to y is 1 at x = 1.
    assert_gives(program, [np.ones(3)], [np.full(3, 2.0), np.array([3.0])])
    assert "pow(" not in explain("kernels", lambda b, x: program(b, x)[0], X)
