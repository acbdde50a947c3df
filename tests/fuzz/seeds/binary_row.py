import json

import fastavro
from support.paths import WAREHOUSE


def inputs():
    """The bounds of a few files of every type, which are rows of all their table's columns."""
    for name in ("system.db/statistics_text", "system.db/keyed", "combinations.db/odd_partitions"):
        table = WAREHOUSE / name
        fields = json.loads((table / "schema/schema-0").read_text())["fields"]
        types = ";".join(field["type"] if isinstance(field["type"], str) else "INT ARRAY" for field in fields)
        for path in sorted(table.glob("manifest/manifest-????????-*")):
            with path.open("rb") as manifest:
                for entry in fastavro.reader(manifest):
                    for bound in ("_MIN_VALUES", "_MAX_VALUES"):
                        yield types.encode() + b"\0" + entry["_FILE"]["_VALUE_STATS"][bound]
