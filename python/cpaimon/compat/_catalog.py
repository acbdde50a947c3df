from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .._catalog import Catalog as NativeCatalog
from .._catalog import connect
from .._errors import AccessDeniedError, InvalidArgumentError, NotFoundError
from ._exceptions import (
    DatabaseNoPermissionException,
    DatabaseNotExistException,
    ReadOnly,
    TableNoPermissionException,
    TableNotExistException,
)
from ._table import FileStoreTable


@dataclass(frozen=True)
class Identifier:
    database: str
    object: str  # With any `$` suffixes.

    @classmethod
    def create(
        cls, database: str, table: str, branch: str | None = None, system_table: str | None = None
    ) -> Identifier:
        suffixes = [f"$branch_{branch}"] * (branch not in (None, "main")) + [f"${system_table}"] * bool(system_table)
        return cls(database, table + "".join(suffixes))

    @classmethod
    def from_string(cls, full_name: str) -> Identifier:
        database, _, name = full_name[1:].partition("`.") if full_name.startswith("`") else full_name.partition(".")
        if not database or not name:
            raise InvalidArgumentError(f"a table's name is database.table, not '{full_name}'")
        return cls(database, name.replace("`", ""))

    def get_full_name(self) -> str:
        return f"{self.database}.{self.object}"

    def get_database_name(self) -> str:
        return self.database

    def get_object_name(self) -> str:
        return self.object

    def get_table_name(self) -> str:
        return self.object.partition("$")[0]

    def get_branch_name(self) -> str | None:
        return self.object.partition("$branch_")[2].partition("$")[0] or None

    def get_branch_name_or_default(self) -> str:
        return self.get_branch_name() or "main"

    def get_system_table_name(self) -> str | None:
        _, dollar, last = self.object.rpartition("$")
        return last if dollar and not last.startswith("branch_") else None

    def is_system_table(self) -> bool:
        return self.get_system_table_name() is not None

    def __str__(self) -> str:
        return self.get_full_name()


@dataclass
class Database:
    name: str
    options: dict[str, str] = field(default_factory=dict)
    comment: str | None = None


def _quoted(name: str) -> str:
    plain, dollar, suffixes = name.partition("$")
    return f"`{plain}`{dollar}{suffixes}" if "." in plain else name


class Catalog(ReadOnly):
    def __init__(self, catalog: NativeCatalog) -> None:
        self._catalog = catalog

    def list_databases(self) -> list[str]:
        return self._catalog.list_databases()

    def list_tables(self, database_name: str) -> list[str]:
        try:
            return self._catalog.list_tables(database_name)
        except NotFoundError as error:
            raise DatabaseNotExistException(database_name) from error
        except AccessDeniedError as error:
            raise DatabaseNoPermissionException(database_name) from error

    def get_database(self, name: str) -> Database:
        self.list_tables(name)
        return Database(name)

    def get_table(self, identifier: str | Identifier) -> FileStoreTable:
        if isinstance(identifier, str):
            identifier = Identifier.from_string(identifier)
        try:
            table = self._catalog.table(f"{_quoted(identifier.database)}.{_quoted(identifier.object)}")
        except NotFoundError as error:
            raise TableNotExistException(identifier) from error
        except AccessDeniedError as error:
            raise TableNoPermissionException(identifier) from error
        return FileStoreTable(table, identifier, {})


class CatalogFactory:
    @staticmethod
    def create(catalog_options: Mapping[str, object]) -> Catalog:
        return Catalog(connect(options=catalog_options))
