"""XLA through jax.jit."""

import itertools
from collections.abc import Sequence

import jax

from engines import Engine, Runner
from programs import in_jax
from workloads import Array, Workload


class Xla(Engine):
    def __init__(self) -> None:
        settings = {
            "jax_platforms": "cpu",
            "jax_cpu_enable_async_dispatch": False,
            "jax_enable_compilation_cache": False,
            "jax_enable_x64": True,  # Otherwise float64 inputs silently become float32.
        }
        for name, value in settings.items():
            jax.config.update(name, value)  # type: ignore[no-untyped-call, unused-ignore]

    def version(self) -> str:
        return f"JAX {jax.__version__}"

    def place(self, inputs: list[Array]) -> list[jax.Array]:
        return [jax.device_put(x).block_until_ready() for x in inputs]

    def bind(self, workload: Workload, inputs: Sequence[jax.Array]) -> Runner:
        function = jax.jit(getattr(in_jax, workload.function_name))
        if workload.is_random:
            seeds = itertools.count()
            return Runner(lambda: [y.block_until_ready() for y in function(next(seeds), *inputs)])
        return Runner(lambda: [result.block_until_ready() for result in function(*inputs)])
