"""Compacting a table."""

from __future__ import annotations

from . import _native
from ._arguments import flatten, option_texts, text
from ._records import CompactionResult
from ._writer import partition_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping


class Compaction:
    _handle: _native.TableHandle

    def compact(
        self,
        full: bool = False,
        *,
        partition: Mapping[str, object] | None = None,
        filter: str | None = None,
        sort_by: Iterable[str] | str = (),
        zorder: bool = False,
        manifests: bool = False,
        dry_run: bool = False,
        options: Mapping[str, object] | None = None,
    ) -> CompactionResult:
        """Merges small files and sorted runs, beside any other writers. Old files stay until their snapshots expire.

        Args:
            full: Leaves each bucket of a key table as one sorted run, merges all that is small in an append table, and
                purges deleted rows. Default: only what is cheap, or due by the table's options.
            partition: Only the partitions with these values in some or all partition columns.
            filter: Only the partitions that match this text of an SQL WHERE clause on partition columns.
            sort_by: Sorts each partition of an append table by these columns, so that filters on them skip files.
            zorder: Sorts by all of those columns at once, along a Z-order curve.
            manifests: Merges the manifests instead, and no data file.
            dry_run: Changes nothing, and counts what would be replaced.
            options: Table options for this call alone, such as `target-file-size`.
        """
        columns = (sort_by,) if isinstance(sort_by, str) else tuple(text("sort_by", name) for name in sort_by or ())
        snapshot_id, removed, removed_bytes, added, added_bytes, moved, before, after = _native.compact(
            self._handle,
            full,
            flatten(partition_texts(self._handle, partition)),
            None if filter is None else text("filter", filter),
            columns,
            zorder,
            manifests,
            dry_run,
            flatten(option_texts(options)),
            _native.new_monitor(),
        )
        return CompactionResult(snapshot_id or None, removed, removed_bytes, added, added_bytes, moved, before, after)
