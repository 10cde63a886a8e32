"""cinn shares a process with packages that bring their own LLVM or pybind11."""

import ctypes

import pytest

from cinn import _core
from support.processes import run_python

USE = {
    "cinn": """
import cinn
builder = cinn.frontend.NetBuilder()
x = builder.create_input("float32", [2], "x")
out = builder.relu(x)
report(cinn.compile(builder.build(), [x], [out])(data)[0])
""",
    "numba": """
import numba
report(numba.njit(lambda x: np.maximum(x, 0))(data))
""",
    "jax": """
import jax
report(jax.jit(lambda x: jax.numpy.maximum(x, 0))(data))
""",
    "torch": """
import torch
report(torch.relu(torch.from_numpy(data)))
""",
    "paddle": """
import paddle
report(paddle.nn.functional.relu(paddle.to_tensor(data)))
""",
}
PRELUDE = """
import numpy as np
data = np.array([-1, 2], np.float32)
def report(result):
    print("result", result.tolist())
"""


@pytest.mark.peers
@pytest.mark.parametrize("cinn_first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize("peer", ["numba", "jax", "torch", "paddle"])
def test_both_work_in_either_import_order(peer, cinn_first):
    first, second = ("cinn", peer) if cinn_first else (peer, "cinn")
    script = PRELUDE + USE[first] + USE[second] + USE[first]
    process = run_python("-c", script, JAX_PLATFORMS="cpu")
    assert process.returncode == 0, process.stdout
    assert process.stdout.count("result [0.0, 2.0]") == 3


def test_module_hides_its_llvm():
    library = ctypes.CDLL(_core.__file__)
    assert hasattr(library, "PyInit__core")
    assert not hasattr(library, "LLVMContextCreate")
    assert not hasattr(library, "_ZN4llvm11LLVMContextC1Ev")
