from __future__ import annotations

import re
from bisect import bisect_right
from types import SimpleNamespace
from typing import Literal

from .._errors import NotFoundError
from .._table import Table

# Members that a snapshot's file may leave out.
_OPTIONAL = (
    "base_manifest_list_size",
    "changelog_manifest_list",
    "changelog_manifest_list_size",
    "changelog_record_count",
    "delta_manifest_list_size",
    "index_manifest",
    "next_row_id",
    "properties",
    "statistics",
    "uuid",
    "watermark",
    "writer_version",
)


class Snapshot(SimpleNamespace):
    """The members of a snapshot's file, in snake case."""


class SnapshotManager:
    def __init__(self, table: Table) -> None:
        self._table = table

    def get_latest_snapshot(self) -> Snapshot | None:
        return self._load("latest")

    def try_get_earliest_snapshot(self, stop_snapshot_id: int | None = None) -> Snapshot | None:
        return self._load("earliest")

    def get_snapshot_by_id(self, snapshot_id: int) -> Snapshot | None:
        try:
            return self._load(snapshot_id) if snapshot_id >= 0 else None
        except NotFoundError:
            return None

    def get_snapshots_batch(self, snapshot_ids: list[int], max_workers: int = 4) -> dict[int, Snapshot | None]:
        return {id: self.get_snapshot_by_id(id) for id in snapshot_ids}

    def list_snapshots(self) -> list[Snapshot]:
        return [snapshot for snapshot in map(self.get_snapshot_by_id, self._ids()) if snapshot is not None]

    def earlier_or_equal_time_mills(self, timestamp: int) -> Snapshot | None:
        def time_of(id: int) -> int:
            snapshot = self.get_snapshot_by_id(id)  # One that has just expired is early enough.
            return timestamp if snapshot is None else int(snapshot.time_millis)

        ids = self._ids()
        count = bisect_right(ids, timestamp, key=time_of)
        return self.get_snapshot_by_id(ids[count - 1]) if count else None

    def _ids(self) -> range:
        earliest, latest = self._table.snapshot("earliest"), self._table.snapshot()
        return range(earliest.id, latest.id + 1) if earliest and latest else range(0)

    def _load(self, id: int | Literal["latest", "earliest"]) -> Snapshot | None:
        found = self._table.snapshot(id)
        if found is None:
            return None
        members = {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in found.json.items()}
        return Snapshot(**(dict.fromkeys(_OPTIONAL) | members))
