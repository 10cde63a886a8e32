"""Runs a function through the backend and in eager mode, and compares all that can be seen."""

import torch
from torch.utils._pytree import tree_leaves

from cinn._torch import backend

NAN, INF = float("nan"), float("inf")


def compiled(function, **options):
    return torch.compile(function, backend=backend, **{"fullgraph": True, **options})


def normal(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=torch.float64).to(dtype)


def weight(*shape, dtype=torch.float64):
    return normal(*shape, dtype=dtype).requires_grad_()


def integers(low, high, *shape, dtype=torch.int64):
    return torch.randint(low, high, shape).to(dtype)


def _twin(x):
    """A tensor with the same strides and values, in storage of its own."""
    if not isinstance(x, torch.Tensor):
        return x
    storage = x.untyped_storage().clone()
    twin = x.new_empty(0).set_(storage, x.storage_offset(), x.shape, x.stride())
    return twin.requires_grad_(x.requires_grad)


def _observe(function, inputs):
    """The results, the gradients of a fixed mixture of them, and the inputs afterwards."""
    results = tree_leaves(function(*inputs))
    tensors = [x for x in inputs if isinstance(x, torch.Tensor)]
    ends = [y for y in results if isinstance(y, torch.Tensor) and y.requires_grad]
    leaves = [x for x in tensors if x.requires_grad]
    mixture = [torch.arange(y.numel()).view(y.shape).cos().to(y) for y in ends]
    gradients = torch.autograd.grad(ends, leaves, mixture, allow_unused=True) if ends else ()
    return results, gradients, tensors


def _strides(x):
    return [stride for extent, stride in zip(x.shape, x.stride(), strict=True) if extent > 1]


def check(function, *inputs, through=None, **tolerances):
    """`through` is the compiled function, for a test that calls one several times."""
    actual = _observe(through or compiled(function), [*map(_twin, inputs)])
    expected = _observe(function, [*map(_twin, inputs)])
    torch.testing.assert_close(actual, expected, equal_nan=True, **tolerances)
    for ours, theirs in zip(actual[0], expected[0], strict=True):
        if isinstance(theirs, torch.Tensor) and theirs.numel():
            assert _strides(ours) == _strides(theirs)
