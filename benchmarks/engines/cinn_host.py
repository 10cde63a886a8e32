"""cinn on the host target."""

from collections.abc import Sequence
from functools import partial

import cinn
from cinn.frontend import NetBuilder, Program, Variable
from engines import Engine, Runner
from programs import in_cinn
from workloads import Array, Workload, numpy_dtype


def record_workload(workload: Workload) -> tuple[Program, Sequence[Variable], Sequence[Variable]]:
    """The program, its inputs and its outputs."""
    builder = NetBuilder(workload.name)
    inputs = [
        builder.create_input(spec.dtype, spec.shape, f"input{i}")
        for i, spec in enumerate(workload.inputs)
    ]
    outputs = getattr(in_cinn, workload.function_name)(builder, *inputs)
    return builder.build(), inputs, outputs


def compile_workload(workload: Workload, target: cinn.Target | str) -> cinn.Executable:
    return cinn.compile(*record_workload(workload), target=target)


class CinnHost(Engine):
    def version(self) -> str:
        return f"cinn {cinn.__version__}"

    def bind(self, workload: Workload, inputs: Sequence[Array]) -> Runner:
        executable = compile_workload(workload, "host")
        return Runner(partial(executable, *inputs), executable.num_kernels)

    def to_numpy(self, output: Array) -> Array:
        """bfloat16 comes as its bits, and no workload gives uint16."""
        return output.view(numpy_dtype("bfloat16")) if output.dtype == "uint16" else output
