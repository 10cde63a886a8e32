"""The tensors that `Program.build_and_get_output` returns, and a place to keep them."""

from cinn._core import Scope, Tensor

__all__ = ["Scope", "Tensor"]
