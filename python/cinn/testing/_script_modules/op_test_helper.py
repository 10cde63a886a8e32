"""The part of `cinn.testing` that scripts import as `op_test_helper`."""

from cinn.testing import TestCaseHelper, run_test

__all__ = ["TestCaseHelper", "run_test"]
