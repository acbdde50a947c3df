"""The package on a stand-in for S3."""

import pickle

import cpaimon
import pytest
from support.paths import EXAMPLE_WAREHOUSE
from support.stand_in import SILENCE, StandIn
from support.storage import s3_options
from support.stores import S3, objects_in


@pytest.fixture
def server():
    server = StandIn(S3(objects_in(EXAMPLE_WAREHOUSE, "w")))
    yield server
    server.stop()


@pytest.fixture
def scan(server):
    options = s3_options(server, **{"s3.region": "us-east-1", "http.proxy": ""})
    return cpaimon.connect("s3://lake/w", options).table("shop.orders").scan()


def test_ctrl_c_interrupts_a_read_and_the_scan_can_be_read_again(server, scan, orders, request):
    expected, plan, store = orders.scan().to_arrow(), scan.plan(), server.handler
    server.handler = lambda _: SILENCE
    with pytest.raises(KeyboardInterrupt):
        request.getfixturevalue("ctrl_c_soon")
        scan.to_arrow(plan)
    server.handler = store
    assert scan.to_arrow(plan) == expected


def test_a_split_names_its_table_and_holds_no_key(scan):
    saved = pickle.dumps(scan.plan())
    assert [text in saved for text in (b"s3://lake/w", b"the-id", b"the-secret")] == [True, False, False]
