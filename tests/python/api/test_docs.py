import re
from pathlib import Path

import pytest

import cinn
from cinn.frontend import NetBuilder
from support.processes import run_python

ROOT = Path(__file__).parents[3]
REFERENCE = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
OPS = (ROOT / "docs" / "ops.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("owner", [cinn.common, cinn.frontend, cinn.framework, NetBuilder])
def test_reference_mentions_every_public_name(owner):
    mentioned = set(re.findall(r"`(\w+)", REFERENCE + OPS))
    assert {name for name in vars(owner) if name[0].isalpha()} <= mentioned


def test_reference_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", REFERENCE, re.S)
    process = run_python("-c", example)
    assert process.returncode == 0, process.stdout


def test_quickstart_runs():
    process = run_python(ROOT / "examples" / "quickstart.py")
    assert process.returncode == 0, process.stdout
    assert "Compiled 1 kernel" in process.stdout
