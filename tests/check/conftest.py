import cpaimon
import pytest
from support.storage import serve

__all__ = ["serve"]


@pytest.fixture
def make(tmp_path):
    """Creates a table that neither compacts nor expires by itself, and commits each list of rows."""

    def make(*commits, keys=(), partitions=(), columns="id INT, v STRING", **options):
        given = {"write-only": "true"} | {key.replace("_", "-"): value for key, value in options.items()}
        root = tmp_path / "table"
        table = cpaimon.create_table(
            root, columns, primary_keys=list(keys), partition_keys=list(partitions), options=given
        )
        for rows in commits:
            table.write(rows)
        return root

    return make
