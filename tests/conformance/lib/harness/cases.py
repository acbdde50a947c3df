"""The cases of a suite."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path

DEFAULT_SUITE = Path(__file__).resolve().parents[4] / "build/suite"
DEFAULT_JAVA = "2.1.0"

_DATA_VIEWS = ("branch_", "audit_log", "binlog", "ro", "row_tracking")


@dataclass(frozen=True)
class Case:
    """One line of `cases/<area>.jsonl`. README.md explains the keys."""

    suite: Path
    area: str
    id: str
    warehouse: str
    table: str
    command: str = "read"
    options: dict[str, str] = field(default_factory=dict)
    columns: list[str] | None = None
    filter: str | None = None
    limit: int | None = None
    start: str | None = None  # The key "from".
    env: dict[str, str] = field(default_factory=dict)
    java: str = DEFAULT_JAVA
    ignore: list[str] = field(default_factory=list)
    unordered: list[str] = field(default_factory=list)
    pruning: bool = True
    error: str | None = None
    note: str = ""

    @property
    def warehouse_path(self) -> Path:
        return (self.suite / self.warehouse).resolve()

    @property
    def reads_metadata(self) -> bool:
        _, *suffixes = self.table.lower().split("$")
        return self.table.startswith("sys.") or (bool(suffixes) and not suffixes[-1].startswith(_DATA_VIEWS))

    def with_branch_in_name(self) -> Case:
        """As an option on an open table, other readers take a branch's rows with the main branch's schema."""
        options = dict(self.options)
        branch = options.pop("branch", "main")
        name, dollar, suffix = self.table.partition("$")
        table = self.table if branch == "main" else f"{name}$branch_{branch}{dollar}{suffix}"
        return replace(self, table=table, options=options)

    @property
    def fingerprint(self) -> str:
        """Changes whenever the answer could, the tables being the same."""
        question = [self.warehouse, self.table, self.command, self.options, self.columns, self.filter, self.limit]
        question += [self.start, self.java, self.ignore, self.unordered]
        return hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()[:8]


def list_areas(suite: Path) -> list[str]:
    return sorted(path.stem for path in (suite / "cases").glob("*.jsonl"))


def load_cases(suite: Path, area: str) -> list[Case]:
    path = suite / "cases" / f"{area}.jsonl"
    cases: dict[str, Case] = {}
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        if not line.strip():
            continue
        try:
            case = _parse_case(suite, area, line)
            if cases.setdefault(case.id, case) is not case:
                raise ValueError(f"the id {case.id} is taken")
        except (TypeError, ValueError) as error:
            raise SystemExit(f"{path}:{number}: {error}") from None
    return list(cases.values())


def _parse_case(suite: Path, area: str, line: str) -> Case:
    keys = json.loads(line)
    if "from" in keys:
        keys["start"] = str(keys.pop("from"))
    case = Case(suite, area, **keys)
    if case.command not in ("read", "count", "tail"):
        raise ValueError(f"unknown command {case.command}")
    if not all(isinstance(value, str) for value in case.options.values()):
        raise ValueError("option values must be strings")
    return case
