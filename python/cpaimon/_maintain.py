"""Expiry, orphan removal, tags, branches and rollback."""

from __future__ import annotations

from . import _native
from ._arguments import flatten, option_texts, text, time_option, whole_number
from ._errors import AlreadyExistsError, InvalidArgumentError, NotFoundError
from ._records import MaintenanceResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from datetime import date, datetime, timedelta

    Moment = datetime | date | timedelta | str


def _time_text(name: str, value: Moment | None) -> str | None:
    if value is None or isinstance(value, str):
        return None if value is None else text(name, value)
    if hasattr(value, "total_seconds"):
        return f"{value.total_seconds():f} seconds"
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise InvalidArgumentError(f"{name} must be a timedelta, a datetime or text such as '7d', not {value!r}")


class Maintenance:
    """Each call acts on the table's own branch. With `dry_run` it changes nothing, and tells what it would do."""

    _handle: _native.TableHandle

    def _open_again(self) -> None:
        raise NotImplementedError

    def _maintain(
        self,
        action: str,
        dry_run: bool,
        *names: str,
        options: Mapping[str, object] | None = None,
        keep: int | None = None,
        older_than: Moment | None = None,
        snapshot: int | None = None,
        tag: str | None = None,
        as_of: Moment | float | None = None,
        retain: timedelta | str | None = None,
        empty: bool = False,
        discard_commits: bool = False,
        passes_over: type[Exception] | tuple[()] = (),
    ) -> MaintenanceResult:
        name, new_name, *_ = [*(text("name", name) for name in names), None, None]
        try:
            snapshot_id, snapshots, changelogs, tags, consumers, files, size, kept_because = _native.maintain(
                self._handle,
                action,
                name,
                new_name,
                dry_run,
                flatten(option_texts(options)),
                0 if keep is None else whole_number("keep", keep, 1),
                _time_text("older_than", older_than),
                0 if snapshot is None else whole_number("snapshot", snapshot, 1),
                None if tag is None else text("tag", tag),
                None if as_of is None else time_option(as_of)[1],
                _time_text("retain", retain),
                empty,
                discard_commits,
                _native.new_monitor(),
            )
        except passes_over:
            return MaintenanceResult(None, 0, 0, [], [], 0, 0, [], None)
        return MaintenanceResult(
            snapshot_id or None, snapshots, changelogs, tags, consumers, len(files), size, files, kept_because
        )

    def expire_snapshots(
        self,
        keep: int | None = None,
        older_than: Moment | None = None,
        *,
        dry_run: bool = False,
        options: Mapping[str, object] | None = None,
    ) -> MaintenanceResult:
        """Deletes old snapshots, changelogs and consumers, and the files that only they need.

        Args:
            keep: The least number of snapshots to keep. Default: `snapshot.num-retained.min`, which is 10.
            older_than: An age or a time, in UTC unless it has a zone. A snapshot goes only if the next one is that
                old. Default: `snapshot.time-retained`, which is an hour.
            options: Table options for this call alone, such as `snapshot.num-retained.max`.
        """
        return self._maintain("expire", dry_run, options=options, keep=keep, older_than=older_than)

    def remove_orphan_files(self, older_than: Moment | None = None, *, dry_run: bool = False) -> MaintenanceResult:
        """Deletes the files that Paimon wrote and that no snapshot, tag or changelog of any branch refers to.

        Args:
            older_than: An age or a time. It must be longer ago than any write in progress began. Default: a day.
        """
        return self._maintain("clean", dry_run, older_than=older_than)

    def create_tag(
        self,
        name: str,
        snapshot: int | None = None,
        *,
        as_of: Moment | float | None = None,
        retain: timedelta | str | None = None,
        if_not_exists: bool = False,
        dry_run: bool = False,
    ) -> MaintenanceResult:
        """Names a snapshot, by default the latest, which keeps its rows readable.

        Args:
            retain: How long until the tag expires. Default: `tag.default-time-retained`, or for ever.
        """
        taken = AlreadyExistsError if if_not_exists else ()
        return self._maintain(
            "create tag", dry_run, name, snapshot=snapshot, as_of=as_of, retain=retain, passes_over=taken
        )

    def rename_tag(self, name: str, new_name: str, *, dry_run: bool = False) -> MaintenanceResult:
        return self._maintain("rename tag", dry_run, name, new_name)

    def delete_tag(self, name: str, *, if_exists: bool = False, dry_run: bool = False) -> MaintenanceResult:
        """Deletes a tag, and the files that only it needs."""
        return self._maintain("delete tag", dry_run, name, passes_over=NotFoundError if if_exists else ())

    def create_branch(
        self,
        name: str,
        tag: str | None = None,
        *,
        snapshot: int | None = None,
        as_of: Moment | float | None = None,
        empty: bool = False,
        if_not_exists: bool = False,
        dry_run: bool = False,
    ) -> MaintenanceResult:
        """Starts a branch from a tag or a snapshot, by default the latest, or `empty`. No data is copied."""
        taken = AlreadyExistsError if if_not_exists else ()
        return self._maintain(
            "create branch", dry_run, name, snapshot=snapshot, tag=tag, as_of=as_of, empty=empty, passes_over=taken
        )

    def delete_branch(self, name: str, *, if_exists: bool = False, dry_run: bool = False) -> MaintenanceResult:
        """Deletes a branch, and the files that only it needs."""
        return self._maintain("delete branch", dry_run, name, passes_over=NotFoundError if if_exists else ())

    def fast_forward(self, branch: str, *, discard_commits: bool = False, dry_run: bool = False) -> MaintenanceResult:
        """Gives this table the branch's snapshots, tags and schemas.

        Args:
            discard_commits: Deletes what this table has gained since the branch left it, where otherwise that is a
                `ConflictError`.
        """
        result = self._maintain("fast-forward", dry_run, branch, discard_commits=discard_commits)
        if not dry_run:
            self._open_again()
        return result

    def rollback(
        self,
        snapshot: int | None = None,
        *,
        tag: str | None = None,
        as_of: Moment | float | None = None,
        dry_run: bool = False,
    ) -> MaintenanceResult:
        """Makes a snapshot the latest. Deletes the later ones, their tags, and the files that only they need."""
        return self._maintain("rollback", dry_run, snapshot=snapshot, tag=tag, as_of=as_of)
