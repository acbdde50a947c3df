"""A module for each fuzz target, whose `inputs()` yields seeds made from the project's own tables."""

import importlib
import json
import zlib
from pathlib import Path

from support.paths import WAREHOUSE

TARGETS = sorted(path.name.removesuffix("_fuzzer.c") for path in Path(__file__).parent.parent.glob("*_fuzzer.c"))
LARGEST_SEED = 16_000


def tables():
    return sorted(path.parent for path in WAREHOUSE.glob("*.db/*/schema"))


def data_files(pattern):
    """The largest small file of each table, with the table's first schema."""
    for table in tables():
        small = [path for path in sorted(table.rglob(pattern)) if path.stat().st_size < LARGEST_SEED]
        if small:
            schema = json.loads((table / "schema/schema-0").read_text())
            yield json.dumps(schema, separators=(",", ":")).encode(), max(small, key=lambda path: path.stat().st_size)


def write(target, folder):
    """Returns the seeds' paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {}
    for seed in importlib.import_module(f"seeds.{target}").inputs():
        if len(seed) <= LARGEST_SEED:
            paths[seed] = folder / f"seed-{zlib.crc32(seed):08x}"
            paths[seed].write_bytes(seed)
    return sorted(paths.values())
