"""Compiles relu(dropout(x + y)) into one kernel, shows its loops, checks it and times it."""

import time
import timeit
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import cinn
from cinn.frontend import NetBuilder

SHAPE = (512, 256)


def with_numpy(x: NDArray[np.float32], y: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.maximum((x + y) * np.float32(0.9), np.float32(0))


def microseconds_per_call(function: Callable[[], object]) -> float:
    calls = 200
    return min(timeit.repeat(function, number=calls, repeat=5)) / calls * 1e6


def main() -> None:
    builder = NetBuilder("quickstart")
    x = builder.create_input("float32", SHAPE, "x")
    y = builder.create_input("float32", SHAPE, "y")
    out = builder.relu(builder.dropout_infer(x + y, 0.1))
    program = builder.build()
    print(f"The program:\n{program}")

    start = time.perf_counter()
    executable = cinn.compile(program, inputs=[x, y], outputs=[out], target="host")
    compile_ms = (time.perf_counter() - start) * 1e3
    print(f"Its loops:\n{cinn.explain(program, inputs=[x, y], outputs=[out], stage='ir')}")

    x_array, y_array = np.random.default_rng(0).standard_normal((2, *SHAPE), dtype=np.float32)
    (result,) = executable(x_array, y_array)
    np.testing.assert_allclose(result, with_numpy(x_array, y_array), rtol=1e-6)
    print("The result matches NumPy's.")

    cinn_us = microseconds_per_call(lambda: executable(x_array, y_array))
    numpy_us = microseconds_per_call(lambda: with_numpy(x_array, y_array))
    print(f"Compiled {executable.num_kernels} kernel in {compile_ms:.1f} ms.")
    print(f"A call takes {cinn_us:.1f} us, against {numpy_us:.1f} us with NumPy.")


if __name__ == "__main__":
    main()
