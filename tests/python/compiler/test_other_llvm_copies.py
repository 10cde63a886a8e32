"""cinn shares a process with packages that bundle an LLVM of their own."""

import importlib.util

import pytest

from support.processes import run_python

pytestmark = pytest.mark.host_only

USE_CINN = """
import cinn, numpy
builder = cinn.frontend.NetBuilder("relu")
x = builder.create_input("float32", [2], "x")
out = builder.relu(x)
relu = cinn.compile(builder.build(), inputs=[x], outputs=[out], target="host")
print("cinn", relu(numpy.float32([-1, 2]))[0].tolist())
"""
USE_PEER = {
    "numba": "numba.njit(lambda x: x + 1)(1)",
    "jax": "jax.jit(lambda x: x + 1)(1)",
    "torch": "torch.ones(2).sum()",
    "paddle": "paddle.ones([2]).sum()",
}


@pytest.mark.peers
@pytest.mark.parametrize("cinn_first", [True, False], ids=["cinn_first", "peer_first"])
@pytest.mark.parametrize("peer", USE_PEER)
def test_either_import_order(peer, cinn_first):
    if importlib.util.find_spec(peer) is None:
        pytest.skip(f"{peer} is not installed")
    imports = f"import cinn, {peer}" if cinn_first else f"import {peer}, cinn"
    done = run_python("-c", f"{imports}\n{USE_CINN}\nprint('peer', int({USE_PEER[peer]}))")
    assert done.returncode == 0, done.stdout
    assert {"cinn [0.0, 2.0]", "peer 2"} <= set(done.stdout.splitlines())
