"""The part of `cinn.testing` that scripts import as `fusion_test`."""

from cinn.testing import FusionTest

__all__ = ["FusionTest"]
