"""What this process holds."""

import ctypes
import gc
import mmap
import os
import sys
from pathlib import Path
from typing import NamedTuple


class _MallocInfo(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _NAMES = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = [(name, ctypes.c_size_t) for name in _NAMES.split()]


_mallinfo2 = ctypes.CDLL(None).mallinfo2
_mallinfo2.restype = _MallocInfo


class Usage(NamedTuple):
    resident_kib: int
    heap_kib: int  # In use, so it shows a leak long before the resident size does.
    python_blocks: int
    mappings: int
    threads: int
    descriptors: int


def measure():
    gc.collect()
    sys._clear_type_cache()  # It keeps up to 4096 attribute names alive.
    heap = _mallinfo2()
    return Usage(
        resident_kib=int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE // 1024,
        heap_kib=(heap.uordblks + heap.hblkhd) // 1024,
        python_blocks=sys.getallocatedblocks(),
        mappings=len(Path("/proc/self/maps").read_text().splitlines()),
        threads=len(os.listdir("/proc/self/task")),
        descriptors=len(os.listdir("/proc/self/fd")),
    )
