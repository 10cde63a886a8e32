"""Races torch.compile's "cinn" backend against Inductor and eager PyTorch on whole models.

Every engine has its own process. Its results are checked against eager PyTorch in float64, and then
the engines take turns for several rounds. Times are medians. The exit status is 1 if cinn gets a
result wrong, and it fails if cinn leaves an op to eager PyTorch.

The compile step is what PyTorch's own timers give for its calls of the backend: the one on Dynamo's
graph, and the later one on the backward graph. So it includes AOTAutograd, and leaves out Dynamo's
tracing. The first call includes that too, and is given less a later call. Caches start empty, in a
process that has already compiled and trained one tiny layer.

It needs the `models` dependency group, and downloads two models from Hugging Face.
"""

import argparse
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn import functional

import report
from engine_process import EngineProcess, set_environment
from engines import OURS
from race import parse_with_race_options, save
from reference import relative_error
from results import Result
from timing import median_seconds, quickest_seconds
from workloads import Array

ENGINES = (OURS, "eager", "inductor")
TOLERANCE = 1e-4
_BACKEND_TIMERS = ("OutputGraph.call_user_compiler", "backward._backward_impl")


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mix = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class SmallTransformer(nn.Module):
    """A decoder that gives its loss in predicting each next token."""

    def __init__(self, words: int, length: int, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(words, width), nn.Embedding(length, width)
        self.blocks = nn.Sequential(*(Block(width, heads) for _ in range(layers)))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, words))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        given, following = tokens[:, :-1], tokens[:, 1:]
        x = self.words(given) + self.positions(torch.arange(given.shape[1], device=given.device))
        return functional.cross_entropy(
            self.head(self.blocks(x)).flatten(0, 1), following.flatten()
        )


class Logits(nn.Module):
    def __init__(self, language_model: nn.Module) -> None:
        super().__init__()
        self.language_model = language_model

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.language_model(tokens, use_cache=False).logits


@dataclass(frozen=True)
class Workload:
    model: nn.Module
    x: torch.Tensor
    trains: bool = False


def resnet18(batch: int) -> Workload:
    import timm

    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    return Workload(model.eval(), torch.randn(batch, 3, 224, 224))


def distilgpt2(batch: int) -> Workload:
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    return Workload(Logits(model).eval(), torch.randint(model.config.vocab_size, (batch, 128)))


def long_decoder() -> Workload:
    model = SmallTransformer(words=2048, length=2048, width=256, heads=4, layers=4)
    return Workload(model.eval(), torch.randint(2048, (1, 2049)))


def transformer_step() -> Workload:
    model = SmallTransformer(words=2048, length=128, width=256, heads=4, layers=4)
    return Workload(model, torch.randint(2048, (8, 129)), trains=True)


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "resnet18_batch1": partial(resnet18, 1),
    "resnet18_batch8": partial(resnet18, 8),
    "distilgpt2": partial(distilgpt2, 1),
    "long_decoder": long_decoder,
    "transformer_step": transformer_step,
}


def create(name: str) -> Workload:
    torch.manual_seed(0)
    return WORKLOADS[name]()


def bind(workload: Workload, forward: Callable[..., Any]) -> Callable[[], list[torch.Tensor]]:
    """A call that gives the results. A training step gives its loss and gradients, and updates."""
    if not workload.trains:
        return torch.no_grad()(lambda: [forward(workload.x)])
    parameters = list(workload.model.parameters())
    optimizer = torch.optim.AdamW(parameters, lr=1e-5, fused=True)

    def step() -> list[torch.Tensor]:
        optimizer.zero_grad()
        loss = forward(workload.x)
        loss.backward()
        optimizer.step()
        return [loss, *(parameter.grad for parameter in parameters)]

    return step


def to_arrays(tensors: Sequence[torch.Tensor]) -> list[Array]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def expected_outputs(name: str) -> list[Array]:
    workload = create(name)
    x = workload.x.double() if workload.x.is_floating_point() else workload.x
    return to_arrays(bind(replace(workload, x=x), workload.model.double())())


@dataclass(frozen=True)
class FirstRun:
    outputs: list[Array]
    backend_seconds: float
    first_call_seconds: float


class Contestant:
    """An engine and its current workload. It lives in the engine's process."""

    def __init__(self, engine: str) -> None:
        self._engine = engine
        warnings.filterwarnings("error", "cinn leaves")
        layer = nn.Sequential(nn.Linear(7, 9), nn.LayerNorm(9), nn.Linear(9, 1))
        self._start(Workload(layer, torch.randn(7), trains=True))
        self._start(Workload(layer, torch.randn(7)))

    def version(self) -> str:
        return f"PyTorch {torch.__version__}"

    def load(self, name: str) -> FirstRun:
        return self._start(create(name))

    def time_round(self) -> float:
        return median_seconds(self._call, duration=1)

    def _start(self, workload: Workload) -> FirstRun:
        torch.compiler.reset()
        timers = torch._dynamo.utils.compilation_time_metrics
        timers.clear()
        forward = workload.model
        if self._engine != "eager":
            forward = torch.compile(forward, backend=self._engine, fullgraph=True, dynamic=False)
        self._call = bind(workload, forward)
        start = time.perf_counter()
        outputs = self._call()
        first_seconds = time.perf_counter() - start
        return FirstRun(
            to_arrays(outputs),
            backend_seconds=sum(sum(timers.get(name, [])) for name in _BACKEND_TIMERS),
            first_call_seconds=first_seconds - quickest_seconds(self._call),
        )


def race(name: str, processes: Mapping[str, EngineProcess], rounds: int) -> tuple[Result, Result]:
    """The run times and the compile steps, and then the first calls as compile times."""
    result, first_calls = Result(name), Result(name)
    expected = expected_outputs(name)
    for engine, process in processes.items():
        first_run = process.run(Contestant.load, name)
        result.errors[engine] = relative_error(first_run.outputs, expected)
        if result.errors[engine] > TOLERANCE:
            continue
        result.round_seconds[engine] = []
        if engine != "eager":
            result.compile_seconds[engine] = first_run.backend_seconds
            first_calls.compile_seconds[engine] = first_run.first_call_seconds
    for _ in range(rounds):
        for engine, seconds in result.round_seconds.items():
            seconds.append(processes[engine].run(Contestant.time_round))
    return result, first_calls


def run_time_table(results: Sequence[Result], engines: Sequence[str]) -> str:
    peers = [engine for engine in engines if engine != OURS and OURS in engines]
    rows = [["workload", *(f"{name} (ms)" for name in engines), *(f"vs {name}" for name in peers)]]
    for result in results:
        times = {engine: result.seconds(engine) for engine in engines}
        ours = times.get(OURS)
        row = [f"{seconds * 1e3:.1f}" if seconds else "wrong" for seconds in times.values()]
        row += [f"{theirs / ours:.2f}x" if ours and (theirs := times[p]) else "" for p in peers]
        rows.append([result.workload, *row])
    return report.markdown_table(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    arguments = parse_with_race_options(parser, ENGINES)
    results, first_calls = [], []
    with ExitStack() as stack:
        set_environment(cache_folder=stack.enter_context(tempfile.TemporaryDirectory()))
        if arguments.inductor_cache:
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(arguments.inductor_cache.resolve())
        processes = {
            engine: stack.enter_context(closing(EngineProcess(engine, Contestant)))
            for engine in arguments.engines
        }
        setup = report.describe_setup({p.run(Contestant.version) for p in processes.values()})
        for number, name in enumerate(arguments.only, start=1):
            print(f"[{number}/{len(arguments.only)}] {name}", file=sys.stderr)
            result, first_call = race(name, processes, arguments.rounds)
            results.append(result)
            first_calls.append(first_call)
    if arguments.inductor_cache:
        for result in results + first_calls:
            result.compile_seconds.pop("inductor", None)

    print(f"{setup}\n\nRun time\n\n{run_time_table(results, arguments.engines)}")
    if any(result.compile_seconds for result in results):
        print(f"\nThe backend's compile step\n\n{report.compile_time_table(results)}")
        print(f"\nThe first call\n\n{report.compile_time_table(first_calls)}")
    if arguments.json:
        save(arguments.json, setup, results)
    return int(any(result.is_wrong(OURS) for result in results))


if __name__ == "__main__":
    sys.exit(main())
