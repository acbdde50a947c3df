import itertools
import os
import tempfile

import cpaimon
import pytest


@pytest.fixture
def create(tmp_path):
    """Makes a table of `id` and `n`, in memory where that can be had, since a sync costs more than all the rest."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else tmp_path) as folder:
        catalog, numbers = cpaimon.connect(folder), itertools.count()

        def make(options=None, keys=(), partitions=()):
            name = f"db.t{next(numbers)}"
            return catalog.create_table(
                name, "id INT, n INT", primary_keys=keys, partition_keys=partitions, options=options
            )

        yield make
