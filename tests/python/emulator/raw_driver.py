"""Calls the emulator's entry points directly, to run source that cinn would never generate."""

import ctypes
import struct
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_size_t, c_void_p

import numpy as np

from support.emulator import LIBRARY

_DEVICE_MEMORY_POOL = struct.pack("4iP64x", 1, 0, 1, 0, 0)
_NON_BLOCKING = 1
_DISABLE_TIMING = 2


class DriverError(Exception):
    pass


def cubin_header(architecture):
    """All that the emulator reads of a cubin: its ELF header, which names the architecture."""
    return struct.pack("8sB39xI12x", b"\x7fELF", 8, architecture << 8)


class RawDriver:
    def __init__(self):
        self._library = ctypes.CDLL(str(LIBRARY))
        self.call("cuInit", 0)
        self._context = self.create("cuDevicePrimaryCtxRetain", 0)
        self._pool = self.create("cuMemPoolCreate", _DEVICE_MEMORY_POOL)

    def call(self, name, *arguments):
        if status := getattr(self._library, name)(*arguments):
            error_name, description = c_char_p(), c_char_p()
            self._library.cuGetErrorName(status, byref(error_name))
            self._library.cuGetErrorString(status, byref(description))
            raise DriverError(f"{error_name.value.decode()}: {description.value.decode()}")

    def create(self, name, *arguments):
        """Call an entry point that returns a handle or an address in its first argument."""
        result = c_void_p()
        self.call(name, byref(result), *arguments)
        return result

    @contextmanager
    def context(self):
        self.call("cuCtxPushCurrent_v2", self._context)
        try:
            yield self
        finally:
            self.call("cuCtxPopCurrent_v2", None)

    def stream(self, blocking=False):
        return self.create("cuStreamCreate", 0 if blocking else _NON_BLOCKING)

    def order(self, first, then):
        event = self.create("cuEventCreate", _DISABLE_TIMING)
        self.call("cuEventRecord", event, first)
        self.call("cuStreamWaitEvent", then, event, 0)
        self.call("cuEventDestroy_v2", event)

    def allocate(self, size, stream=None):
        return self.create("cuMemAllocFromPoolAsync", c_size_t(size), self._pool, stream)

    def write(self, address, array, stream=None):
        self.call("cuMemcpyHtoDAsync_v2", address, array.ctypes, c_size_t(array.nbytes), stream)

    def read(self, address, like, stream=None):
        array = np.empty(like.shape, like.dtype)
        self.call("cuMemcpyDtoHAsync_v2", array.ctypes, address, c_size_t(array.nbytes), stream)
        self.call("cuStreamSynchronize", stream)
        return array

    def load(self, source, name, architecture=90):
        text = c_char_p(source.encode())
        self._library.cinnEmulatorSetNextSource(text)
        module = self.create("cuModuleLoadData", cubin_header(architecture))
        return self.create("cuModuleGetFunction", module, name.encode())

    def launch(self, kernel, blocks, threads, addresses, stream=None):
        parameters = (c_void_p * len(addresses))(*map(ctypes.addressof, addresses))
        self.call(
            "cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, None
        )

    def run(self, kernel, blocks, threads, arrays):
        """Return what each of the arrays holds after the kernel has run on copies of them."""
        addresses = [self.allocate(array.nbytes) for array in arrays]
        for address, array in zip(addresses, arrays, strict=True):
            self.write(address, array)
        self.launch(kernel, blocks, threads, addresses)
        return [self.read(address, array) for address, array in zip(addresses, arrays, strict=True)]
