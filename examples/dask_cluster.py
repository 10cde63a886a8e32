"""Maps a compiled network over a chunked array, on a dask cluster of local worker processes.

Usage: dask_cluster.py
It needs `pip install "dask[array,distributed]"`.
"""

from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster, WorkerPlugin
from numpy.typing import NDArray

import cinn
from cinn.frontend import NetBuilder

Array = NDArray[Any]

ROWS, CHUNK_ROWS = 20_000, 1024  # The last chunk has 544 rows.
FEATURES, HIDDEN, CLASSES = 64, 128, 10
MAX_WORKERS = 4


class OneThreadPerTask(WorkerPlugin):
    """Dask runs a task on each core, so a task's kernels must not spread over the others.

    As a plugin, it also reaches the workers that restart or join later.
    """

    def setup(self, worker: object) -> None:
        cinn.set_num_threads(1)


def compile_network(first: Array, second: Array) -> cinn.Executable:
    b = NetBuilder("classifier")
    x = b.create_input("float32", [CHUNK_ROWS, FEATURES], "x")
    hidden = b.relu(b.matmul(x, b.constant(first)))
    probabilities = b.softmax(b.matmul(hidden, b.constant(second)))
    return cinn.compile(b.build(), inputs=[x], outputs=[probabilities])


def network_in_numpy(x: Array, first: Array, second: Array) -> Array:
    weights = np.exp(np.maximum(x.astype(np.float64) @ first, 0) @ second)
    probabilities: Array = weights / weights.sum(1, keepdims=True)
    return probabilities


def classify(chunk: Array, executable: cinn.Executable) -> Array:
    """An executable takes one shape. Its rows are independent, so a short chunk is padded."""
    rows = len(chunk)
    if rows < CHUNK_ROWS:
        chunk = np.pad(chunk, [(0, CHUNK_ROWS - rows), (0, 0)])
    (probabilities,) = executable(chunk)
    return probabilities[:rows]


def classify_on_cluster() -> None:
    rng = np.random.default_rng(0)
    first = rng.normal(0, 0.1, (FEATURES, HIDDEN)).astype(np.float32)
    second = rng.normal(0, 0.1, (HIDDEN, CLASSES)).astype(np.float32)
    executable = compile_network(first, second)

    x = da.random.default_rng(1).standard_normal(
        (ROWS, FEATURES), dtype=np.float32, chunks=(CHUNK_ROWS, FEATURES)
    )
    # Delayed, the executable travels to each worker once, and not with every task.
    probabilities = x.map_blocks(
        classify,
        dask.delayed(executable),
        chunks=(x.chunks[0], (CLASSES,)),
        meta=np.empty((0, 0), np.float32),
    )
    features, result = dask.compute(x, probabilities)
    print(f"Classified {len(result)} rows in {x.npartitions} chunks.")

    expected = network_in_numpy(features, first, second)
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-6)
    print("The result matches NumPy's.")


def main() -> None:
    workers = min(cinn.get_num_threads(), MAX_WORKERS)
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # Without a dashboard, the scheduler's status pages would still take port 8787.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        client.register_plugin(OneThreadPerTask())
        print(f"Started {workers} worker processes of one thread each.")
        classify_on_cluster()


if __name__ == "__main__":
    main()
