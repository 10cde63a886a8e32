"""Runs test classes from a script."""

import sys
import unittest
from collections.abc import Sequence


def run_test(test_class: type[unittest.TestCase] | Sequence[type[unittest.TestCase]]) -> None:
    """Run a test class, or several in order, and exit with status 1 if any test fails."""
    classes = [test_class] if isinstance(test_class, type) else test_class
    loader = unittest.TestLoader()
    # Constructors reseed, so creating every test first makes them share one random stream.
    suite = unittest.TestSuite([loader.loadTestsFromTestCase(cls) for cls in classes])
    if not unittest.TextTestRunner().run(suite).wasSuccessful():
        sys.exit(1)
