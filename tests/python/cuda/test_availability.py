"""What works, and what the error says, when a part of CUDA is missing."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import cinn
from support.gpu_programs import X, compile_double, record_double, run_alone

pytestmark = pytest.mark.emulator


def mapped_files():
    return {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}


def is_unavailable():
    assert not cinn.is_compiled_with_cuda()
    assert cinn.get_target() == cinn.DefaultTarget() == cinn.DefaultHostTarget()
    for target in ("cuda", cinn.DefaultNVGPUTarget()):
        with pytest.raises(RuntimeError, match=os.environ["EXPECTED"]):
            compile_double(target)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"CINN_CUDA_DRIVER": "libabsent.so"}, "no CUDA driver .*libabsent.so"),
        ({"CINN_CUDA_DRIVER": "libm.so.6"}, "libm.so.6 has no function cuInit"),
        ({"CINN_EMULATOR_DEVICES": "0"}, "no CUDA device"),
        ({"CINN_EMULATOR_ARCH": "70"}, "is sm_70, and cinn needs sm_75"),
        ({"CINN_EMULATOR_ARCH": "990"}, "NVRTC .* cannot compile for sm_990"),
        ({"CINN_NVRTC": "libabsent.so"}, "no NVRTC .*libabsent.so"),
    ],
)
def test_error_names_what_is_missing(variables, message):
    run_alone(is_unavailable, EXPECTED=message, **variables)


def works_once_the_part_is_there():
    for variable, message in (("CINN_CUDA_DRIVER", "no CUDA driver"), ("CINN_NVRTC", "no NVRTC")):
        working = os.environ.get(variable, "")
        os.environ[variable] = "libabsent.so"
        with pytest.raises(RuntimeError, match=message):
            compile_double()
        os.environ[variable] = working
    np.testing.assert_array_equal(compile_double()(X)[0], 2 * X)


def test_failure_is_not_remembered():
    run_alone(works_once_the_part_is_there)


def lists_code():
    assert ".target " + os.environ["EXPECTED"] in cinn.explain(*record_double(), "cuda", "ptx")


@pytest.mark.parametrize(
    ("variables", "architecture"),
    [
        ({"CINN_CUDA_DRIVER": "libabsent.so"}, "sm_90"),
        ({"CINN_EMULATOR_DEVICES": "0"}, "sm_90"),
        ({"CINN_EMULATOR_ARCH": "75"}, "sm_75"),
    ],
)
def test_ptx_is_for_the_device_or_else_for_sm_90(variables, architecture):
    run_alone(lists_code, EXPECTED=architecture, **variables)


def lists_source_only():
    assert "__global__" in cinn.explain(*record_double(), "cuda", "cuda")
    with pytest.raises(RuntimeError, match="no NVRTC"):
        cinn.explain(*record_double(), "cuda", "ptx")


def test_source_is_listed_without_driver_or_nvrtc():
    run_alone(lists_source_only, CINN_CUDA_DRIVER="libabsent.so", CINN_NVRTC="libabsent.so")


def opens_cuda_on_demand():
    assert not any("cinn_emulator" in file or "nvrtc" in file for file in mapped_files())
    assert cinn.get_target() == cinn.DefaultNVGPUTarget()
    assert any("cinn_emulator" in file for file in mapped_files())


def test_importing_opens_nothing():
    run_alone(opens_cuda_on_demand)


def opens_the_wheel_s_nvrtc():
    assert cinn.is_compiled_with_cuda()
    folders = {str(Path(file).parent) for file in mapped_files() if "libnvrtc" in file}
    assert folders == {os.environ["EXPECTED"]}


def test_wheel_s_nvrtc_and_its_builtins_come_first(tmp_path):
    assert cinn.is_compiled_with_cuda()
    folder = tmp_path / "nvidia/cu13/lib"
    folder.mkdir(parents=True)
    (tmp_path / "nvidia/__init__.py").touch()  # Hides any installed wheel.
    for file in map(Path, mapped_files()):
        if file.name.startswith("libnvrtc"):
            # The names that the loader asks for: libnvrtc.so.13 and libnvrtc-builtins.so.13.0.
            parts = file.name.split(".")[: 4 if "builtins" in file.name else 3]
            shutil.copyfile(file, folder / ".".join(parts))
    run_alone(opens_the_wheel_s_nvrtc, cwd=tmp_path, EXPECTED=str(folder), CINN_NVRTC="")


def status_of_child(function):
    if (child := os.fork()) == 0:
        try:
            function()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1]


def forks():
    assert status_of_child(lambda: compile_double()(X)) == 0
    inherited = [compile_double()]

    def is_refused():
        for use in (compile_double, lambda: inherited[0](X)):
            with pytest.raises(RuntimeError, match=r"forked .* 'spawn'"):
                use()
        assert not cinn.is_compiled_with_cuda()
        inherited.clear()

    assert status_of_child(is_refused) == 0
    np.testing.assert_array_equal(inherited[0](X)[0], 2 * X)


def test_only_a_child_forked_before_the_first_use_may_use_cuda():
    run_alone(forks)
