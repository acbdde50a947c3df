"""pypaimon's API over cpaimon, so that a script needs only its import changed.

    from cpaimon.compat import CatalogFactory

The rest of pypaimon's API raises NotImplementedError. For tags, branches and updates, use cpaimon.Table.
"""

import sys

from ._catalog import Catalog, CatalogFactory, Database
from ._exceptions import (
    BranchNotExistException,
    CatalogException,
    ColumnAlreadyExistException,
    ColumnNotExistException,
    DatabaseAlreadyExistException,
    DatabaseNoPermissionException,
    DatabaseNotExistException,
    TableAlreadyExistException,
    TableNoPermissionException,
    TableNotExistException,
    TagNotExistException,
)
from ._identifier import Identifier
from ._predicates import Predicate, PredicateBuilder
from ._ray import write_paimon
from ._read import Plan, ReadBuilder, TableRead, TableScan
from ._rows import DataSplit, GenericRow, InternalRow, RowKind
from ._schema import Move, PropertyChange, PyarrowFieldParser, Schema, SchemaChange
from ._snapshots import Snapshot, SnapshotManager
from ._stream import StreamReadBuilder
from ._table import FileStoreTable, TableSchema
from ._types import ArrayType, AtomicType, DataField, DataType, MapType, MultisetType, RowType, VectorType
from ._write import (
    BatchTableCommit,
    BatchTableWrite,
    BatchWriteBuilder,
    CommitMessage,
    StreamTableCommit,
    StreamTableWrite,
    StreamWriteBuilder,
    TableCommit,
    TableWrite,
    WriteBuilder,
)

Split = DataSplit
Table = FileStoreTable

__all__ = [
    "ArrayType",
    "AtomicType",
    "BatchTableCommit",
    "BatchTableWrite",
    "BatchWriteBuilder",
    "BranchNotExistException",
    "Catalog",
    "CatalogException",
    "CatalogFactory",
    "ColumnAlreadyExistException",
    "ColumnNotExistException",
    "CommitMessage",
    "DataField",
    "DataSplit",
    "DataType",
    "Database",
    "DatabaseAlreadyExistException",
    "DatabaseNoPermissionException",
    "DatabaseNotExistException",
    "FileStoreTable",
    "GenericRow",
    "Identifier",
    "InternalRow",
    "MapType",
    "Move",
    "MultisetType",
    "Plan",
    "Predicate",
    "PredicateBuilder",
    "PropertyChange",
    "PyarrowFieldParser",
    "ReadBuilder",
    "RowKind",
    "RowType",
    "Schema",
    "SchemaChange",
    "Snapshot",
    "SnapshotManager",
    "Split",
    "StreamReadBuilder",
    "StreamTableCommit",
    "StreamTableWrite",
    "StreamWriteBuilder",
    "Table",
    "TableAlreadyExistException",
    "TableCommit",
    "TableNoPermissionException",
    "TableNotExistException",
    "TableRead",
    "TableScan",
    "TableSchema",
    "TableWrite",
    "TagNotExistException",
    "VectorType",
    "WriteBuilder",
    "write_paimon",
]

# pypaimon's module paths all lead here, so `pypaimon` can be replaced with `cpaimon.compat` throughout a script.
for _package, _modules in {
    "catalog": "catalog catalog_exception catalog_factory database rest rest.property_change",
    "common": "identifier predicate predicate_builder",
    "ray": "ray_paimon",
    "read": "plan read_builder split stream_read_builder table_read table_scan",
    "schema": "data_types schema schema_change table_schema",
    "snapshot": "snapshot snapshot_manager",
    "table": "file_store_table table row row.generic_row row.internal_row row.row_kind",
    "write": "commit_message table_commit table_write write_builder",
}.items():
    for _path in (_package, *(f"{_package}.{_module}" for _module in _modules.split())):
        sys.modules[f"{__name__}.{_path}"] = sys.modules[__name__]
