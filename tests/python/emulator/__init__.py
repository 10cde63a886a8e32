"""Tests of the emulator itself: it must run right kernels, and catch wrong ones."""
