"""The dask example, on a real cluster of local processes."""

import json
from pathlib import Path

from support.processes import run_python

EXAMPLE = Path(__file__).parents[3] / "examples" / "dask_cluster.py"

# Runs the example, and asks its workers what they did before the cluster closes.
OBSERVED_EXAMPLE = """
import json, os, sys
import numpy as np
import cinn
from dask.distributed import get_client

sys.path.insert(0, sys.argv[1])
import dask_cluster as example

def describe(dask_worker):
    threads = dask_worker.state.nthreads * cinn.get_num_threads()
    return [os.getpid(), threads, cinn._core._compilation_count()]

def observed(run=example.classify_on_cluster):
    run()
    client = get_client()
    after_example = client.run(describe)
    # Here each task brings its own pickle of the executable.
    executable = example.compile_network(np.ones([64, 2], "float32"), np.zeros([2, 4], "float32"))
    for worker in 3 * list(after_example):
        chunk = np.ones([1, 64], "float32")
        task = client.submit(example.classify, chunk, executable, workers=[worker], pure=False)
        assert task.result().tolist() == [[0.25] * 4]
    print(json.dumps([os.getpid(), after_example, client.run(describe)]))

example.classify_on_cluster = observed
example.main()
"""


def test_workers_match_numpy_on_one_thread_and_compile_each_executable_once():
    # Left alone, each worker would start this many threads.
    process = run_python("-c", OBSERVED_EXAMPLE, EXAMPLE.parent, CINN_NUM_THREADS="2")
    assert process.returncode == 0, process.stdout
    assert "Classified 20000 rows in 20 chunks.\nThe result matches NumPy's." in process.stdout
    (report,) = (line for line in process.stdout.splitlines() if line.startswith("["))
    client, after_example, at_the_end = json.loads(report)

    assert len({client, *(process for process, _, _ in after_example.values())}) == 3
    assert max(compilations for _, _, compilations in after_example.values()) == 1
    for address, (process, threads, compilations) in after_example.items():
        assert address.startswith("tcp://127.0.0.1:")
        assert threads == 1
        assert at_the_end[address] == [process, threads, compilations + 1]
