"""Strides, aliases and mutation: what a caller sees of a tensor besides its values."""

import pytest
import torch
import torch.nn.functional as F

from cinn._torch import segment
from torch_backend.comparison import check, compiled, normal, weight

pytestmark = pytest.mark.torch

IN_PLACE = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.permute(2, 0, 1),
    "at an offset": lambda x: x[1:],
    "sliced": lambda x: x[1:, :, 2:],
    "stepped": lambda x: x[::2, ::2, ::3].mT,
    "expanded": lambda x: x[:, :1, 3].expand(2, 3, 4),
    "one element": lambda x: x[2, 1, 1].expand(3),
    "diagonal": lambda x: x.diagonal(0, 1, 2),
}


@pytest.mark.parametrize("view", IN_PLACE)
def test_input_is_read_in_place(view, monkeypatch):
    x, passed, export = IN_PLACE[view](normal(3, 5, 7)), [], torch.to_dlpack
    through = compiled(lambda x: x * 2)
    torch.testing.assert_close(through(x), x * 2)

    monkeypatch.setattr(segment.torch, "to_dlpack", lambda x: passed.append(x) or export(x))
    through(x)
    assert [(each.data_ptr(), each.is_contiguous()) for each in passed] == [(x.data_ptr(), True)]


def test_input_that_overlaps_itself():
    check(lambda x: x.sum(1), normal(9).unfold(0, 4, 2))


def test_channels_last_goes_in_and_comes_out():
    def function(x, w):
        y = F.conv2d(x, w, padding=1).relu()
        return y, F.adaptive_avg_pool2d(y.detach(), 1), y.contiguous()

    x = normal(2, 3, 4, 5).contiguous(memory_format=torch.channels_last).requires_grad_()
    check(function, x, weight(4, 3, 3, 3))


def channels_last(*shape):
    return normal(*shape).contiguous(memory_format=torch.channels_last).requires_grad_()


@pytest.mark.parametrize("convolve", [F.conv2d, F.conv_transpose2d])
@pytest.mark.parametrize("filters", [1, 2])
def test_depthwise_convolution_with_channels_last(convolve, filters):
    shape = (11 * filters, 1) if convolve is F.conv2d else (11, filters)

    def function(x, w):
        return convolve(x, w, stride=(2, 1), padding=(1, 2), groups=11)

    check(function, channels_last(2, 11, 9, 6), weight(*shape, 3, 5))


def saved_images(through, *inputs):
    """Those of the first input's shape, apart from the inputs."""
    saved, given = [], {x.data_ptr() for x in inputs}
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        through(*inputs)
    return [t for t in saved if t.shape == inputs[0].shape and t.data_ptr() not in given]


@pytest.mark.parametrize("dynamic", [False, True])
def test_channels_last_images_are_saved_contiguous(dynamic):
    def function(x, w):
        return F.conv2d(F.conv2d(x, w, padding=1).tanh(), w).sum([2, 3])

    x, w = channels_last(2, 3, 6, 5), weight(3, 3, 3, 3)
    through = compiled(function, dynamic=dynamic)
    check(function, x, w, through=through)
    assert [t.is_contiguous() for t in saved_images(through, x, w)] == [True]


def test_images_keep_their_order_without_a_convolution():
    x, y = (channels_last(2, 3, 6, 5) for _ in range(2))
    images = saved_images(compiled(lambda x, y: (x * y).exp().tanh() * x), x, y)
    assert {t.stride() for t in images} == {x.stride()}


def test_eager_op_reads_a_saved_image():
    def function(x, w):
        return torch.special.i0(F.conv2d(x, w)) * 2

    with pytest.warns(UserWarning, match="special_i1"):
        check(function, channels_last(2, 3, 6, 5), weight(4, 3, 3, 3))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_result_that_needs_a_gradient_can_be_changed_in_place(dtype):
    x = weight(3, 4, dtype=dtype)
    compiled(lambda x: x.T * 2)(x).add_(1).sum().backward()
    assert (x.grad == 2).all()


def test_results_alias_exactly_where_they_do_in_eager_mode():
    def function(x):
        y = x + 1
        return x[1], y, y[:, ::2].T, y.clone(), x + 1, x.clone(), y[0].expand(2, 4)

    x = normal(3, 4)
    check(function, x)
    storages = [y.untyped_storage().data_ptr() for y in (x, *compiled(function)(x))]
    assert [storages.index(storage) for storage in storages] == [0, 0, 2, 2, 4, 5, 6, 2]


def test_mutated_inputs():
    def function(x, y):
        before = x.clone()
        x.mul_(2)[0].copy_(y[1])
        y.T[::2].zero_()
        return before, x + y

    check(function, normal(3, 4), normal(3, 8)[:, 2:6])


def test_mutated_input_that_aliases_another():
    def function(x, y):
        x.add_(1)
        return y * 2

    ours, theirs = torch.arange(6.0), torch.arange(6.0)
    with pytest.warns(UserWarning, match="as_strided_scatter"):
        actual = compiled(function)(ours[:4], ours[2:])
    torch.testing.assert_close((actual, ours), (function(theirs[:4], theirs[2:]), theirs))


def test_views_of_storage_see_eager_mode_s_layout():
    def function(x):
        y = x.T * 2
        return y.as_strided((2, 3), (1, 2), 1) + 1, y.diagonal() + 1, y.unfold(0, 2, 1).sum(-1)

    check(function, normal(3, 4))


def test_saved_tensors_may_come_back_with_other_strides():
    def function(x):
        return (x.T * 2).exp()

    ours, theirs = (torch.arange(6.0).view(2, 3).requires_grad_() for _ in range(2))
    with torch.autograd.graph.saved_tensors_hooks(lambda x: x.contiguous(), lambda x: x):
        compiled(function)(ours.T).sum().backward()
        compiled(function)(ours).sum().backward()
    (2 * function(theirs).sum()).backward()
    torch.testing.assert_close(ours.grad, theirs.grad)


def test_input_can_be_resized_afterwards():
    x = normal(3)
    compiled(lambda x: x + 1)(x)
    assert x.resize_(1000).numel() == 1000


def test_changed_parameter_is_seen():
    layer, x = torch.nn.Linear(3, 4), torch.randn(2, 3)
    through = compiled(layer)
    with torch.inference_mode():
        through(x)
        layer.weight.mul_(2)
        layer.bias.data = torch.ones(4)
        torch.testing.assert_close(through(x), layer(x))
