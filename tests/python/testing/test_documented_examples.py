"""The examples and the operator table of docs/testing.md."""

import re
from pathlib import Path

import pytest

from cinn.testing._operators.table import OPERATORS
from support.processes import run_python

PAGE = (Path(__file__).parents[3] / "docs" / "testing.md").read_text(encoding="utf-8")


def section(title):
    return PAGE.split(f"# {title}\n")[1].split("\n#")[0]


@pytest.mark.parametrize(
    ("title", "count"),
    [("Writing a sweep", 8), ("Declaring an operator", 2), ("Scanning a pass", 1)],
)
def test_example_passes_and_writes_no_file(tmp_path, title, count):
    (example,) = re.findall(r"```python\n(.*?)```", section(title), re.S)
    script = tmp_path / "example.py"
    script.write_text(example)
    process = run_python("-m", "cinn.testing", "--target", "host", script, cwd=tmp_path)
    assert process.returncode == 0, process.stdout
    assert f"Ran {count} test" in process.stdout
    assert list(tmp_path.iterdir()) == [script]


def test_table_lists_every_operator():
    cells = re.findall(r"^\| [^|]+ \|([^|]+)\|", section("Paddle's operators"), re.M)
    assert set(re.findall(r"`(\w+)`", " ".join(cells))) == OPERATORS.keys()
