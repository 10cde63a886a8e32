"""Names are labels: any text works on every target, and none reaches generated code."""

import numpy as np
import pytest

import cinn
from cinn.framework import Scope
from cinn.frontend import Computation, NetBuilder, Placeholder, Variable
from support.targets import chosen_target

NAMES = [
    *('say "hi"', "it's", "back\\slash\\", "two\nlines\r\n", "nul\0inside", "\0", " ", "a b"),
    *("größe", "张量", "🙂", "%s%n%d", "{0}{", "*/ x /*", "// x", "#include <x>", "??/", "$(x)"),
    *("int", "for", "__global__", "threadIdx", "main", "kernel0", "expf", "self", "0", "../x"),
]
CODE = {"host": "llvm", "cuda": "cuda"}
X = np.float32([[1, 2, 3], [4, 5, 6]])
EXPECTED = (X * 2 + 10).sum(1)


def record(name):
    b = NetBuilder(name)
    x = b.create_input("float32", [2, 3], name)
    two = b.fill_constant([1], 2, f"{name}{name}", "float32")
    y = b.reduce_sum(x * two + b.constant([10, 10, 10], name, "float32"), [1])
    return b, x, y


def target():
    return cinn.DefaultHostTarget() if chosen_target() == "host" else cinn.DefaultNVGPUTarget()


@pytest.mark.parametrize("name", NAMES)
def test_name_is_kept_and_works(name):
    b, x, y = record(name)
    program = b.build()
    assert (b.name(), x.id()) == (name, name)
    assert name in str(program)

    scope = Scope()
    (result,) = program.build_and_get_output(target(), [x], [X], [y], scope=scope)
    np.testing.assert_array_equal(result.numpy(), EXPECTED)
    np.testing.assert_array_equal(scope.get_tensor(name, target()), X)

    computation = Computation.compile(target(), program)
    computation.get_tensor(name).from_numpy(X, target())
    computation.execute()
    np.testing.assert_array_equal(computation.get_tensor(y.id()).numpy(), EXPECTED)


def test_inputs_are_passed_by_any_name():
    b = NetBuilder()
    inputs = [b.create_input("int32", [1], name) for name in NAMES]
    joined = b.concat(inputs)
    executable = cinn.compile(b.build(), inputs, [joined], chosen_target())
    assert executable.input_names == NAMES
    feeds = {name: np.int32([NAMES.index(name)]) for name in sorted(NAMES)}
    assert executable(**feeds)[0].tolist() == list(range(len(NAMES)))
    with pytest.raises(ValueError, match=r"input 'nul\\x00inside' must be int32\[1\]"):
        executable(**feeds | {"nul\0inside": X})
    with pytest.raises(TypeError, match=r"there is no input '\\xed\\xa0\\x80'"):
        executable(**feeds | {"\ud800": X})
    with pytest.raises(TypeError, match=r"input 'nul\\x00inside' is missing"):
        executable(**{name: feeds[name] for name in NAMES if name != "nul\0inside"})


@pytest.mark.parametrize("stage", ["primitives", "kernels", "schedule", "ir", "code"])
def test_generated_code_is_the_same_whatever_the_names(stage):
    def listing(name):
        b, x, y = record(name)
        last = CODE[chosen_target()] if stage == "code" else stage
        return cinn.explain(b.build(), [x], [y], chosen_target(), last)

    assert {listing(name) for name in NAMES} == {listing("plain")}


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["\ud800", "a\udcffb", b"\xff", b"a\xc3"])
@pytest.mark.parametrize(
    ("argument", "named"),
    [
        ("name", NetBuilder),
        ("id", Variable),
        ("id", lambda name: Placeholder("int8", [1], name)),
        ("id_hint", lambda name: NetBuilder().create_input("int8", [1], name)),
        ("name", lambda name: NetBuilder().constant(1, name)),
        ("name", lambda name: NetBuilder().fill_constant([1], 1, name)),
    ],
)
def test_name_that_cannot_be_utf8_is_refused(argument, named, name):
    with pytest.raises(ValueError, match=f"argument '{argument}' cannot be UTF-8"):
        named(name)
