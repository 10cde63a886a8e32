"""`cinn.explain` shows each stage of the program that `cinn.compile` would build."""

import re

import pytest

from support.programs import explain
from support.samples import iota

pytestmark = pytest.mark.host_only

STAGES = ["primitives", "kernels", "ir", "llvm", "asm"]


def root_of_sum(b, x, y):
    return b.sqrt(b.add(x, y))


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_shows_the_work_that_is_left_in_the_program(stage):
    def with_dead_root(b, x, y):
        return [root_of_sum(b, x, y), b.add(x, y)][1]

    x = iota(7, 100)
    assert "sqrt" in explain(stage, root_of_sum, x, x)
    assert "sqrt" not in explain(stage, with_dead_root, x, x)


def test_stages_differ_and_repeat():
    x = iota(7, 100)
    texts = [explain(stage, root_of_sum, x, x) for stage in STAGES]
    assert len(set(texts)) == len(STAGES)
    assert texts == [explain(stage, root_of_sum, x, x) for stage in STAGES]


def test_primitives_name_their_op_in_comments_only():
    text = explain("primitives", lambda b, x: b.softmax(x), iota(7, 100))
    assert re.search(r"= exp_up_to_zero .*# softmax", text)
    assert "softmax" not in re.sub(r"#.*", "", text)


def test_kernels_say_why_they_are_apart():
    def program(b, x):
        centred = b.subtract(x, b.reduce_max(x, [0], True))
        return b.reduce_sum(centred, [1])

    assert "not fused" in explain("kernels", program, iota(700, 900))
    assert "not fused" not in explain("kernels", root_of_sum, iota(9), iota(9))


def test_generated_code_uses_vectors():
    x = iota(7, 100)
    assert re.search(r"fadd <\d+ x float>", explain("llvm", root_of_sum, x, x))
