"""Where the tests find what `make test` has built and unpacked."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CPAIMON_TEST_BUILD", ROOT / "build")).resolve()
COMMAND = BUILD / "bin/cpaimon"
DRIVERS = BUILD / "tests"
SUITE = ROOT / "build/suite"
WAREHOUSE = SUITE / "warehouse"
EXAMPLE_WAREHOUSE = ROOT / "examples/warehouse"
CORPUS = ROOT.parent / "shared/corpus"  # For tests/corpus alone.
