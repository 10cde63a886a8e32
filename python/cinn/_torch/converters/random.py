"""Random ops. They follow PyTorch's seed, but draw other numbers than eager mode does."""

from typing import Any

from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.layout import Unsupported
from cinn._torch.recorder import Recorder, computed_as
from cinn.frontend import Variable

TABLE = Table()

_SIGNIFICANT_BITS = {"float16": 11, "bfloat16": 8}


@TABLE.converts(aten.rand.default, aten.rand_like.default)
def rand(r: Recorder, out: Results, *_: Any) -> Variable:
    r.is_random = True
    unit = r.b.uniform_random(out.shape, 0, 1, dtype=computed_as(out.dtype))
    if out.dtype not in _SIGNIFICANT_BITS:
        return unit
    # Rounding to a half could give 1.
    steps: int = 2 ** _SIGNIFICANT_BITS[out.dtype]
    return r.b.floor(unit * steps) / steps


@TABLE.converts(aten.randn.default, aten.randn_like.default)
def randn(r: Recorder, out: Results, *_: Any) -> Variable:
    r.is_random = True
    return r.b.gaussian_random(out.shape, dtype=computed_as(out.dtype))


@TABLE.converts(aten.randint.low)
def randint(r: Recorder, out: Results, low: int, high: int, *_: Any) -> Variable:
    if out.dtype not in ("int32", "int64"):
        raise Unsupported(out.dtype)
    r.is_random = True
    return r.b.randint(out.shape, low, high, dtype=out.dtype)


@TABLE.converts(aten.randint.default)
def randint_from_zero(r: Recorder, out: Results, high: int, *_: Any) -> Variable:
    return randint(r, out, 0, high)


@TABLE.converts(aten.native_dropout.default)
def dropout(
    r: Recorder, out: Results, x: Variable, probability: float, is_training: bool | None
) -> list[Variable]:
    is_test = is_training is False
    r.is_random |= not is_test
    return r.b.dropout(x, probability, "upscale_in_train", is_test)


@TABLE.converts(aten.native_dropout_backward.default)
def dropout_backward(
    r: Recorder, out: Results, dy: Variable, mask: Variable, scale: float
) -> Variable:
    return r.where(r.cast(mask, "bool"), r.widen(dy) * scale, 0)
