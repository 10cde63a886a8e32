"""Compares a drawn node with ONNX's two implementations, and spoils it."""

import warnings

import numpy as np
from onnx import helper
from onnx.reference import ReferenceEvaluator

import cinn
from onnx_models.making import assert_close, one_node, run_onnxruntime
from onnx_models.random_nodes import arithmetic, layers, movement
from onnx_models.random_nodes.draw import Draw
from support.targets import chosen_target

DRAWS = {draw.__name__: draw for module in (arithmetic, layers, movement) for draw in module.DRAWS}


def make_model(case, as_constants=False):
    model, feeds = one_node(case.op_type, case.opset, case.inputs, case.num_outputs, as_constants)
    attributes = [helper.make_attribute(*item) for item in case.attributes.items()]
    model.graph.node[0].attribute.extend(attributes)
    return model, feeds


def _run_reference(model, feeds):
    with warnings.catch_warnings(action="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)


def compare(name, seed):
    """Which implementation cinn agrees with, or None if neither can run the node.

    Each lacks some dtypes and attributes and has faults of its own, so the reference evaluator is
    asked where onnxruntime fails or differs. Every third node has constant inputs, and is folded.
    """
    case = DRAWS[name](Draw(f"{name} {seed}"))
    model, feeds = make_model(case, as_constants=seed % 3 == 2)
    results = cinn.onnx.load(model, chosen_target()).run(None, feeds)
    mismatches = []
    for oracle, run in (("onnxruntime", run_onnxruntime), ("reference", _run_reference)):
        try:
            expected = run(*make_model(case))
        except Exception:
            continue
        try:
            assert_close(results, expected, rtol=1e-4, atol=2e-5)
            return f"{oracle} only" if mismatches else oracle
        except AssertionError as mismatch:
            mismatches.append(f"{oracle}: {mismatch}")
    assert not mismatches, "\n".join([f"{name} {seed}: {describe(case)}", *mismatches])
    return None


def describe(case):
    inputs = [
        x if x is None else x.tolist() if x.size <= 8 else f"{x.dtype}{list(x.shape)}"
        for x in case.inputs
    ]
    return f"{case.op_type}-{case.opset} {inputs} {case.attributes}"


def _spoil_attribute(d, value):
    if isinstance(value, list):
        return d.one(
            value[1:] or value * 2,
            value * 2,
            [type(value[0])(_spoil_attribute(d, value[0])), *value[1:]],
        )
    if isinstance(value, str):
        return d.one("", "other", value[1:], 1)
    if isinstance(value, float):
        return d.one(0.0, -1.0, np.nan, np.inf)
    return d.one(0, -1, 9, -9, 2**62, -(2**63), 1.5)


def _spoil_input(d, x):
    if x is None:
        return d.floats(d.shape())
    if x.dtype == np.int64 and x.size <= 8 and d.flag():
        return np.where(d.tensor(x.shape, "bool"), d.one(0, -1, -9, 9, 2**62, -(2**63)), x)
    return d.one(
        None,
        x[None],
        x.ravel(),
        x.ravel()[:0],
        np.ones(x.shape, "float16"),
        d.tensor(d.shape(), x.dtype),
    )


def spoil(name, seed):
    """With one thing wrong, a node may run, but may raise only what the manual lists."""
    d = Draw(f"spoiled {name} {seed}")
    case = DRAWS[name](d)
    if case.attributes and d.flag():
        key = d.choice(list(case.attributes))
        case.attributes[key] = _spoil_attribute(d, case.attributes[key])
    else:
        position = d.randrange(len(case.inputs))
        case.inputs[position] = _spoil_input(d, case.inputs[position])
    model, feeds = make_model(case, as_constants=seed % 3 == 2)
    try:
        cinn.onnx.load(model, chosen_target()).run(None, feeds)
    except (ValueError, IndexError, NotImplementedError, MemoryError) as error:
        return error
    except Exception as error:
        raise AssertionError(f"spoiled {name} {seed}: {describe(case)}: {error!r}") from error
    return None
