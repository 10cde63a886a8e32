"""Ops that move, pick and combine elements."""

import pytest
import torch
import torch.nn.functional as F

from torch_backend.comparison import INF, NAN, check, compiled, integers, normal, weight

pytestmark = pytest.mark.torch


def test_views_inside_a_program():
    def function(x):
        views = [x.view(-1, 5), x.permute(2, 0, -2), x.transpose(-1, 0), x[0].t(), x[-1, 0, -2]]
        views += [x[:, -3::2], x[..., 1 : 2**62 : 2**40], x[:, 3:1], x[:, None, :1].squeeze(2)]
        views += [x[:, :1].expand(2, 3, 4, 5), *x.split(2, -1), *x.split([0, 4], 1), *x.unbind(0)]
        return [view.contiguous() * 2 for view in views]

    check(function, weight(3, 4, 5))


def test_joining_padding_and_repeating():
    def function(x, y):
        joined = torch.cat([x, x.new_empty(0), y.float()], -1), torch.stack([x, x * 2], 1)
        padded = F.pad(x, (2, -1, -1, 3), value=0.5), F.pad(x[None], (2, 1), mode="reflect")
        return joined, padded, x.repeat(2, 1, 3), x.flip(0, -1), x.roll(2, 1)

    check(function, weight(3, 4), weight(3, 2))


@pytest.mark.parametrize("mode", ["reflect", "replicate"])
@pytest.mark.parametrize(
    "widths", [(1, 1, 1, 1), (6, 0, 0, 4), (-2, 3, 4, -1), (0, 0), (-1, -2), (-8, 6), (6, -9)]
)
def test_padding_with_the_borders(widths, mode):
    check(lambda x: F.pad(x, widths, mode=mode), weight(2, 5, 7))


@pytest.mark.parametrize("mode", ["reflect", "replicate"])
def test_padding_volumes_with_the_borders(mode):
    check(lambda x: F.pad(x, (1, 2, 0, 3, 2, -1), mode=mode), weight(2, 3, 4, 5))


def test_assignment_to_parts():
    def function(x, y):
        x = x.clone()
        x[1:, ::2] = y
        x[-1] += 1
        x[:, 1:][0] = 7
        x[2:2] = 0
        return x

    check(function, weight(4, 6), weight(3))


@pytest.mark.parametrize("shape", [(3, 4, 5), (), (3, 0)], ids=str)
def test_sums_and_products(shape):
    def function(x):
        whole = x.sum(), x.mean(), x.prod(), (x > 0).sum(), (x > 0).any(), (x > 0).all()
        last = x.sum(-1), x.mean(-1, keepdim=True), x.prod(0), x.any(-1), x.cumsum(-1)
        return whole, last, x.sum(0, dtype=torch.float16), x.any(dim=()), x.logsumexp(-1)

    check(function, normal(*shape))


def test_narrow_sums_do_not_wrap_or_stall():
    check(lambda x, y: (x.sum(), x.cumsum(0), y.sum()), integers(0, 256, 99, dtype=torch.uint8),
          torch.ones(5000).half())  # fmt: skip


def test_moments():
    def function(x):
        return x.var(), x.std(1), torch.var_mean(x, (0, 2), correction=0, keepdim=True), x.norm()

    check(function, (normal(3, 4, 5) + 1e4).requires_grad_())


def test_extremes_with_ties_and_nan():
    def function(x):
        along = x.max(1), x.min(0, keepdim=True), x.amax((0, 1)), x.argmax(), x.argmin(-1)
        return along, x.max(), x.sort(stable=True, descending=True), x.sort(0)[0], (x > 2).max(1)

    check(function, torch.tensor([[4, NAN, INF, -1], [2, 7, 7, 2], [-INF, 0, 1, 0]]))


def test_gradients_of_extremes():
    check(lambda x: (x.max(1), x.amin(0), x.topk(2), x.topk(3, 0, False), x.sort()), weight(4, 6))


def test_reading_at_indices():
    def function(x, i, j):
        advanced = x[i], x[:, i], x[i, j], x[:, i, j], x[i, :, j], x[..., j[:1]], x[i[:0]]
        taken = x.index_select(1, j.abs()), x.gather(2, i.abs()[None].expand(2, 2, 3))
        return advanced, taken

    check(function, weight(4, 5, 6), torch.tensor([[-1], [2]]), torch.tensor([0, -4, 0]))


def test_writing_at_indices():
    def function(x, y, i, j):
        put = x.index_put((i,), y[0]), x.index_put((i, j), y[0, :3], accumulate=True)
        columns, masked = x.clone(), x.clone()
        columns[:, j] = 1.5
        masked[x > 0] = -2.0
        places = i.abs().expand(2, 3)
        scattered = x.scatter(1, places, 3), x.scatter_add(0, places, y[:2, :3])
        return put, columns, masked, scattered, x.index_add(0, j.abs(), y)

    check(function, weight(4, 5), weight(3, 5), torch.tensor([3, -2, 0]), torch.tensor([1, 1, -1]))


def test_indices_apart_from_each_other_are_written_in_place():
    def function(x, y, i):
        x = x.clone()
        x[:, i, :, i] = y
        return x

    check(function, weight(2, 3, 4, 5), weight(2, 2, 4), torch.tensor([2, 0]))


@pytest.mark.parametrize("options", [{}, {"padding_idx": 2, "scale_grad_by_freq": True}], ids=str)
def test_embedding(options):
    ids = integers(0, 5, 3, 4, dtype=torch.int32)
    check(lambda table, ids: F.embedding(ids, table, **options), weight(5, 6), ids)


@pytest.mark.parametrize(
    ("function", "bad"),
    [
        pytest.param(lambda x, i: F.embedding(i, x), -1, id="embedding"),
        pytest.param(lambda x, i: x.index_select(0, i), -1, id="index_select"),
        pytest.param(lambda x, i: x.gather(1, i[None]), -1, id="gather"),
        pytest.param(lambda x, i: x.scatter(1, i[None], 0), 3, id="scatter"),
        pytest.param(lambda x, i: x[i * 0, i], 3, id="second index"),
        pytest.param(lambda x, i: F.nll_loss(x[:1], i), -1, id="nll_loss"),
    ],
)
def test_index_that_pytorch_refuses_is_refused(function, bad):
    x, through = normal(3, 3), compiled(function)
    with pytest.raises((IndexError, RuntimeError)):
        function(x, torch.tensor([bad]))
    with pytest.raises(IndexError, match=str(bad)):
        through(x, torch.tensor([bad]))
    check(function, x, torch.tensor([2]), through=through)
