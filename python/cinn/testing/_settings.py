"""What the command line, ours or pytest's, changes for the tests of this process."""

from dataclasses import dataclass
from pathlib import Path

from cinn.common import (
    DefaultHostTarget,
    DefaultNVGPUTarget,
    DefaultTarget,
    Target,
    is_compiled_with_cuda,
)

TARGET_NAMES = ("host", "cuda")
TARGET_HELP = "where tests run (default: cuda if it can be used, otherwise host)"
RUN_SKIPPED_HELP = "also run the tests that OpTestTool.skip_if would skip"

# On sys.path, this folder provides the bare module names that existing scripts import.
SCRIPT_MODULES = Path(__file__).parent / "_script_modules"


@dataclass
class Settings:
    target_name: str | None = None
    run_skipped: bool = False

    def configure(self, target_name: str | None, run_skipped: bool) -> None:
        if target_name == "cuda" and not is_compiled_with_cuda():
            raise ValueError("the cuda target cannot be used: is_compiled_with_cuda() is false")
        self.target_name = target_name
        self.run_skipped = run_skipped

    def target(self) -> Target:
        if self.target_name is None:
            return DefaultTarget()
        return DefaultNVGPUTarget() if self.target_name == "cuda" else DefaultHostTarget()


settings = Settings()
