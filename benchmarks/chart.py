"""Draws each workload's ratio to the fastest peer, from the files that `race.py --json` saves.

Each file is one group of bars, titled with its name. The axis is logarithmic, so a loss by some
factor is as long as a win by it. It needs matplotlib: `scripts/setup.sh chart`.
"""

import argparse
import json
import math
import statistics
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from engines import OURS
from results import Result

# Mid tones on no background, which show on light and dark pages. The two of the bars also differ
# to colour-blind readers.
_INK, _WIN, _LOSS = "#737d88", "#3987d6", "#d9630f"
_STYLE = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],  # The default's long list is repeated for every label.
    "svg.fonttype": "none",  # Text stays text, which keeps the file small.
    "svg.hashsalt": "cinn",  # The same figures give the same file.
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "grid.color"], _INK),
}
_COLUMNS = 2
_WIDTH_INCHES, _ROW_INCHES, _MARGIN_INCHES = 9, 0.17, 0.6


@dataclass(frozen=True)
class Row:
    label: str = ""
    ratio: float | None = None  # Only a workload has one.


def read_group(path: Path) -> list[Row]:
    """A heading, then the workloads from best to worst."""
    rows, ratios = [], []
    for fields in json.loads(path.read_text())["results"]:
        result = Result(**fields)
        if not (ratio := result.score()):
            cause = "cinn is wrong" if result.is_wrong(OURS) else "it needs cinn and a peer"
            raise SystemExit(f"{path}: {result.workload} has no ratio: {cause}")
        rows.append(Row(result.workload, ratio))
        ratios.append(ratio)
    heading = Row(f"{path.stem}: mean {statistics.geometric_mean(ratios):.2f}x")
    return [heading, *sorted(rows, key=lambda row: row.ratio or 0, reverse=True)]


def draw_column(axes: Axes, rows: list[Row]) -> None:
    """The horizontal coordinate is the ratio's logarithm to base 2."""
    for y, row in enumerate(rows):
        wins = row.ratio is None or row.ratio >= 1
        axes.annotate(
            row.label,
            (0, y),
            xycoords=axes.get_yaxis_transform(),
            ha="right",
            va="center",
            color=_INK if wins else _LOSS,
            weight="bold" if row.ratio is None else "normal",
        )
        if row.ratio is not None:
            color = _WIN if wins else _LOSS
            bar = axes.barh(y, math.log2(row.ratio), height=0.7, color=color)
            axes.bar_label(bar, [f"{row.ratio:.2f}"], padding=2, color=color)
    axes.axvline(0, color=_INK, linewidth=1)
    axes.set_xlabel("Fastest peer's time over cinn's")
    axes.grid(axis="x", alpha=0.25)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)


def draw(rows: list[Row]) -> Figure:
    height = math.ceil(len(rows) / _COLUMNS)
    figure = Figure((_WIDTH_INCHES, height * _ROW_INCHES + _MARGIN_INCHES), layout="constrained")
    powers = [0, *(math.log2(row.ratio) for row in rows if row.ratio)]
    room = 0.2 * (max(powers) - min(powers) + 1)  # For the numbers beside the bars.
    left, right = min(powers) - room, max(powers) + room
    ticks = range(math.ceil(left), math.floor(right) + 1)
    for i, axes in enumerate(figure.subplots(1, _COLUMNS)):
        draw_column(axes, rows[i * height : (i + 1) * height])
        axes.set(xlim=(left, right), ylim=(height - 0.4, -0.6), yticks=[])
        axes.set_xticks(ticks, [f"{2**power:g}x" for power in ticks])
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="+", type=Path, metavar="JSON")
    parser.add_argument("--output", type=Path, required=True, metavar="SVG")
    arguments = parser.parse_args()
    rows = [row for path in arguments.races for row in [Row(), *read_group(path)]][1:]
    with matplotlib.rc_context(_STYLE):
        draw(rows).savefig(
            arguments.output, format="svg", transparent=True, metadata={"Date": None}
        )


if __name__ == "__main__":
    main()
