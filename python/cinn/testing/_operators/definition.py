"""What a row of the operator table holds, and how a call is checked against it."""

import inspect
import keyword
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# These only choose one of Paddle's kernels.
KERNEL_ATTRIBUTES = frozenset(
    {
        *("use_cudnn", "use_mkldnn", "use_onednn", "use_xpu", "use_npu", "use_mlu"),
        *("mkldnn_data_type", "onednn_data_type", "use_quantizer", "force_cpu", "op_device"),
        *("exhaustive_search", "workspace_size_MB", "use_addto", "is_sparse", "is_test"),
    }
)

# These change what one of Paddle's kernels computes, unless they have this value.
_NEUTRAL_ATTRIBUTES: dict[str, Any] = {
    "Scale_x": 1,
    "Scale_y": 1,
    "Scale_out": 1,
    "force_fp32_output": False,
    "fuse_activation": "",
    "fuse_relu": False,
    "fuse_residual_connection": False,
    "fuse_with_relu": False,
    "head_number": 1,
    "x_data_format": "",
    "y_data_format": "",
    **{f"fused_{op}_{slot}": [] for op in ("reshape", "transpose") for slot in ("X", "Y", "Out")},
}


@dataclass(frozen=True)
class Operator:
    """One of Paddle's operator types.

    `record` takes the builder, then one argument for each of `inputs`. Its keyword-only parameters
    are the attributes, with Paddle's defaults. It returns a result, or a tuple in the order of
    `outputs`. A result is a Variable, a list, or a function that records it if it is wanted. Those
    that it leaves out at the end are not computed.
    """

    record: Callable[..., Any]
    inputs: tuple[str, ...] = ("X",)
    outputs: tuple[str, ...] = ("Out",)
    # The inputs and outputs that are lists of tensors, and the inputs that may be left out.
    lists: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    # Inputs whose data replaces an attribute. Of two for one attribute, the later wins.
    attribute_inputs: Mapping[str, str] = field(default_factory=dict)
    # The instruction that goes by this type's name when a pass makes one.
    instruction: str | None = None

    def defaults(self) -> dict[str, Any]:
        """Return each attribute's default, or `inspect.Parameter.empty` if it has none."""
        parameters = inspect.signature(self.record).parameters.values()
        return {p.name.removesuffix("_"): p.default for p in parameters if p.kind is p.KEYWORD_ONLY}

    def checked_attributes(self, op_type: str, attrs: Mapping[str, Any]) -> dict[str, Any]:
        """Return those of `attrs` that `record` takes. Any other must have no effect."""
        defaults = self.defaults()
        given = {name: _plain(value) for name, value in attrs.items() if value is not None}
        for name in sorted(attrs.keys() - defaults.keys() - KERNEL_ATTRIBUTES):
            if name not in _NEUTRAL_ATTRIBUTES:
                check_names(op_type, "attribute", [name], defaults)
            if name in given and given[name] != _NEUTRAL_ATTRIBUTES[name]:
                raise ValueError(
                    f"{op_type}: attribute '{name}' is supported only as"
                    f" {_NEUTRAL_ATTRIBUTES[name]!r}, got {given[name]!r}"
                )
        for name, default in defaults.items():
            if default is inspect.Parameter.empty and name not in given:
                raise ValueError(f"{op_type}: attribute '{name}' is required")
        return {_parameter(name): value for name, value in given.items() if name in defaults}


def check_names(op_type: str, kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            listed = ", ".join(known) or "none"
            raise ValueError(f"{op_type}: unknown {kind} {name!r}; the known ones are: {listed}")


def _parameter(attribute: str) -> str:
    return f"{attribute}_" if keyword.iskeyword(attribute) else attribute


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
