"""The ops of `NetBuilder`, computed by NumPy in float64 or in exact integers."""

from support.reference import casts
from support.reference.assembly import AssemblyOps
from support.reference.binary import BinaryOps
from support.reference.dense import DenseOps
from support.reference.elementwise import ElementwiseOps
from support.reference.gather import GatherOps
from support.reference.linear_systems import LinearSystemOps
from support.reference.normalization import NormalizationOps
from support.reference.ordering import OrderingOps
from support.reference.pooling import PoolingOps
from support.reference.quantized import QuantizedOps
from support.reference.random import RandomOps
from support.reference.reductions import ReductionOps
from support.reference.resize import ResizeOps
from support.reference.unary import UnaryOps
from support.reference.views import ViewOps


class NumpyBuilder(
    UnaryOps,
    QuantizedOps,  # Before BinaryOps, some of whose methods it extends.
    BinaryOps,
    DenseOps,
    ElementwiseOps,
    NormalizationOps,
    LinearSystemOps,
    PoolingOps,
    RandomOps,
    OrderingOps,
    ReductionOps,
    ViewOps,
    AssemblyOps,
    GatherOps,
    ResizeOps,
):
    """Has `NetBuilder`'s methods, but takes and returns arrays."""

    cast = staticmethod(casts.cast)
