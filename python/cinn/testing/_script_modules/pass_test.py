"""The part of `cinn.testing` that scripts import as `pass_test`."""

from cinn.testing import PassTest

__all__ = ["PassTest"]
