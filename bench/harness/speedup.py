"""What a second thread gains, in the passes that `run` times."""

from __future__ import annotations

import contextlib
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.processes import Worker
from harness.readers import Subject, select
from harness.tables import Warehouse
from harness.workloads import Workload

_ROUNDS = 15
_CAP_SECONDS = 120


@dataclass(frozen=True)
class Speedup:
    """Medians over the rounds. A ratio is taken within a round, since the machine's speed drifts between them."""

    one_thread: float
    two_threads: float
    ratio: float
    ceiling: float  # What the machine gives two readers that share nothing, each with one thread.


def measure_speedup(warehouse: Warehouse, subject: Subject, workload: Workload) -> Speedup:
    warehouse.ensure(workload.table)
    (reader,) = select(["cpaimon"], workload)
    rows = warehouse.answer(workload).result["rows"]
    with contextlib.ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="cpaimon-bench-")))
        together = cleanup.enter_context(ThreadPoolExecutor(2))

        def start(threads: int) -> Worker:
            worker = Worker(reader.worker_command(warehouse.job(workload, threads), subject, scratch))
            cleanup.callback(worker.end)
            worker.wait_until_ready()
            return worker

        def seconds(worker: Worker) -> float:
            sample, reply = worker.run(warehouse.request(workload, 1), _CAP_SECONDS)
            if reply["rows"] != rows:
                raise SystemExit(f"{workload.name}: {reply['rows']} rows, not {rows}")
            return sample.seconds

        single, twin, double = start(1), start(1), start(2)
        _, *rounds = [
            (seconds(single), seconds(double), statistics.harmonic_mean(together.map(seconds, (single, twin))))
            for _ in range(1 + _ROUNDS)
        ]
    return Speedup(
        statistics.median(one for one, _, _ in rounds),
        statistics.median(two for _, two, _ in rounds),
        statistics.median(one / two for one, two, _ in rounds),
        statistics.median(2 * one / paired for one, _, paired in rounds),
    )
