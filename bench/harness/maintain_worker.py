"""`maintain_worker.py JOB` does the job in each warehouse that it is sent. A pass's seconds are its reply."""

from __future__ import annotations

import functools
import json
import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import TypedDict

import cpaimon
import pyarrow as pa

UPSERTS = 6  # The table `upserts` has the rows of this many commits.


class MaintainJob(TypedDict):
    action: str
    table: str
    tables: str  # The warehouse that has `upserts`.
    threads: int


@functools.cache
def upserts(warehouse: str | Path) -> list[pa.RecordBatch]:
    rows = cpaimon.connect(warehouse).table("bench.upserts").scan().to_arrow()
    return rows.combine_chunks().to_batches(rows.num_rows // UPSERTS)


def run(job: MaintainJob, table: cpaimon.Table) -> float:
    action = job["action"]
    batches = upserts(job["tables"]) if action.startswith("upsert") else []
    start = time.perf_counter()
    if action == "compact":
        table.compact(full=True)
    elif action == "expire":
        table.expire_snapshots(keep=1, older_than=timedelta(0))
    elif action == "upsert":
        table.write(batches[0])
    else:
        with table.writer(commit_user="bench") as writer:
            for identifier, batch in enumerate(batches):
                writer.write(batch)
                writer.commit(identifier)
                if identifier == 0:
                    start = time.perf_counter()
    return time.perf_counter() - start


def main() -> None:
    job: MaintainJob = json.loads(sys.argv[1])
    for line in sys.stdin:
        print(run(job, cpaimon.connect(json.loads(line)).table(f"bench.{job['table']}")), flush=True)


if __name__ == "__main__":
    main()
