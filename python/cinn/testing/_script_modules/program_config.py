"""The part of `cinn.testing` that scripts import as `program_config`."""

from cinn.testing import OpConfig, ProgramConfig, TensorConfig

__all__ = ["OpConfig", "ProgramConfig", "TensorConfig"]
