"""Tests of `NetBuilder.grad`."""
