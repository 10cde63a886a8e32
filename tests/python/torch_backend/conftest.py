import importlib.util
import warnings

import pytest


def pytest_ignore_collect(config):
    """These modules import PyTorch, which takes seconds where it is installed at all."""
    if "not torch" in config.option.markexpr or importlib.util.find_spec("torch") is None:
        return True
    return None


@pytest.fixture(autouse=True)
def _fresh_start_and_no_fallback():
    import torch

    torch.compiler.reset()
    torch.manual_seed(0)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "cinn leaves")
        yield
