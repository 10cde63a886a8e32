"""PyTorch, eager and through torch.compile."""

from collections.abc import Callable, Sequence

import torch
from torch._inductor.cpu_vec_isa import pick_vec_isa

from engines import Engine, Runner
from programs import in_torch
from workloads import Array, Workload

Function = Callable[..., list[torch.Tensor]]


class Eager(Engine):
    def __init__(self) -> None:
        torch.set_grad_enabled(False)

    def version(self) -> str:
        return f"PyTorch {torch.__version__}"

    def bind(self, workload: Workload, inputs: Sequence[Array]) -> Runner:
        function = self.optimize(getattr(in_torch, workload.function_name))
        return Runner(lambda: function(*map(torch.from_numpy, inputs)))

    def optimize(self, function: Function) -> Function:
        return function


class Inductor(Eager):
    def __init__(self) -> None:
        super().__init__()
        if not pick_vec_isa():
            raise RuntimeError(
                "Inductor found no vector instruction set and would run scalar code. With "
                "conda-forge's PyTorch, put sleef.h on CPATH and preload libsleef."
            )

    def version(self) -> str:
        return f"Inductor with {pick_vec_isa()}"

    def optimize(self, function: Function) -> Function:
        return torch.compile(function, fullgraph=True, dynamic=False)
