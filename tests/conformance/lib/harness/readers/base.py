"""What every reader has in common."""

from __future__ import annotations

import posixpath
from abc import ABC, abstractmethod
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..answers import Answer
from ..cases import Case
from ..compare import Result


@dataclass(frozen=True)
class Settings:
    binary: str
    uri_prefix: str | None
    catalog_options: dict[str, str]
    threads: int | None
    timeout: float

    def warehouse(self, case: Case) -> str:
        if self.uri_prefix is None:
            return str(case.warehouse_path)
        suite_path = urlsplit(self.uri_prefix).path
        root = self.uri_prefix.removesuffix(suite_path)
        return root + posixpath.normpath(posixpath.join(suite_path or "/", case.warehouse))


class Reader(ABC):
    """Used by one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def read(self, case: Case, answer: Answer | None) -> Result:
        """Raises Refused, Crashed or Mismatch. A case that expects an error has no answer."""

    def close(self) -> None:  # noqa: B027 (some have none)
        """Ends the reader's child processes."""
