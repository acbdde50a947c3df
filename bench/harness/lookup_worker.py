"""`lookup_worker.py TABLE KEYS FOLDER MEMORY` looks up batches of keys. `c/` and `java/` have its twins.

KEYS is a file of 64-bit integers, and FOLDER is for the cache. Each line of input is a `Request`, which gets a
`Timing`, or `null`, which closes the lookup. The next request then opens the table again, on the clock.
"""

from __future__ import annotations

import json
import sys
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple, TypedDict

if TYPE_CHECKING:
    import cpaimon


class Request(NamedTuple):
    first: int  # The position of its first key in the file.
    size: int
    threads: int = 1
    batch: int = 1  # Keys to a call.
    is_exact: int = 0  # Whether the checksum covers the bytes of strings.


class Timing(TypedDict):
    nanos: int
    median: int  # Of a call, in nanoseconds.
    p99: int
    rows: int
    checksum: int | None  # None from Python unless it is exact: a table is whole without being touched.


def look_up(lookup: cpaimon.Lookup, batches: list[list[int]], is_exact: int) -> tuple[list[int], int, int]:
    nanos, rows, total = [], 0, 0
    before = time.perf_counter_ns()
    for keys in batches:
        found = lookup.get_many(keys)
        rows += found.num_rows
        if is_exact:
            from harness import checksum

            total += checksum.tally(found.to_batches())["checksum"]
        after = time.perf_counter_ns()
        nanos.append(after - before)
        before = after
    return nanos, rows, total


def main(table: str, key_file: str, folder: str, memory: str) -> None:
    import cpaimon

    lookup, pool = None, ThreadPoolExecutor(2)
    for line in sys.stdin:
        if (words := json.loads(line)) is None:
            lookup = None
            print("{}", flush=True)
            continue
        first, size, threads, batch, is_exact = words
        keys = array("q")
        with open(key_file, "rb") as file:
            file.seek(first * keys.itemsize)
            keys.fromfile(file, size)
        batches = [keys[at : at + batch].tolist() for at in range(0, size, batch)]
        start = time.perf_counter_ns()
        lookup = lookup or cpaimon.open_table(table).lookup(cache_dir=folder, memory_limit=int(memory))
        begun = [pool.submit(look_up, lookup, batches[i::threads], is_exact) for i in range(threads)]
        calls, rows, checksums = zip(*(share.result() for share in begun), strict=True)
        nanos = time.perf_counter_ns() - start
        ordered = sorted(each for share in calls for each in share)
        timing = Timing(
            nanos=nanos,
            median=ordered[len(ordered) // 2],
            p99=ordered[len(ordered) * 99 // 100],
            rows=sum(rows),
            checksum=sum(checksums) if is_exact else None,
        )
        print(json.dumps(timing), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
