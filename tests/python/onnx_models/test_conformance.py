from pathlib import Path

from support.processes import run_python

SCRIPT = Path(__file__).parents[3] / "scripts" / "onnx_conformance.py"


def test_node_tests_pass_or_are_refused_and_the_page_says_so():
    process = run_python(SCRIPT, "--check", CINN_NUM_THREADS="1")
    assert process.returncode == 0, process.stdout
    assert int(process.stdout.splitlines()[-1].split()[0]) >= 2000
