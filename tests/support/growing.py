"""A copy of the example warehouse whose commits happen when a test says so."""

import shutil

from support.paths import EXAMPLE_WAREHOUSE


class GrowingOrders:
    """`shop.orders` with only the first of its three snapshots."""

    def __init__(self, folder):
        self.warehouse = folder / "warehouse"
        shutil.copytree(EXAMPLE_WAREHOUSE, self.warehouse)
        self.directory = self.warehouse / "shop.db/orders"
        self._snapshots = self.directory / "snapshot"
        self._held = folder
        self._latest = 1
        (self._snapshots / "LATEST").unlink()
        for name in ("snapshot-2", "snapshot-3"):
            (self._snapshots / name).rename(self._held / name)

    def commit(self):
        self._latest += 1
        name = f"snapshot-{self._latest}"
        (self._held / name).rename(self._snapshots / name)

    def expire(self, id):
        (self._snapshots / f"snapshot-{id}").unlink()
