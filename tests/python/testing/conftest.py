"""A test script in the style of CINN's own, for the command line and for pytest to run."""

import pytest

SCRIPT = """
import sys
from cinn.common import *
from cinn.frontend import *
from op_test import OpTest, OpTestTool
from op_test_helper import TestCaseHelper


@OpTestTool.skip_if({skipped}, "needs a GPU")
class TestScale(OpTest):
    def build_paddle_program(self, target):
        self.x = self.random(self.case["shape"], self.case["dtype"], 1, 9)
        self.paddle_outputs = [self.x * {factor}]
        print(f"\\n{{type(self).__name__}} drew {{self.x.flat[0]}}")

    def build_cinn_program(self, target):
        builder = NetBuilder("scale")
        x = builder.create_input(self.case["dtype"], self.case["shape"], "x")
        out = builder.scale(x, 2)
        self.cinn_outputs = self.get_cinn_output(builder.build(), target, [x], [self.x], [out])

    def test_results(self):
        self.check_outputs_and_grads()


class SharedLists(TestCaseHelper):
    dtypes = [{{"dtype": "float32"}}, {{"dtype": "int64"}}]


class TestScaleAll(SharedLists):
    def init_attrs(self):
        self.class_name = "Case"
        self.cls = TestScale
        self.inputs = [{{"shape": [3]}}, {{"shape": [2, 5]}}, {{"shape": [7]}}]


if __name__ == "__main__":
    TestScaleAll().run()
    print("finished with", sorted({{"paddle", "torch", "pytest"}} & set(sys.modules)))
"""


@pytest.fixture
def write_script(tmp_path):
    """Writes the script and returns its path. Its reference is right if `factor` is 2."""

    def write(factor=2, skipped=False):
        path = tmp_path / "scale_sweep.py"
        path.write_text(SCRIPT.format(factor=factor, skipped=skipped))
        return path

    return write
