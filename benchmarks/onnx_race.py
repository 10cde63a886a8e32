"""Races cinn.onnx against onnxruntime on all-MiniLM-L6-v2 and ResNet-18.

Each engine gets a new process for each model and batch size. cinn's results must be within 1e-4 of
onnxruntime's largest output, or the exit status is 1. Times are medians over turns.

Start-up is loading the file and the first call, less a later call. It follows the imports, and
starts with empty caches. Memory is the peak of the whole process's resident set.

It needs the `models` dependency group, and downloads both models from Hugging Face.
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine_process import EngineProcess
from engines import OURS
from report import describe_setup, markdown_table
from timing import median_seconds, quickest_seconds

Feeds = dict[str, NDArray[Any]]

ENGINES = (OURS, "onnxruntime")
BATCHES = (1, 8)
TOKENS = 128
TOLERANCE = 1e-4


def fetch_minilm(folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=folder))


def export_resnet18(folder: Path) -> Path:
    import timm
    import torch

    network = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    path = folder / "resnet18.onnx"
    torch.onnx.export(
        network,
        (torch.zeros(2, 3, 224, 224),),
        path,
        input_names=["images"],
        dynamic_shapes=[{0: "batch"}],
        verbose=False,
    )
    return path


def draw_tokens(batch: int) -> Feeds:
    tokens = np.random.default_rng(0).integers(1000, 30000, (batch, TOKENS))
    return {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }


def draw_images(batch: int) -> Feeds:
    return {"images": np.random.default_rng(0).standard_normal((batch, 3, 224, 224), np.float32)}


MODELS: dict[str, tuple[Callable[[Path], Path], Callable[[int], Feeds]]] = {
    "minilm": (fetch_minilm, draw_tokens),
    "resnet18": (export_resnet18, draw_images),
}


@dataclass(frozen=True)
class FirstRun:
    output: NDArray[Any]
    start_seconds: float


class Contestant:
    """An engine and its model. It lives in the engine's process."""

    def __init__(self, engine: str) -> None:
        self._open: Callable[[str], Any]
        if engine == OURS:
            import onnx

            import cinn.onnx

            self._open = cinn.onnx.load
            self._version = f"cinn {cinn.__version__}; onnx {onnx.__version__}"
        else:
            import onnxruntime

            self._open = onnxruntime.InferenceSession
            self._version = f"onnxruntime {onnxruntime.__version__}"

    def version(self) -> str:
        return self._version

    def load(self, path: Path, feeds: Feeds) -> FirstRun:
        start = time.perf_counter()
        self._call = partial(self._open(str(path)).run, None, feeds)
        self._call()
        first_seconds = time.perf_counter() - start
        (output,) = self._call()
        return FirstRun(output, first_seconds - quickest_seconds(self._call))

    def time_round(self) -> float:
        return median_seconds(self._call, duration=0.5)

    def peak_bytes(self) -> int:
        # getrusage would count the parent's peak too.
        status = Path("/proc/self/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s+(\d+)", status)[0])


def race(path: Path, feeds: Feeds, rounds: int) -> tuple[str, list[str]]:
    """A description of the machine and the engines, and the cells of a row."""
    with ExitStack() as stack:
        processes = [stack.enter_context(closing(EngineProcess(e, Contestant))) for e in ENGINES]
        setup = describe_setup(process.run(Contestant.version) for process in processes)
        ours, theirs = (process.run(Contestant.load, path, feeds) for process in processes)
        error = abs(ours.output - theirs.output).max() / abs(theirs.output).max()
        if not error <= TOLERANCE:
            sys.exit(f"{path.name} is wrong, by {error:.0e} of the largest output")
        turns = [[p.run(Contestant.time_round) for p in processes] for _ in range(rounds)]
        peaks = [process.run(Contestant.peak_bytes) for process in processes]
    times = [statistics.median(seconds) for seconds in zip(*turns, strict=True)]
    return setup, [
        *(f"{seconds * 1e3:.1f}" for seconds in times),
        f"{times[1] / times[0]:.2f}x",
        *(f"{run.start_seconds:.2f}" for run in (ours, theirs)),
        *(f"{peak / 2**20:.0f}" for peak in peaks),
        f"{error:.0e}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--rounds", type=int, default=7, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    def titles(quantity: str) -> list[str]:
        return [f"{engine} {quantity}" for engine in ENGINES]

    rows = [["model", "batch", *titles("(ms)"), "ratio", *titles("start (s)")]]
    rows[0] += [*titles("peak (MiB)"), "error"]
    os.environ["CINN_CACHE_MB"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            fetch, draw = MODELS[name]
            path = fetch(Path(folder))
            for batch in BATCHES:
                print(f"{name}, batch {batch}", file=sys.stderr)
                setup, cells = race(path, draw(batch), arguments.rounds)
                rows.append([name, str(batch), *cells])
    print(f"{setup}\n\n{markdown_table(rows)}")


if __name__ == "__main__":
    main()
