"""What cinn lacks runs in eager PyTorch, with one warning."""

import contextlib
import warnings

import pytest
import torch
import torch.nn.functional as F

import cinn
from torch_backend.comparison import check, compiled, integers, normal, weight

pytestmark = pytest.mark.torch


@contextlib.contextmanager
def one_warning(*names):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    (message,) = (str(each.message) for each in caught if "cinn" in str(each.message))
    for name in names:
        assert message.count(name) == 1, message


def test_one_warning_lists_the_ops_of_both_passes():
    def function(x):
        return (x.exp().lgamma().T.sin() + x.T.lgamma()).cummax(0).values * 2

    with one_warning("aten.lgamma", "aten.cummax", "aten.digamma"):
        through = compiled(function)
        for _ in range(2):
            check(function, weight(3, 4), through=through)


def test_op_that_only_the_backward_pass_needs_is_reported():
    with one_warning("aten._cdist_backward", "aten._cdist_forward"):
        check(lambda x: torch.cdist(x, x * 2, p=1), weight(3, 4))


@pytest.mark.parametrize(
    ("function", "x", "reason"),
    [
        (lambda x: torch.fft.fft(x * 2).abs() + 1, normal(8), "complex128"),
        (lambda x: (x + 1) @ x, integers(0, 9, 3, 3), "int64"),
        (lambda x: F.max_pool2d(x + 1, 2, dilation=2), normal(1, 5, 5), "a dilation"),
        (lambda x: F.conv3d(x, x) + 1, normal(1, 1, 2, 2, 2), "three dimensions"),
        (lambda x: x * -1, integers(0, 9, 4, dtype=torch.uint8), "beyond uint8"),
        (lambda x: torch._neg_view(x + 1) * 2, normal(3), "not a plain tensor"),
    ],
    ids=["dtype", "NetBuilder's refusal", "attribute", "rank", "number", "lazy negation"],
)
def test_warning_says_why_a_known_op_is_left(function, x, reason):
    with pytest.warns(UserWarning, match=f"cinn leaves.*{reason}"):
        check(function, x)


def test_integer_division_by_zero_raises_as_in_eager_mode():
    with one_warning("may be 0"), pytest.raises(RuntimeError, match="ZeroDivisionError"):
        compiled(lambda x, y: x // y)(torch.tensor([1]), torch.tensor([0]))


def test_op_that_needs_nothing_from_cinn_does_not_split_the_program(monkeypatch):
    programs, compile_program = [], cinn.compile
    monkeypatch.setattr(cinn, "compile", lambda *a: programs.append(a) or compile_program(*a))
    with one_warning("aten.lgamma"):
        check(lambda x: x.sin() + x.T.lgamma(), normal(3, 3))
    assert len(programs) == 1


def test_custom_op_that_mutates():
    @torch.library.custom_op("cinn_tests::double_", mutates_args=["x"])
    def double_(x: torch.Tensor) -> None:
        x.mul_(2)

    def function(x):
        y = x + 1
        before = y * 3
        double_(y)
        return before + y

    with one_warning("auto_functionalized"):
        check(function, normal(4))


def test_shapes_that_depend_on_data():
    def function(x):
        return (x * 2)[x > 0].exp().sum() + x

    with one_warning("aten.exp"), torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        through = compiled(function)
        for _ in range(2):
            check(function, normal(9), through=through)


def test_control_flow():
    def function(x):
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x * 2,)) + 1

    with one_warning("cond"):
        through = compiled(function)
        for sign in (1, -1):
            check(function, normal(3).abs() * sign, through=through)


def test_graph_break():
    def function(x):
        return x.sin() if (x * 2).sum() > 0 else x.cos()

    check(function, weight(5), through=compiled(function, fullgraph=False))
