"""A JIT compiler for tensor operators, and an independent implementation of CINN's API.

Record a program with `cinn.frontend.NetBuilder`, and turn it into machine code with `compile`.
"""

from cinn import _arguments, common, framework, frontend, runtime
from cinn import onnx as onnx
from cinn._compiler import compile as compile
from cinn._compiler import explain as explain
from cinn._core import Executable as Executable
from cinn._core import __version__
from cinn._core import get_num_threads as get_num_threads
from cinn._core import set_num_threads as set_num_threads
from cinn._profile import KernelProfile as KernelProfile
from cinn._profile import Profile as Profile
from cinn._verify import verify as verify
from cinn.common import *  # noqa: F403

_arguments.explain_refusals()

# Only CINN's own names: scripts put `from cinn import *` after their other imports, and `compile`
# would hide the builtin.
__all__ = ["__version__", "common", "framework", "frontend", "runtime"]
__all__ += common.__all__
