"""The part of `cinn.testing` that scripts import as `auto_scan_test`."""

from cinn.testing import IgnoreReasons, PassAutoScanTest

SkipReasons = IgnoreReasons  # Its older name.

__all__ = ["IgnoreReasons", "PassAutoScanTest", "SkipReasons"]
