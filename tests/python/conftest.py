"""Being here also puts this folder on sys.path, so that tests can import `support`."""

# The first is named here so that the sweeps are collected in a build that is not installed, too.
pytest_plugins = ["cinn.testing.pytest_plugin", "support.selection"]
