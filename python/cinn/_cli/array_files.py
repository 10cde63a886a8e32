"""Reads and writes .npy and .npz files. It never unpickles."""

import contextlib
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cinn._cli import atomic_file
from cinn._text import label

Array: TypeAlias = NDArray[Any]
Reader: TypeAlias = Callable[[], Array]

_MAX_KEY_LENGTH = 200


@contextlib.contextmanager
def opened(path: str) -> Iterator[dict[str | None, Reader]]:
    """A reader for each array of a .npz file by its key, or for that of a .npy file by None."""
    with open(path, "rb") as source:
        file = source if source.seekable() else io.BytesIO(source.read())
        start = file.read(len(np.lib.format.MAGIC_PREFIX))
        file.seek(0)
        if start == np.lib.format.MAGIC_PREFIX:
            yield {None: partial(_read, file, path)}
            return
        if not start.startswith(b"PK"):
            raise ValueError(f"{path} is neither a .npy nor a .npz file")
        with _blaming(path):
            archive = zipfile.ZipFile(file)
        with archive:
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            if not members:
                raise ValueError(f"{path} is an archive that holds no NumPy arrays")
            yield {
                name.removesuffix(".npy"): partial(_read_member, archive, name, path)
                for name in members
            }


def keys_for(names: Sequence[str]) -> list[str]:
    """Distinct keys in a .npz file. A key is a file's name there, so it cannot be any text."""
    taken: set[str] = set()
    wanted = [_file_name(name) for name in names]
    keys = [""] * len(names)
    # Names that can stay as they are choose first.
    for position in sorted(range(len(names)), key=lambda each: wanted[each] != names[each]):
        key = wanted[position]
        # NumPy finds an array by its key both with and without the suffix.
        while {key, f"{key}.npy"} & taken:
            key += f"_{position}"
        taken |= {key, f"{key}.npy"}
        keys[position] = key
    return keys


def write_npy(path: Path, array: Array) -> None:
    with atomic_file.writing(path) as file:
        np.save(file, array, allow_pickle=False)


def write_npz(path: Path, keys: Sequence[str], arrays: Sequence[Array]) -> None:
    # np.savez would take the key "file" or "allow_pickle" for its own argument.
    with atomic_file.writing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for key, array in zip(keys, arrays, strict=True):
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _file_name(name: str) -> str:
    visible = "".join(each if each.isprintable() else "_" for each in name[:_MAX_KEY_LENGTH])
    return re.sub(r"[/\\]", "_", visible) or "_"


def _read_member(archive: zipfile.ZipFile, name: str, path: str) -> Array:
    place = f"'{label(name.removesuffix('.npy'))}' in {path}"
    with _blaming(place):
        member = archive.open(name)
    with member:
        return _read(member, place)


def _read(file: IO[bytes], place: str) -> Array:
    with _blaming(place):
        array = np.lib.format.read_array(file, allow_pickle=False)
        # Once here, or each timed call would make this copy.
        return np.asarray(array, array.dtype.newbyteorder("="), order="C")


@contextlib.contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged file raises errors of a dozen kinds.
        is_pickled = "allow_pickle" in str(error) and "Object arrays" in str(error)
        cause = "it holds Python objects, which are never unpickled" if is_pickled else error
        raise ValueError(f"cannot read {place}: {cause}") from None
