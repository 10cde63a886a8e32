"""ONNX's backend interface, through which its conformance tests run."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cinn._targets import is_compiled_with_cuda
from cinn.onnx._library import onnx
from cinn.onnx._model import Model


class _Prepared(onnx.backend.base.BackendRep):  # type: ignore[misc]
    def __init__(self, model: Model) -> None:
        self._model = model
        self._input_names = [port.name for port in model.get_inputs()]
        output_names = [port.name for port in model.get_outputs()]
        self._outputs = onnx.backend.base.namedtupledict("Outputs", output_names)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """`inputs` is a list, a dict by name, or one array. Outputs go by position or by name."""
        outputs: tuple[Any, ...] = self._outputs(
            *self._model.run(None, _by_name(self._input_names, inputs))
        )
        return outputs


class Backend(onnx.backend.base.Backend):  # type: ignore[misc]
    """cinn as an `onnx.backend.base.Backend`, for the devices "CPU", "CUDA" and "CUDA:N"."""

    __module__ = "cinn.onnx"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> _Prepared:
        if not re.fullmatch(r"CPU|CUDA(:[0-9]+)?", device):
            raise ValueError(f"'device' must be 'CPU', 'CUDA' or 'CUDA:N', got {device!r}")
        return _Prepared(Model(model, "host" if device == "CPU" else device.lower()))

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            cls.prepare(model, device)
        except NotImplementedError:
            return False
        return True

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device == "CPU" or (device.partition(":")[0] == "CUDA" and is_compiled_with_cuda())

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: object = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node, at the opset `opset_version` or else at the newest."""
        helper = onnx.helper
        given = _by_name([name for name in node.input if name], inputs)
        feeds = {name: np.asarray(value) for name, value in given.items()}
        graph = helper.make_graph(
            [node],
            "node",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
                for name, x in feeds.items()
            ],
            [onnx.ValueInfoProto(name=name) for name in node.output if name],
        )
        opset = kwargs.get("opset_version", 1 if node.domain else onnx.defs.onnx_opset_version())
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid(node.domain, opset)])
        return cls.prepare(model, device).run(feeds)


def _by_name(names: Sequence[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(arrays) != len(names):
        raise ValueError(f"expected an array for each of {list(names)}, got {len(arrays)}")
    return dict(zip(names, arrays, strict=True))
