from pathlib import Path

from support.processes import run_python

ROOT = Path(__file__).parents[3]
SCRIPT = ROOT / "scripts" / "op_reference.py"


def test_page_is_current():
    process = run_python(SCRIPT, "--check")
    assert process.returncode == 0, process.stdout


def test_changed_default_is_stale_until_rewritten(tmp_path):
    page = tmp_path / "ops.md"
    current = (ROOT / "docs" / "ops.md").read_text(encoding="utf-8")
    page.write_text(current.replace("relu6(a, threshold=6.0)", "relu6(a, threshold=5.0)"))
    process = run_python(SCRIPT, "--check", page)
    assert process.returncode == 1
    assert "is stale" in process.stdout
    assert run_python(SCRIPT, page).returncode == 0
    assert "relu6(a, threshold=6.0)" in page.read_text(encoding="utf-8")
