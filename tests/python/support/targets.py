"""The target that this process's tests compile for."""

from cinn.testing._settings import TARGET_NAMES, settings

__all__ = ["TARGET_NAMES", "choose_target", "chosen_target"]


def chosen_target():
    """What `--cinn-target` says, and otherwise the host."""
    return settings.target_name or "host"


def choose_target(name):
    """Does what `--cinn-target` does, outside pytest."""
    settings.configure(name, run_skipped=False)
