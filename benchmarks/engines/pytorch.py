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
        if workload.result_dtype == "bfloat16":  # PyTorch takes no NumPy array of it.
            tensors = [torch.from_numpy(x.view("int16")).view(torch.bfloat16) for x in inputs]
            return Runner(lambda: function(*tensors))
        return Runner(lambda: function(*map(torch.from_numpy, inputs)))

    def to_numpy(self, output: torch.Tensor) -> Array:
        return super().to_numpy(output.float() if output.dtype == torch.bfloat16 else output)

    def optimize(self, function: Function) -> Function:
        return function


class Inductor(Eager):
    def __init__(self) -> None:
        super().__init__()
        torch._dynamo.config.recompile_limit = 256  # Workloads share programs.
        if not pick_vec_isa():
            raise RuntimeError(
                "Inductor found no vector instruction set and would run scalar code. With "
                "conda-forge's PyTorch, put sleef.h on CPATH and preload libsleef."
            )

    def version(self) -> str:
        return f"Inductor with {pick_vec_isa()}"

    def optimize(self, function: Function) -> Function:
        return torch.compile(function, fullgraph=True, dynamic=False)
