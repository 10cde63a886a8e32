import re
from pathlib import Path

import pytest
import torch

from cinn import _core

pytestmark = pytest.mark.torch

MANUAL = Path(__file__).parents[3] / "docs" / "torch.md"


def test_manual_s_example_finds_the_backend_by_name():
    example, *_ = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)
    before = _core._compilation_count()
    exec(example, {})
    assert _core._compilation_count() == before + 2  # The forward and the backward pass.
    assert "cinn" in torch.compiler.list_backends()
