"""cinn on the host target."""

from collections.abc import Sequence
from functools import partial

import cinn
from cinn.frontend import NetBuilder
from engines import Engine, Runner
from programs import in_cinn
from workloads import Array, Workload


def compile_workload(workload: Workload, target: cinn.Target | str) -> cinn.Executable:
    builder = NetBuilder(workload.name)
    inputs = [
        builder.create_input(spec.dtype, spec.shape, f"input{i}")
        for i, spec in enumerate(workload.inputs)
    ]
    outputs = getattr(in_cinn, workload.function_name)(builder, *inputs)
    return cinn.compile(builder.build(), inputs=inputs, outputs=outputs, target=target)


class CinnHost(Engine):
    def version(self) -> str:
        return f"cinn {cinn.__version__}"

    def bind(self, workload: Workload, inputs: Sequence[Array]) -> Runner:
        executable = compile_workload(workload, "host")
        return Runner(partial(executable, *inputs), executable.num_kernels)
