"""Matrix products and determinants."""

from cinn.onnx._arrays import (
    broadcast_to,
    crop,
    move_axis,
    reduce,
    reshape,
    take_along,
    unsqueeze,
    where,
)
from cinn.onnx._casts import cast, widened
from cinn.onnx._dtypes import FLOAT64, FLOATS, INT64
from cinn.onnx._operators.call import Call, Converter, check_rank
from cinn.onnx._values import Value, record


def matmul(x: Value, y: Value, transpose_x: bool = False, transpose_y: bool = False) -> Value:
    """As NumPy's, for integers too. A flag swaps the last two axes of all but a vector."""
    if x.dtype in FLOATS:
        product = record("matmul", x, y, transpose_x, transpose_y)
        return reshape(product, []) if x.rank == y.rank == 1 else product

    check_rank("A", x, 1)
    check_rank("B", y, 1)
    rows = move_axis(x, -1, -2) if transpose_x and x.rank > 1 else x
    columns = y if transpose_y or y.rank == 1 else move_axis(y, -1, -2)
    if rows.shape[-1] != columns.shape[-1]:
        raise ValueError(f"cannot multiply shapes {list(x.shape)} and {list(y.shape)}")
    if x.rank > 1 and y.rank > 1:
        rows, columns = unsqueeze(rows, -2), unsqueeze(columns, -3)
    return reduce("sum", rows * columns, [-1], keep=False)


def _gemm(op: Call, a: Value, b: Value, c: Value | None = None) -> Value:
    # In halves, a term could overflow or vanish before its factor brings it into range.
    is_scaled = op["alpha"] != 1 or op["beta"] not in (0, 1)
    result: Value = (widened(_sum_of_terms) if is_scaled else _sum_of_terms)(op, a, b, c)
    return result


def _sum_of_terms(op: Call, a: Value, b: Value, c: Value | None = None) -> Value:
    check_rank("A", a, *((1, None) if op.version >= 29 else (2, 2)))
    check_rank("B", b, 2, 2)
    y = matmul(a, b, bool(op["transA"]), bool(op["transB"]))
    terms = [(y, op["alpha"])]
    if c is not None and op["beta"] != 0:
        terms.append((broadcast_to(c, y.shape), op["beta"]))
    if y.dtype not in FLOATS and not all(scale.is_integer() and scale > 0 for _, scale in terms):
        terms = [(cast(term, FLOAT64), scale) for term, scale in terms]
    first, *others = (term if scale == 1 else term * scale for term, scale in terms)
    return cast(sum(others, first), y.dtype)


@widened
def _determinant(op: Call, x: Value) -> Value:
    """By Gaussian elimination with partial pivoting."""
    check_rank("X", x, 2)
    if x.shape[-2] != x.shape[-1]:
        raise ValueError(f"'X' must hold square matrices, got shape {list(x.shape)}")
    batch, rows, columns = x.shape[:-2], x.rank - 2, x.rank - 1
    result = op.recorder.fill([*batch, 1, 1], 1, x.dtype)
    for size in range(x.shape[-1], 0, -1):
        best = cast(record("argmax", abs(crop(x, columns, 0, 1)), rows, True), INT64)
        pivot_row = take_along(x, best, rows)
        pivot = crop(pivot_row, columns, 0, 1)
        result = result * where(best.equals(0), pivot, -pivot)

        positions = reshape(op.recorder.arange(size - 1) + 1, [size - 1, 1])
        rest = where(positions.equals(best), crop(x, rows, 0, 1), crop(x, rows, 1, size))
        factors = crop(rest, columns, 0, 1) / where(pivot.equals(0), 1, pivot)
        x = crop(rest - factors * pivot_row, columns, 1, size)
    return reshape(result, batch)


CONVERTERS: dict[str, Converter] = {
    "Det": _determinant,
    "Gemm": _gemm,
    "MatMul": lambda op, x, y: matmul(x, y),
}
