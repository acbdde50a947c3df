import signal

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


@pytest.fixture
def ctrl_c_soon():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)
