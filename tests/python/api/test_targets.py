import platform

import pytest

import cinn
from cinn.common import DefaultHostTarget, DefaultNVGPUTarget, DefaultTarget, Target


def test_default_targets_have_their_fields():
    arch = {"x86_64": Target.Arch.X86, "aarch64": Target.Arch.ARM}[platform.machine()]
    assert DefaultHostTarget() == Target(Target.OS.Linux, arch, Target.Bit.k64)
    assert DefaultNVGPUTarget() == Target(Target.OS.Linux, Target.Arch.NVGPU, Target.Bit.k64)
    assert DefaultHostTarget() != DefaultNVGPUTarget()


def test_target_is_defined_once_every_field_is_set():
    target = Target()
    target.os = Target.OS.Linux
    target.arch = Target.Arch.X86
    assert not target.defined()
    target.bits = Target.Bit.k64
    assert target.defined()


def test_default_target_can_compile(builder, x):
    out = builder.relu(x)
    assert cinn.compile(builder.build(), [x], [out], DefaultTarget()).num_kernels == 1


def test_gpu_is_reported_usable_only_if_compiling_for_it_works(builder, x):
    out = builder.relu(x)
    assert cinn.is_compiled_with_cudnn() == cinn.is_compiled_with_cuda()
    for target in ("cuda", DefaultNVGPUTarget()):
        if cinn.is_compiled_with_cuda():
            assert cinn.compile(builder.build(), [x], [out], target).num_kernels == 1
        else:
            with pytest.raises(RuntimeError, match=r"CUDA|NVRTC"):
                cinn.compile(builder.build(), [x], [out], target)


def test_current_target_is_a_copy_of_the_last_one_set(request):
    before = cinn.get_target()
    request.addfinalizer(lambda: cinn.set_target(before))
    target = DefaultNVGPUTarget()
    cinn.set_target(target)
    target.arch = Target.Arch.Unk
    with pytest.raises(TypeError, match="Target"):
        cinn.set_target("host")
    assert cinn.get_target() == DefaultNVGPUTarget()
