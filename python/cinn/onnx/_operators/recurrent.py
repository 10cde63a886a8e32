"""RNN, GRU and LSTM, unrolled in time."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cinn.onnx._arrays import along, crop, move_axis, pick, split, stack, where
from cinn.onnx._casts import clip, widened
from cinn.onnx._operators import activations
from cinn.onnx._operators.call import Call, Converter, check_rank, check_shape
from cinn.onnx._operators.gather import checked_lengths
from cinn.onnx._operators.products import matmul
from cinn.onnx._values import Value, elementwise

_Activation = Callable[[Value], Value]

# Each with the defaults of the alpha and the beta that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Value], list[float]]] = {
    "relu": (functools.partial(elementwise, "relu"), []),
    "tanh": (functools.partial(elementwise, "tanh"), []),
    "sigmoid": (functools.partial(elementwise, "sigmoid"), []),
    "affine": (lambda x, alpha, beta: x * alpha + beta, [1, 0]),
    "leakyrelu": (activations.leaky_relu, [0.01]),
    "thresholdedrelu": (activations.thresholded_relu, [1]),
    "scaledtanh": (lambda x, alpha, beta: elementwise("tanh", x * beta) * alpha, [1, 1]),
    "hardsigmoid": (activations.hard_sigmoid, [0.2, 0.5]),
    "elu": (activations.elu, [1]),
    "softsign": (activations.softsign, []),
    "softplus": (activations.softplus, []),
}


@dataclass(frozen=True)
class _Direction:
    """What each step in one direction uses."""

    op: Call
    weights: Value
    bias: Value
    peepholes: Value | None
    activations: Sequence[_Activation]

    def recurrence(self, hidden: Value, gates: range) -> Value:
        """The hidden state's share of those gates."""
        size = hidden.shape[1]
        weights, bias = (
            crop(part, 0, gates.start * size, gates.stop * size)
            for part in (self.weights, self.bias)
        )
        return matmul(hidden, weights, transpose_y=True) + bias

    def activate(self, which: int, x: Value) -> Value:
        bound = self.op.get("clip")
        return self.activations[which](x if bound is None else clip(x, -bound, bound))


def _gates(x: Value, count: int) -> list[Value]:
    return split(x, 1, [x.shape[1] // count] * count)


def _rnn_step(layer: _Direction, x: Value, hidden: Value) -> list[Value]:
    return [layer.activate(0, x + layer.recurrence(hidden, range(1)))]


def _gru_step(layer: _Direction, x: Value, hidden: Value) -> list[Value]:
    x_update, x_reset, x_new = _gates(x, 3)
    h_update, h_reset = _gates(layer.recurrence(hidden, range(2)), 2)
    update, reset = layer.activate(0, x_update + h_update), layer.activate(0, x_reset + h_reset)
    if layer.op["linear_before_reset"]:
        h_new = reset * layer.recurrence(hidden, range(2, 3))
    else:
        h_new = layer.recurrence(reset * hidden, range(2, 3))
    return [(1 - update) * layer.activate(1, x_new + h_new) + update * hidden]


def _lstm_step(layer: _Direction, x: Value, hidden: Value, cell: Value) -> list[Value]:
    gates = _gates(x + layer.recurrence(hidden, range(4)), 4)

    def gate(which: int, seen: Value) -> Value:
        if layer.peepholes is None:
            return layer.activate(0, gates[which])
        size = seen.shape[1]
        peephole = crop(layer.peepholes, 0, which * size, (which + 1) * size)
        return layer.activate(0, gates[which] + peephole * seen)

    admitted = gate(0, cell)
    kept = 1 - admitted if layer.op["input_forget"] else gate(2, cell)
    cell = kept * cell + admitted * layer.activate(1, gates[3])
    return [gate(1, cell) * layer.activations[2](cell), cell]


def _activations(op: Call, defaults: list[str]) -> list[_Activation]:
    names = op.get("activations") or defaults
    if len(names) < len(defaults) or not all(name.lower() in _ACTIVATIONS for name in names):
        raise ValueError(f"'activations' must name {len(defaults)} of ONNX's, got {names}")
    given = [iter(op.get(name, [])) for name in ("activation_alpha", "activation_beta")]

    def bind(function: Callable[..., Value], otherwise: list[float]) -> _Activation:
        numbers = [next(source, number) for source, number in zip(given, otherwise, strict=False)]
        return lambda x: function(x, *numbers)

    return [bind(*_ACTIVATIONS[name.lower()]) for name in names]


def _unroll(
    step: Callable[..., list[Value]],
    inputs: Value,
    state: list[Value],
    times: range,
    lengths: Value | None,
) -> list[Value]:
    """The hidden state at every time, then the last state. Past a sequence's end they are 0."""
    outputs = {}
    for time in times:
        new = step(pick(inputs, 0, time), *state)
        if lengths is None:
            outputs[time], state = new[0], new
        else:
            outputs[time] = where(lengths > time, new[0], 0)
            state = [where(lengths > time, *pair) for pair in zip(new, state, strict=True)]
    if lengths is not None:
        state = [where(lengths > 0, part, 0) for part in state]
    return [stack([outputs[time] for time in sorted(times)], 0), *state]


def _layer(
    step: Callable[..., list[Value]], gates: int, defaults: list[str], states: int
) -> Converter:
    @widened
    def convert(op: Call, x: Value, w: Value, r: Value, *optional: Value | None) -> list[Value]:
        bias, lengths, *initial, peepholes = (*optional, *[None] * 5)[: 3 + states]
        direction = op.choice("direction", ["forward", "reverse", "bidirectional"])
        reversals = [False, True] if direction == "bidirectional" else [direction == "reverse"]
        check_rank("X", x, 3, 3)
        check_rank("R", r, 3, 3)
        if op.get("layout"):
            x, initial = move_axis(x, 1, 0), [part and move_axis(part, 1, 0) for part in initial]
        (steps, batch, width), count = x.shape, len(reversals)
        size = op.get("hidden_size", r.shape[2])
        if steps == 0:
            raise ValueError("'X' must have at least one time step")

        def checked(name: str, given: Value | None, *shape: int) -> Value:
            if given is None:
                return op.recorder.fill([count, *shape], 0, x.dtype)
            check_shape(name, given, [count, *shape])
            return given

        w, r = checked("W", w, gates * size, width), checked("R", r, gates * size, size)
        biases = _gates(checked("B", bias, 2 * gates * size), 2)
        peepholes = peepholes and checked("P", peepholes, 3 * size)
        first = [checked("initial state", part, batch, size) for part in initial]
        if lengths is not None:
            check_shape("sequence_lens", lengths, [batch])
            lengths = along(checked_lengths(lengths, steps), 0, 2)
        functions = _activations(op, defaults * count)

        results = []
        for i, is_reversed in enumerate(reversals):
            w_i, r_i, w_bias, r_bias, *state = (
                pick(part, 0, i) for part in (w, r, *biases, *first)
            )
            own = functions[i * len(defaults) :]
            layer = _Direction(op, r_i, r_bias, peepholes and pick(peepholes, 0, i), own)
            inputs = matmul(x, w_i, transpose_y=True) + w_bias
            times = range(steps)[:: -1 if is_reversed else 1]
            results.append(_unroll(functools.partial(step, layer), inputs, state, times, lengths))
        stacked = [stack(parts, -3) for parts in zip(*results, strict=True)]
        return [move_axis(y, -2, 0) for y in stacked] if op.get("layout") else stacked

    return convert


CONVERTERS: dict[str, Converter] = {
    "GRU": _layer(_gru_step, gates=3, defaults=["Sigmoid", "Tanh"], states=1),
    "LSTM": _layer(_lstm_step, gates=4, defaults=["Sigmoid", "Tanh", "Tanh"], states=2),
    "RNN": _layer(_rnn_step, gates=1, defaults=["Tanh"], states=1),
}
