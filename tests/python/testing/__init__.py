"""Tests of `cinn.testing` itself."""
