from pathlib import Path

import pytest

from support.processes import run_python

SCRIPT = Path(__file__).parents[3] / "scripts" / "check_layering.py"


def check(root, file, header):
    (root / file).parent.mkdir(parents=True)
    (root / file).write_text(f"#pragma once\n#include {header}\n")
    return run_python(SCRIPT, root)


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("cinn/ir/a.cc", '"cinn/ir/a.h"'),
        ("cinn/prim/rewrites/a.cc", '"cinn/common/a.h"'),
        ("cinn/common/a.h", "<sys/mman.h>"),
        ("backends/llvm/a.cc", '"cinn/compile/a.h"'),
        ("backends/llvm/a.cc", '"backends/llvm/a.h"'),
        ("backends/llvm/a.cc", "<llvm/IR/Module.h>"),
        ("frontend/a.cc", '"backends/llvm/a.h"'),
    ],
)
def test_include_of_an_earlier_layer_passes(tmp_path, file, header):
    process = check(tmp_path, file, header)
    assert (process.returncode, process.stdout) == (0, "")


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("cinn/runtime/a.h", '"cinn/ir/a.h"'),
        ("cinn/runtime/a.h", "<cinn/ir/a.h>"),
        ("cinn/runtime/a.h", '"../ir/a.h"'),
        ("cinn/compile/a.cc", '"backends/llvm/a.h"'),
        ("cinn/compile/a.cc", '"cinn/frontend/a.h"'),
        ("cinn/ir/a.cc", "<llvm/IR/Module.h>"),
        ("backends/llvm/a.cc", '"cinn/frontend/a.h"'),
        ("backends/cuda/a.cc", '"backends/llvm/a.h"'),
    ],
)
def test_include_of_a_later_layer_fails_at_its_line(tmp_path, file, header):
    process = check(tmp_path, file, header)
    assert process.returncode == 1
    assert process.stdout.startswith(f"{file}:2: includes {header[1:-1]}")


def test_new_folder_must_be_given_a_layer(tmp_path):
    process = check(tmp_path, "cinn/new/a.cc", "<vector>")
    assert process.returncode == 1
    assert "no layer" in process.stdout
