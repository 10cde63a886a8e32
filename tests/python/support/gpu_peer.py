"""Another library on the emulated GPU, with streams and memory of its own."""

from ctypes import c_void_p

import numpy as np

from emulator.raw_driver import RawDriver
from support.dlpack import CUDA, Producer, look_inside


class GpuPeer:
    def __init__(self):
        self.driver = RawDriver()

    def stream(self):
        """The handle of a new stream that waits for no other."""
        with self.driver.context() as driver:
            return driver.stream().value

    def tensor(self, array, offset=0, **fields):
        """A copy of a float32 array, `offset` bytes into its block, that is still being written."""
        stream = c_void_p(self.stream())
        with self.driver.context() as driver:
            block = driver.allocate(max(offset + array.nbytes, 1), stream)
            driver.write(c_void_p(block.value + offset), array, stream)
        return _PeerTensor(self.driver, stream, block, array.shape, byte_offset=offset, **fields)

    def read(self, tensor, stream):
        """Takes a float32 tensor by DLPack, and reads it on `stream`."""
        capsule = tensor.__dlpack__(stream=stream, max_version=(1, 0))
        address = c_void_p(look_inside(capsule).tensor.data)
        with self.driver.context() as driver:
            return driver.read(address, np.empty(tensor.shape(), np.float32), c_void_p(stream))

    def wait(self, stream=None):
        """Waits for one stream, or for all."""
        with self.driver.context() as driver:
            if stream is None:
                driver.call("cuCtxSynchronize")
            else:
                driver.call("cuStreamSynchronize", c_void_p(stream))


class _PeerTensor(Producer):
    def __init__(self, driver, stream, block, shape, **fields):
        super().__init__(block.value, shape, (CUDA, 0), **fields)
        self._driver = driver
        self._stream = stream

    def __dlpack__(self, *, stream=None, **newer):
        with self._driver.context() as driver:
            driver.order(self._stream, c_void_p(stream))
        return super().__dlpack__(stream=stream, **newer)
