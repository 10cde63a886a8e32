import math

import pytest
import torch

import cinn
from cinn._torch import compiled_graph
from torch_backend.comparison import check, compiled, normal, weight

pytestmark = pytest.mark.torch


@pytest.fixture
def programs(monkeypatch):
    """Grows by one with each program that is compiled."""
    seen, compile_program = [], cinn.compile
    monkeypatch.setattr(cinn, "compile", lambda *a: seen.append(a) or compile_program(*a))
    return seen


def test_one_graph_serves_every_size_in_both_passes():
    def function(x, w):
        y = (x @ w).view(-1)[1 : x.shape[0] // 2 + 2] / math.sqrt(x.shape[1])
        return y + torch.arange(y.numel()), x.T * 2, x.shape[0] * 3

    through = compiled(function, dynamic=True)
    check(function, weight(4, 3), weight(3, 5), through=through)
    with torch.compiler.set_stance("fail_on_recompile"):
        for rows, depth in [(9, 6), (4, 3), (7, 2)]:
            check(function, weight(rows, depth), weight(depth, 5), through=through)


def test_strides_may_change_while_sizes_do_not():
    def function(x):
        return x + 1

    through = compiled(function, dynamic=True)
    for width in (5, 7, 9):
        check(function, normal(3, width)[:, :4], through=through)


def test_numbers_may_change_between_calls():
    def function(x, index, factor):
        return x[index] * factor + index

    through = compiled(function)
    for index, factor in [(2, 0.1), (3, 0.2), (4, 0.3), (-2, -1.5)]:
        check(function, normal(6, 2), index, factor, through=through)


def test_only_the_sizes_used_longest_ago_are_compiled_again(programs, monkeypatch):
    monkeypatch.setattr(compiled_graph, "MOST_PLANS", 2)
    through, counts = compiled(lambda x: x.sum(), dynamic=True), []
    for length in (2, 3, 2, 4, 2, 3):
        assert through(torch.ones(length)) == length
        counts.append(len(programs))
    assert counts == [1, 2, 2, 3, 3, 4]
