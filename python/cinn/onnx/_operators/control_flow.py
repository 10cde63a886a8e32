"""Branches and loops, which are decided and unrolled as they are recorded."""

from collections.abc import Sequence

from cinn.onnx._arrays import crop, flip, move_axis, pick, stack
from cinn.onnx._dtypes import INT64
from cinn.onnx._operators.call import Call, Converter, Item
from cinn.onnx._values import Value

MAX_ITERATIONS = 8192


def tensors(items: Sequence[Item]) -> list[Value]:
    values = [item for item in items if isinstance(item, Value)]
    if len(values) < len(items):
        raise ValueError("its graph gives a sequence where a tensor is needed")
    return values


def _if(op: Call, condition: Value) -> list[Item]:
    return op.run(op["then_branch" if condition.item() else "else_branch"], [])


def _count_iterations(op: Call, count: int) -> None:
    op.recorder.iterations += count
    if op.recorder.iterations > MAX_ITERATIONS:
        raise NotImplementedError(
            f"loops are unrolled, and may run up to {MAX_ITERATIONS} times in all"
        )


def _check_outputs(op: Call, count: int) -> None:
    if len(op["body"].outputs) < count:
        raise ValueError(f"its graph must have at least {count} outputs")


def _stacked(steps: Sequence[Sequence[Item]], count: int) -> list[Value]:
    """For each scan output, its first `count` values along a new first axis."""
    return [crop(stack(tensors(parts), 0), 0, 0, count) for parts in zip(*steps, strict=True)]


def _loop(
    op: Call, limit: Value | None = None, condition: Value | None = None, *initial: Item
) -> list[Item]:
    _check_outputs(op, 1 + len(initial))
    state, scanned = list(initial), list[list[Item]]()
    goes_on = condition or op.recorder.constant(True)

    def run_body() -> list[Item]:
        return op.run(op["body"], [op.recorder.constant(len(scanned), INT64), goes_on, *state])

    # As in onnxruntime, the body's condition counts even if the node has none.
    while (limit is None or len(scanned) < limit.item()) and goes_on.item():
        _count_iterations(op, 1)
        results = run_body()
        (goes_on,), state = tensors(results[:1]), results[1 : 1 + len(state)]
        scanned.append(results[1 + len(state) :])
    count = len(scanned)
    if count == 0 and len(op["body"].outputs) > 1 + len(state):
        scanned.append(run_body()[1 + len(state) :])  # Only for the types of the empty results.
    return [*state, *_stacked(scanned, count)]


def _per_tensor(op: Call, name: str, count: int) -> list[int]:
    entries: list[int] = op.get(name) or [0] * count
    if len(entries) != count:
        raise ValueError(f"'{name}' must have {count} entries, got {entries}")
    return entries


def _in_order(x: Value, is_reversed: int) -> Value:
    return flip(x, 0) if is_reversed else x


def _scan(op: Call, *inputs: Value) -> list[Item]:
    count = op.positive("num_scan_inputs")
    state: list[Item] = list(inputs[:-count])
    _check_outputs(op, len(state))
    axes, reversals = (_per_tensor(op, f"scan_input_{k}", count) for k in ("axes", "directions"))
    sequences = [
        _in_order(move_axis(x, axis, 0), is_reversed)
        for x, axis, is_reversed in zip(inputs[-count:], axes, reversals, strict=True)
    ]
    length = sequences[0].shape[0]
    if any(x.shape[0] != length for x in sequences):
        raise ValueError(f"the scan inputs have the lengths {[x.shape[0] for x in sequences]}")
    _count_iterations(op, length)

    scanned = []
    for time in range(length):
        results = op.run(op["body"], [*state, *(pick(x, 0, time) for x in sequences)])
        state = results[: len(state)]
        scanned.append(results[len(state) :])
    if length == 0:  # Only for the types of the empty results.
        zeros = [op.recorder.fill(x.shape[1:], 0, x.dtype) for x in sequences]
        scanned.append(op.run(op["body"], [*state, *zeros])[len(state) :])

    outputs = _stacked(scanned, length)
    axes, reversals = (
        _per_tensor(op, f"scan_output_{k}", len(outputs)) for k in ("axes", "directions")
    )
    placed = zip(outputs, axes, reversals, strict=True)
    return [*state, *(move_axis(_in_order(y, reverses), 0, axis) for y, axis, reverses in placed)]


CONVERTERS: dict[str, Converter] = {"If": _if, "Loop": _loop, "Scan": _scan}
