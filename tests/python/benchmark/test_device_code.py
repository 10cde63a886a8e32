"""What NVRTC makes of the benchmark's fused workloads for sm_90. This needs no GPU."""

import importlib.util
import os
import re
import shutil
import subprocess
from functools import cache

import pytest

import cinn
from engines.cinn_host import record_workload
from workloads import GPU_SIZED, STANDARD

WORKLOADS = {
    **{workload.name: workload for workload in STANDARD if workload.memory_bound},
    **{f"{workload.name}_gpu_sized": workload for workload in GPU_SIZED},
}
# Their results are too few for the width of the stores to matter.
SMALL_RESULTS = {"logsumexp", "column_sum", "channel_moments"}
# Each vector of its input takes one element of the bias.
READS_SCALARS = {"channel_bias_relu"}


@cache
def kernels_of(name):
    """The PTX of each. A second kernel only adds up the partial sums of the first."""
    listing = cinn.explain(*record_workload(WORKLOADS[name]), target="cuda", stage="ptx")
    return re.split(r"(?m)^kernel \d+ .*\n", listing)[1:]


@pytest.fixture(scope="module")
def ptxas():
    """From NVIDIA's wheel, or else the toolkit."""
    wheels = importlib.util.find_spec("nvidia")
    folders = [f"{root}/cu13/bin" for root in (wheels.submodule_search_locations if wheels else [])]
    folders += [*os.get_exec_path(), os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/bin"]
    path = shutil.which("ptxas", path=os.pathsep.join(folders))
    assert path, "ptxas was not found: run `pip install nvidia-cuda-nvcc`"
    return path


def local_memory_bytes(ptxas, ptx):
    """Of each function's stack frame, spill stores and spill loads."""
    # ptxas refuses the header of a newer NVRTC's PTX, though it knows all of the instructions.
    ptx = re.sub(r"(?m)^\.version .*", ".version 8.0", ptx)
    command = [ptxas, "-v", "-arch=sm_90", "-o", os.devnull, "-"]
    done = subprocess.run(command, input=ptx, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return [int(size) for size in re.findall(r"(\d+) bytes (?:stack frame|spill)", done.stderr)]


@pytest.mark.parametrize("name", WORKLOADS)
def test_nothing_spills(ptxas, name):
    sizes = [size for ptx in kernels_of(name) for size in local_memory_bytes(ptxas, ptx)]
    assert set(sizes) == {0}


def test_spills_would_be_seen(ptxas):
    (ptx,) = kernels_of("residual_layernorm_gpu_sized")
    assert max(local_memory_bytes(ptxas, re.sub(r"(?m)^\.maxntid .*", ".maxnreg 24", ptx))) > 0


def access_widths(instruction, ptx):
    """In bits, of the loads or stores of global memory."""
    accesses = re.findall(rf"\b{instruction}\.global\S*?(?:\.v(\d))?\.[bfsu](\d+)\s", ptx)
    return {int(lanes or 1) * int(bits) for lanes, bits in accesses}


@pytest.mark.parametrize("name", WORKLOADS)
def test_large_tensors_move_128_bits_at_a_time(name):
    workload, kernels = WORKLOADS[name], kernels_of(name)
    assert access_widths("ld", kernels[0]) == (
        {32, 128} if workload.name in READS_SCALARS else {128}
    )
    if workload.name not in SMALL_RESULTS:
        assert [access_widths("st", ptx) for ptx in kernels] == [{128}]
