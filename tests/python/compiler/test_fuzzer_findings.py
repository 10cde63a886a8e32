"""The smallest program for each kind of fault that the fuzzer has found."""

import pytest

from compiler.random_programs import inputs, oracle
from support.compare import EQUAL
from support.programs import check
from support.samples import whole_numbers


@pytest.mark.parametrize("dtype", ["int64", "int32", "uint64"])
@pytest.mark.parametrize("op", ["floor_divide", "mod"])
def test_a_stored_divisor_does_not_trap_in_the_lanes_past_the_end(op, dtype):
    def program(b, x, y, indices):
        picked = b.gather(b.divide(x, y), indices, 1)
        rows = b.broadcast_to(b.cast(b.arange(1.0, 9.25, 0.25, "float32"), dtype), [33, 4], [0])
        return [getattr(b, op)(rows, y), picked]

    x, y = (whole_numbers(dtype, [33, 4], low=0, seed=seed) for seed in (0, 1))
    check(program, x, y, whole_numbers("int64", [24], low=0, high=3), tolerance=EQUAL)


def test_a_returned_reduction_of_constants_has_the_bits_that_its_users_saw():
    def program(b, x):
        products = b.reduce_prod(b.asinh(x), [1], False)
        shares = b.divide(x, b.broadcast_to(products, [31, 4], [0]))
        return [b.slice(shares, [1], [0], [3], strides=[2]), products]

    oracle.check(program, inputs.whole_numbers("float32", [31, 4], -4, 4, 696), constants=[0])


def test_random_bits_compile_when_only_the_first_lanes_are_stored():
    def program(b):
        noise = b.gaussian_random([33, 1, 16], 1, 2, seed=1, dtype="float32")
        images = b.reshape(b.cast(b.cast(noise, "int8"), "float32"), [3, 11, 1, 16])
        return [b.resize(images, [100, 4], "nearest")]

    oracle.check(program, unfused=False)
