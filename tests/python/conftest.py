"""Being here also puts this folder on sys.path, so that tests can import `support`."""

import os

# Tests compile what they test, and leave the user's disk cache alone. Their processes inherit this.
os.environ["CINN_CACHE_MB"] = "0"

# The first is named here so that the sweeps are collected in a build that is not installed, too.
pytest_plugins = ["cinn.testing.pytest_plugin", "support.selection"]
