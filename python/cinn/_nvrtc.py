"""Finds the NVRTC of NVIDIA's wheels, which is off the loader's path."""

import importlib.util
import os

# Where the wheels for CUDA 13 and for CUDA 12 put it, within the `nvidia` namespace package.
_LIBRARY_FOLDERS = ("cu13/lib", "cuda_nvrtc/lib")


def wheel_folders() -> list[bytes]:
    """The folders that may hold it. Nothing is imported or opened."""
    package = importlib.util.find_spec("nvidia")
    roots = (package and package.submodule_search_locations) or []
    return [os.fsencode(os.path.join(root, name)) for root in roots for name in _LIBRARY_FOLDERS]
