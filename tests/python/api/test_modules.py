import importlib.resources
import re

import pytest

import cinn
from cinn.frontend import NetBuilder
from support.processes import run_python

COMMON = {
    *("Type", "Void", "Int", "UInt", "Float", "Float16", "BFloat16", "Bool", "String", "type_of"),
    *("Target", "DefaultHostTarget", "DefaultNVGPUTarget", "DefaultTarget"),
    *("get_target", "set_target", "is_compiled_with_cuda", "is_compiled_with_cudnn"),
    "reset_name_id",
}
EXPORTS = {
    "cinn": COMMON | {"__version__", "common", "frontend", "framework", "runtime"},
    "cinn.common": COMMON,
    "cinn.frontend": {
        *("NetBuilder", "Variable", "Placeholder", "Instruction", "Program", "Computation"),
        *("get_default_program_pass", "get_default_graph_pass", "get_default_opfusion_pass"),
    },
    "cinn.framework": {"Scope", "Tensor"},
    "cinn.runtime": {"seed", "clear_seed", "set_cinn_cudnn_deterministic"},
}


@pytest.mark.parametrize("module", EXPORTS)
def test_star_import_brings_the_documented_names_and_no_others(module):
    namespace = {}
    exec(f"from {module} import *", namespace)
    assert namespace.keys() - {"__builtins__"} == EXPORTS[module]


def test_version_has_three_numbers():
    assert re.fullmatch(r"\d+\.\d+\.\d+", cinn.__version__)


def test_package_is_marked_as_typed():
    assert (importlib.resources.files("cinn") / "py.typed").is_file()


def test_importing_loads_no_optional_package():
    optional = {"ml_dtypes", "pytest", "paddle", "torch", "jax", "numba", "scipy"}
    process = run_python("-c", f"import sys, cinn; print(sorted({optional} & set(sys.modules)))")
    assert process.stdout == "[]\n"


@pytest.mark.parametrize("name", [name for name in vars(NetBuilder) if not name.startswith("_")])
def test_builder_method_says_more_than_its_signature(name):
    lines = getattr(NetBuilder, name).__doc__.splitlines()
    prose = [line for line in lines if not re.match(rf"$|(\d\. )?{name}\(|Overloaded", line)]
    assert prose


def test_seed_is_set_read_and_cleared():
    cinn.runtime.clear_seed()
    assert cinn.runtime.seed() == 0
    assert cinn.runtime.seed(7) == 7
    assert cinn.runtime.seed(0) == 7
    with pytest.raises(ValueError, match="-1"):
        cinn.runtime.seed(-1)
    assert cinn.runtime.clear_seed() == 7
    assert cinn.runtime.seed() == 0
