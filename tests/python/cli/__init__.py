"""The `cinn` command, and pictures of kernels."""
