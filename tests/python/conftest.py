import cpaimon
import pytest
from support.growing import GrowingOrders
from support.paths import EXAMPLE_WAREHOUSE, WAREHOUSE


@pytest.fixture(scope="session")
def orders():
    return cpaimon.connect(EXAMPLE_WAREHOUSE).table("shop.orders")


@pytest.fixture(scope="session")
def suite():
    return cpaimon.connect(WAREHOUSE)


@pytest.fixture
def growing(tmp_path):
    return GrowingOrders(tmp_path)
