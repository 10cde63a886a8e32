"""The named passes, `Program.apply_pass` and `Computation`."""
