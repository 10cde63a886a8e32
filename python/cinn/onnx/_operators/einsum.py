"""Einsum, as matrix products from left to right."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from cinn.onnx._arrays import broadcast_to, crop, reduce, reshape, transpose
from cinn.onnx._casts import widened
from cinn.onnx._operators.call import Call, Converter
from cinn.onnx._operators.products import matmul
from cinn.onnx._values import Value

_TERM = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"
_EQUATION = re.compile(rf"(?P<inputs>{_TERM}(?:,{_TERM})*)(?:->(?P<output>{_TERM}))?")


class _Term(NamedTuple):
    value: Value
    labels: list[str]  # A letter for each axis, or for an ellipsis the distance from its end.

    def arranged(self, *groups: Sequence[str]) -> Value:
        """With one axis for each group of labels."""
        order = [self.labels.index(label) for group in groups for label in group]
        return reshape(transpose(self.value, order), [math.prod(self.shape(g)) for g in groups])

    def shape(self, labels: Sequence[str]) -> list[int]:
        return [self.value.shape[self.labels.index(label)] for label in labels]


def _labels(term: str, ellipsis_rank: int) -> list[str]:
    before, ellipsis, after = term.partition("...")
    return [*before, *(map(str, range(ellipsis_rank, 0, -1)) if ellipsis else ()), *after]


def _parse(equation: str, inputs: Sequence[Value]) -> tuple[list[_Term], list[str]]:
    match = _EQUATION.fullmatch(equation.replace(" ", ""))
    if match is None or match["inputs"].count(",") + 1 != len(inputs):
        raise ValueError(f"{equation!r} is not an equation of {len(inputs)} inputs")
    terms = []
    for text, x in zip(match["inputs"].split(","), inputs, strict=True):
        terms.append(_Term(x, _labels(text, x.rank - len(text.replace("...", "")))))
        if len(terms[-1].labels) != x.rank:
            raise ValueError(f"{text!r} does not suit an input of shape {list(x.shape)}")

    counts = Counter(label for term in terms for label in term.labels)
    output = match["output"]
    if output is None:
        output = "..." + "".join(sorted(k for k in counts if k.isalpha() and counts[k] == 1))
    labels = _labels(output, sum(label.isdigit() for label in counts))
    if len(set(labels)) < len(labels) or not counts.keys() >= set(labels):
        raise ValueError(f"each letter of the result of {equation!r} must be an input's, and once")
    return terms, labels


def _diagonals(term: _Term) -> _Term:
    """With each label once."""
    for label, count in Counter(term.labels).items():
        if count > 1:
            x, labels = term
            axes = [axis for axis, other in enumerate(labels) if other == label]
            others = [axis for axis in range(x.rank) if axis not in axes]
            extent = x.shape[axes[0]]
            if any(x.shape[axis] != extent for axis in axes):
                raise ValueError(f"the axes {label!r} of shape {list(x.shape)} differ")
            x = reshape(transpose(x, others + axes), [*(x.shape[i] for i in others), extent**count])
            step = sum(extent**power for power in range(count))
            x = crop(x, len(others), 0, extent**count, step)
            term = _Term(x, [*(labels[axis] for axis in others), label])
    return term


def _summed(term: _Term, kept: Collection[str]) -> _Term:
    axes = [axis for axis, label in enumerate(term.labels) if label not in kept]
    return _Term(reduce("sum", term.value, axes, keep=False), [k for k in term.labels if k in kept])


def _product(x: _Term, y: _Term, kept: Collection[str]) -> _Term:
    x, y = _summed(x, {*kept, *y.labels}), _summed(y, {*kept, *x.labels})
    batch = [label for label in x.labels if label in y.labels and label in kept]
    depth = [label for label in x.labels if label not in kept]
    rows = [label for label in x.labels if label not in y.labels]
    columns = [label for label in y.labels if label not in x.labels]
    left, right = x.arranged(batch, rows, depth), y.arranged(batch, depth, columns)
    product = matmul(left, right) if depth else left * right
    return _Term(reshape(product, x.shape(batch + rows) + y.shape(columns)), batch + rows + columns)


@widened
def _einsum(op: Call, *inputs: Value) -> Value:
    parsed, output = _parse(op["equation"], inputs)
    terms = [_diagonals(term) for term in parsed]
    extents: dict[str, int] = {}
    for x, labels in terms:
        extents |= {k: n for k, n in zip(labels, x.shape, strict=True) if n != 1}
    terms = [_Term(broadcast_to(x, [extents.get(k, 1) for k in ks]), ks) for x, ks in terms]

    result, *rest = terms
    while rest:
        factor = rest.pop(0)
        result = _product(result, factor, {*output, *(k for term in rest for k in term.labels)})
    return _summed(result, output).arranged(*([label] for label in output))


CONVERTERS: dict[str, Converter] = {"Einsum": _einsum}
