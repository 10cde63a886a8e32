"""Trains a classifier with dropout to at least 95% accuracy on points that it has not seen.

The forward pass, the backward pass and the Adam update are one compiled program.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cinn
import cinn.runtime
from cinn.frontend import NetBuilder, Variable

Array = NDArray[Any]

BATCH, FEATURES, HIDDEN, CLASSES = 256, 64, 256, 10
DROPOUT = 0.2
LEARNING_RATE, BETA1, BETA2, EPSILON = 3e-3, 0.9, 0.999, 1e-8
STEPS = 300
REQUIRED_ACCURACY = 0.95
SHAPES = {"w1": (FEATURES, HIDDEN), "b1": (HIDDEN,), "w2": (HIDDEN, CLASSES), "b2": (CLASSES,)}


def make_data(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Each class is two opposite clouds of points, so no linear model can separate them."""
    centres = 0.7 * rng.standard_normal((CLASSES, FEATURES))
    labels = rng.integers(CLASSES, size=count)
    sides = rng.choice([-1, 1], size=(count, 1))
    points = sides * centres[labels] + rng.standard_normal((count, FEATURES))
    return points.astype(np.float32), labels[:, None]


def initial_parameters(rng: np.random.Generator) -> list[Array]:
    return [(rng.standard_normal(s) / np.sqrt(s[0])).astype(np.float32) for s in SHAPES.values()]


def create_like_parameters(builder: NetBuilder, prefix: str = "") -> list[Variable]:
    return [builder.create_input("float32", shape, prefix + name) for name, shape in SHAPES.items()]


def classify(
    builder: NetBuilder, x: Variable, parameters: list[Variable], is_test: bool
) -> tuple[Variable, Variable]:
    """Return the logits and the dropout mask."""
    w1, b1, w2, b2 = parameters
    hidden = builder.relu(builder.matmul(x, w1) + b1)
    kept, mask = builder.dropout(hidden, DROPOUT, "upscale_in_train", is_test)
    return builder.matmul(kept, w2) + b2, mask


@dataclass(frozen=True)
class TrainingStep:
    """The state is the parameters, then Adam's first moments, then its second moments."""

    inputs: list[Variable]  # The points, their labels, the step's number from 1, and the state.
    loss: Variable
    new_state: list[Variable]
    gradients: list[Variable]
    mask: Variable


def record_training_step(builder: NetBuilder) -> TrainingStep:
    x = builder.create_input("float32", (BATCH, FEATURES), "x")
    labels = builder.create_input("int64", (BATCH, 1), "labels")
    step = builder.create_input("float32", (), "step")
    parameters, means, squares = (create_like_parameters(builder, p) for p in ("", "m_", "v_"))

    logits, mask = classify(builder, x, parameters, is_test=False)
    loss = -builder.reduce_mean(builder.gather(builder.log_softmax(logits), labels, axis=1))
    gradients = builder.grad(loss, parameters)

    new_means = [BETA1 * m + (1 - BETA1) * g for m, g in zip(means, gradients, strict=True)]
    new_squares = [BETA2 * v + (1 - BETA2) * g * g for v, g in zip(squares, gradients, strict=True)]
    # The moments start at 0, so they fall short by a factor of 1 - beta ** step.
    mean_bias, square_bias = (-builder.expm1(step * np.log(beta)) for beta in (BETA1, BETA2))
    new_parameters = [
        p - LEARNING_RATE / mean_bias * m / (builder.sqrt(v / square_bias) + EPSILON)
        for p, m, v in zip(parameters, new_means, new_squares, strict=True)
    ]
    return TrainingStep(
        inputs=[x, labels, step, *parameters, *means, *squares],
        loss=loss,
        new_state=[*new_parameters, *new_means, *new_squares],
        gradients=gradients,
        mask=mask,
    )


def train(rng: np.random.Generator, points: Array, labels: Array) -> list[Array]:
    builder = NetBuilder("training step")
    step = record_training_step(builder)
    outputs = [step.loss, *step.new_state]
    run_step = cinn.compile(builder.build(), inputs=step.inputs, outputs=outputs, target="host")

    parameters = initial_parameters(rng)
    state = parameters + 2 * [np.zeros_like(parameter) for parameter in parameters]
    start = time.perf_counter()
    for number in range(1, STEPS + 1):
        batch = rng.integers(len(points), size=BATCH)
        loss, *state = run_step(points[batch], labels[batch], np.array(number, np.float32), *state)
        if number == 1 or number % 50 == 0:
            print(f"Step {number:3}: loss {loss[0]:.3f}")
    seconds = time.perf_counter() - start
    print(f"{STEPS} steps of {run_step.num_kernels} kernels took {seconds:.2f} s.")
    return state[: len(parameters)]


def predict(points: Array, parameters: list[Array]) -> Array:
    builder = NetBuilder("prediction")
    x = builder.create_input("float32", points.shape, "x")
    variables = create_like_parameters(builder)
    logits, _ = classify(builder, x, variables, is_test=True)
    best = builder.argmax(logits, axis=1, keep_dim=True)
    run = cinn.compile(builder.build(), inputs=[x, *variables], outputs=[best], target="host")
    return np.asarray(run(points, *parameters)[0])


def main() -> None:
    cinn.runtime.seed(1)  # Each step draws a new mask, and each run the same masks.
    rng = np.random.default_rng(0)
    points, labels = make_data(rng, 10_000)
    unseen, seen = slice(2_000), slice(2_000, None)
    parameters = train(rng, points[seen], labels[seen])
    accuracy = np.mean(predict(points[unseen], parameters) == labels[unseen])
    print(f"Accuracy on unseen points: {accuracy:.1%}")
    if accuracy < REQUIRED_ACCURACY:
        raise SystemExit(f"That is below {REQUIRED_ACCURACY:.0%}.")


if __name__ == "__main__":
    main()
