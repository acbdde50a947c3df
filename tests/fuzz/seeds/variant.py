import pyarrow.parquet as pq
from support.paths import WAREHOUSE


def inputs():
    for path in sorted((WAREHOUSE / "modern.db/variant").rglob("*.parquet")):
        for row in pq.read_table(path).to_pylist():
            for value in row.values():
                if isinstance(value, dict) and len(value.get("metadata", bytes(256))) < 256:
                    yield bytes([len(value["metadata"])]) + value["metadata"] + value["value"]
