"""`dropout_infer`, swept with `cinn.testing` through `build_and_get_output`."""

import numpy as np

from cinn.frontend import NetBuilder
from cinn.testing import OpTest, TestCaseHelper


class DropoutInfer(OpTest):
    def setUp(self):
        self.x = self.random(self.case["shape"], self.case["dtype"], -10, 10)

    def build_paddle_program(self, target):
        kept = 1 if self.case["mode"] == "upscale_in_train" else 1 - self.case["p"]
        self.paddle_outputs = [(self.x.astype(np.float64) * kept).astype(self.x.dtype)]

    def build_cinn_program(self, target):
        builder = NetBuilder("dropout_infer")
        x = builder.create_input(self.nptype2cinntype(self.x.dtype), self.x.shape, "x")
        out = builder.dropout_infer(x, self.case["p"], self.case["mode"])
        self.cinn_outputs = self.get_cinn_output(builder.build(), target, [x], [self.x], [out])

    def test_matches_numpy(self):
        self.check_outputs_and_grads(self.case["rtol"], max_absolute_error=0)


class DropoutInferSweep(TestCaseHelper):
    def init_attrs(self):
        self.class_name = "Case"
        self.cls = DropoutInfer
        self.inputs = [{"shape": shape} for shape in ([1], [7, 19], [3, 1, 2, 5, 4], [300, 500])]
        self.dtypes = [{"dtype": "float32", "rtol": 2e-7}, {"dtype": "float64", "rtol": 1e-15}]
        self.attrs = [
            {"p": 0.2, "mode": "downgrade_in_infer"},
            {"p": 0.999, "mode": "downgrade_in_infer"},
            {"p": 0.6, "mode": "upscale_in_train"},
        ]


if __name__ == "__main__":
    DropoutInferSweep().run()
