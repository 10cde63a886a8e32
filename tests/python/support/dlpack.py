"""A DLPack producer and consumer of the tests' own, written from dlpack.h.

It stands in for PyTorch on a GPU, and can describe tensors that no real library would.
"""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

CPU, CUDA, ROCM = 1, 2, 10
FLOAT, COMPLEX = 2, 5

_Deleter = ctypes.CFUNCTYPE(None, c_void_p)


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Legacy(ctypes.Structure):
    _fields_ = (("tensor", DLTensor), ("context", c_void_p), ("deleter", _Deleter))


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", _Deleter),
        ("flags", c_uint64),
        ("tensor", DLTensor),
    )


_Export = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, POINTER(c_void_p))
_CurrentStream = ctypes.CFUNCTYPE(ctypes.c_int, c_int32, c_int32, POINTER(c_void_p))


class _ExchangeApi(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("previous", c_void_p),
        ("allocate", c_void_p),
        ("export", _Export),
        ("wrap", c_void_p),
        ("borrow", c_void_p),
        ("current_stream", _CurrentStream),
    )


_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

# By address, the exports that no consumer has released, and their producers.
_exports = {}


@_Deleter
def _release(address):
    _, producer = _exports.pop(address)
    producer.released()


def look_inside(capsule):
    """The managed tensor of a versioned capsule, which must stay alive."""
    return _Versioned.from_address(_capsule_pointer(capsule, b"dltensor_versioned"))


class Producer:
    """Exports float32 elements at `address`. `fields` override those of the DLTensor."""

    def __init__(self, address, shape, device=(CPU, 0), strides=None, version=1, **fields):
        self.device = device
        self.version = version  # None for a producer that predates versioned capsules.
        self.streams = []  # Those that consumers have asked for.
        self.num_held = 0
        self.tensor = DLTensor(address, device, len(shape), FLOAT, 32, 1, _int64s(shape))
        if strides is not None:
            self.tensor.strides = _int64s(strides)
        for name, value in fields.items():
            setattr(self.tensor, name, value)

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None, **newer):
        if self.version is None:
            if newer:
                raise TypeError(f"unexpected keywords {list(newer)}")
            managed, name = _Legacy(self.tensor, None, _release), b"dltensor"
        else:
            managed = _Versioned((self.version, 0), None, _release, 0, self.tensor)
            name = b"dltensor_versioned"
        self.streams.append(stream)
        return _new_capsule(self.lend(managed), name, None)

    def lend(self, managed):
        self.num_held += 1
        _exports[ctypes.addressof(managed)] = (managed, self)
        return ctypes.addressof(managed)

    def released(self):
        self.num_held -= 1


def offer_c_functions(producer, stream, version=1, export_status=0, stream_status=0):
    """Gives `producer` a type with DLPack's C exchange API, whose current stream is `stream`."""

    def export(source, out):
        if export_status == 0:
            out[0] = source.lend(_Versioned((1, 3), None, _release, 0, source.tensor))
        return export_status

    def current_stream(_device_type, _device, out):
        out[0] = stream
        return stream_status

    api = _ExchangeApi(
        (version, 3), export=_Export(export), current_stream=_CurrentStream(current_stream)
    )
    capsule = _new_capsule(ctypes.addressof(api), b"dlpack_exchange_api", None)
    members = {"__dlpack_c_exchange_api__": capsule, "api": api}
    producer.__class__ = type("Exchanging", (type(producer),), members)
    return producer


def _int64s(values):
    return (c_int64 * len(values))(*values)
