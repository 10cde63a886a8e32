"""The example models, each of which compares itself with NumPy."""

from pathlib import Path

from support.processes import run_python
from support.targets import chosen_target

EXAMPLES = Path(__file__).parents[3] / "examples"


def check_example(name):
    process = run_python(EXAMPLES / name, chosen_target())
    assert process.returncode == 0, process.stdout
    assert "The result matches NumPy's." in process.stdout


def test_transformer_block():
    check_example("transformer_block.py")


def test_conv_net():
    check_example("conv_net.py")
