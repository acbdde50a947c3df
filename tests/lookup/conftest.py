import itertools
import os
import tempfile

import cpaimon
import pytest
from support.storage import serve  # noqa: F401


@pytest.fixture
def create(tmp_path):
    """Makes a key table, in memory where that can be had, since a sync costs more than all the rest."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else tmp_path) as folder:
        catalog, numbers = cpaimon.connect(folder, threads=3), itertools.count()

        def make(schema="id BIGINT, v STRING", keys=("id",), partitions=(), options=None):
            options = {"bucket": 1, "write-only": True} | (options or {})
            name = f"db.t{next(numbers)}"
            return catalog.create_table(name, schema, primary_keys=keys, partition_keys=partitions, options=options)

        yield make
