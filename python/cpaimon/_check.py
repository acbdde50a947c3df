"""Looking for a table's lost, damaged and orphan files."""

from __future__ import annotations

from . import _native
from ._arguments import flatten
from ._records import _Record
from ._request import table_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class Affected(_Record):
    """Consecutive snapshots or changelogs, or one tag. `kind` is "snapshot", "changelog" or "tag"."""

    branch: str
    kind: str
    tag: str | None
    first_id: int
    last_id: int


class Finding(_Record):
    """A fault, an orphan file or a piece of advice. `kind` is such as "lost", "short" or "orphan"."""

    kind: str
    is_fault: bool
    path: str | None
    bytes: int | None
    message: str
    affects: list[Affected]


class CheckReport(_Record):
    """What `Table.check` found, faults first, and how much it looked at. It is true if it is `ok`."""

    ok: bool
    findings: list[Finding]
    branches: int
    snapshots: int
    tags: int
    files: int
    bytes: int
    rows_read: int

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_fault]

    def __bool__(self) -> bool:
        return self.ok


class Checking:
    _handle: _native.TableHandle

    def check(
        self, deep: bool = False, *, branch: str | None = None, options: Mapping[str, object] | None = None
    ) -> CheckReport:
        """Names lost, damaged and orphan files, and gives advice. It changes nothing, and a fault raises nothing.

        Args:
            deep: Also read every row, and verify statistics, key order and buckets.
            branch: Check only this branch. Default: all, unless the table was opened on one.
        """
        given = flatten(table_options(options, None, None, None, branch))
        found, counts = _native.check_table(self._handle, deep, given, _native.new_monitor())
        findings = [
            Finding(kind, is_fault, path, None if size < 0 else size, message, [Affected(*part) for part in affects])
            for kind, is_fault, path, size, message, affects in found
        ]
        return CheckReport(not any(finding.is_fault for finding in findings), findings, *counts)
