"""Runs the node tests of the `onnx` package, and writes what is supported into docs/onnx.md.

It fails if a test gives a wrong result, or any error but a refusal.
"""

import argparse
import sys
import textwrap
import traceback
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner

import cinn
from cinn.onnx._operators import CONVERTERS, EXPANDED

PAGE = Path(__file__).resolve().parents[1] / "docs" / "onnx.md"
MARK = "<!-- The rest is written by scripts/onnx_conformance.py. Do not edit. -->\n"
SUPPORTED = {*CONVERTERS, *EXPANDED, "Constant"}


@dataclass(frozen=True)
class Outcome:
    name: str
    operators: frozenset[str]
    refusal: str | None = None
    failure: str | None = None


def as_array(tensor: Any) -> Any:
    return onnx.numpy_helper.to_array(tensor) if isinstance(tensor, onnx.TensorProto) else tensor


def run_case(case: Any, device: str) -> Outcome:
    nodes = case.model.graph.node
    operators = frozenset(f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes)
    try:
        prepared = cinn.onnx.Backend.prepare(case.model, device)
        for inputs, outputs in case.data_sets:
            results = prepared.run([as_array(tensor) for tensor in inputs])
            expected = [as_array(tensor) for tensor in outputs]
            Runner.assert_similar_outputs(expected, results, case.rtol, case.atol)
    except NotImplementedError as error:
        return Outcome(case.name, operators, refusal=str(error))
    except Exception:
        return Outcome(case.name, operators, failure=traceback.format_exc())
    return Outcome(case.name, operators)


def load_cases() -> list[Any]:
    # Their expected values are computed now, some from infinities and NaNs.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return list(load_model_tests(kind="node"))


def kind_of(refusal: str) -> str:
    """The row of the table that counts a refusal."""
    if "operators: " in refusal:
        return "An operator that is not supported"
    if "outside opsets" in refusal:
        return "An operator's version from before opset 11"
    if "types: " in refusal:
        return "Strings, or a sequence or an optional as an input or output"
    return "`Dropout` in training"


def paragraph(text: str) -> str:
    return textwrap.fill(text, width=100, break_on_hyphens=False)


def render(outcomes: list[Outcome]) -> str:
    refused = [outcome for outcome in outcomes if outcome.refusal]
    passed = [outcome for outcome in outcomes if not outcome.refusal]
    rows = defaultdict(list)
    for outcome in refused:
        rows[kind_of(outcome.refusal or "")].append(outcome)
    table = ["| Refused because of | Tests |", "|-|-:|"]
    table += [f"| {kind} | {len(found)} |" for kind, found in sorted(rows.items())]

    def with_counts(name: str) -> str:
        counts = [
            sum(outcome.operators == {name} for outcome in some) for some in (passed, refused)
        ]
        return f"`{name}`\0({counts[0]}{f'/{sum(counts)}' if counts[1] else ''})"

    schemas = [schema for schema in onnx.defs.get_all_schemas() if not schema.domain]
    others = sorted({schema.name for schema in schemas} - SUPPORTED)
    blocks = [
        "## Conformance",
        paragraph(
            f"Of the {len(outcomes):,} node tests of onnx {onnx.__version__}, {len(passed):,} pass "
            f"on the host at their own tolerances, and the other {len(refused):,} are refused with "
            "`NotImplementedError`. `python scripts/onnx_conformance.py` runs them."
        ),
        "\n".join(table),
        "### Supported operators",
        paragraph(
            "Each is followed by how many tests of that operator alone pass, and out of how many "
            "if some are refused."
        ),
        paragraph(" ".join(map(with_counts, sorted(SUPPORTED)))).replace("\0", " "),
        "### Other operators",
        paragraph(" ".join(f"`{name}`" for name in others) + ", and those of other domains."),
    ]
    return "\n" + "\n\n".join(blocks) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs ONNX's node tests.")
    parser.add_argument("--check", action="store_true", help="only fail if the page is stale")
    parser.add_argument("--device", default="CPU", help="CUDA leaves the page alone")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="leaves the page alone")
    arguments = parser.parse_args()

    cases = sorted(load_cases(), key=lambda case: case.name)[:: arguments.one_in]
    outcomes = [run_case(case, arguments.device) for case in cases]
    failures = [outcome for outcome in outcomes if outcome.failure]
    for outcome in failures:
        print(f"{outcome.name}:\n{outcome.failure}")
    refusals = sum(outcome.refusal is not None for outcome in outcomes)
    passes = len(cases) - refusals - len(failures)
    print(f"{passes} passed, {refusals} refused, {len(failures)} failed")
    if failures:
        sys.exit(1)
    if (arguments.device, arguments.one_in) != ("CPU", 1):
        return

    old = PAGE.read_text(encoding="utf-8")
    new = old.partition(MARK)[0] + MARK + render(outcomes)
    if not arguments.check:
        PAGE.write_text(new, encoding="utf-8")
    # Another release of onnx has other tests, so only the one that the page names can check it.
    elif new != old and f"onnx {onnx.__version__}," in old:
        sys.exit(f"{PAGE} is stale: run scripts/onnx_conformance.py")


if __name__ == "__main__":
    main()
