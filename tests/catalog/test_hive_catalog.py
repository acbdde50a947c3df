"""The Hive catalog, on a stand-in over the example warehouse. tests/services has a real metastore."""

import contextlib
import socketserver
import struct
import threading

import pytest
from support.paths import EXAMPLE_WAREHOUSE
from support.storage import failure_of, lines_of, rows_of

I32, STRING, STRUCT, MAP, LIST = 8, 11, 12, 13, 15
REPLY, EXCEPTION = 0x80010002, 0x80010003
PAIMON = "org.apache.paimon.hive.mapred.Paimon"


def encode(value):
    """A dictionary with integer keys is a struct. Gives the type and the bytes."""
    if isinstance(value, int):
        return I32, struct.pack(">i", value)
    if isinstance(value, str):
        return STRING, struct.pack(">i", len(value.encode())) + value.encode()
    if isinstance(value, list):
        items = [*map(encode, value)]
        return LIST, struct.pack(">bi", items[0][0] if items else STRING, len(items)) + b"".join(b for _, b in items)
    if all(isinstance(key, str) for key in value):
        pairs = b"".join(encode(key)[1] + encode(item)[1] for key, item in value.items())
        return MAP, struct.pack(">bbi", STRING, STRING, len(value)) + pairs
    fields = ((key, *encode(item)) for key, item in value.items())
    return STRUCT, b"".join(struct.pack(">bh", kind, key) + data for key, kind, data in fields) + b"\0"


def decode(stream, kind):
    def take(layout):
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))[0]

    if kind == I32:
        return take(">i")
    if kind == STRING:
        return stream.read(take(">i")).decode()
    if kind == LIST:
        item_kind = take(">b")
        return [decode(stream, item_kind) for _ in range(take(">i"))]
    return {take(">h"): decode(stream, field_kind) for field_kind in iter(lambda: take(">b"), 0)}


def table(name, location, kind=PAIMON, **parameters):
    storage = {2: location, 3: f"{kind}InputFormat", 4: f"{kind}OutputFormat"}
    return {1: name, 4: 1234, 7: storage, 9: {"comment": "x" * 1000, **parameters}}


FOLDER = f"file:{EXAMPLE_WAREHOUSE}/shop.db/orders"
TABLES = {
    "orders": table("orders", FOLDER),
    "moved": table("moved", "file:/nowhere", paimon_location=FOLDER),
    **{f"text_{n}": table(f"text_{n}", "file:/nowhere", kind="Text") for n in range(250)},
}


def answer(method, arguments):
    if method.endswith("_req"):
        result = answer(method.removesuffix("_req"), arguments[1])
        return {0: {1: result[0]}} if 0 in result else result
    absent = {1: "No such object"}
    if method == "get_database":
        return {0: {1: "shop"}} if arguments[1] == "shop" else {1: absent}
    if method == "get_table":
        return {0: TABLES[arguments[2]]} if arguments[2] in TABLES else {2: absent}
    if method == "get_table_objects_by_name":
        return {0: [TABLES[name] for name in arguments[2]]}
    return {0: ["shop"] if method == "get_all_databases" else [*TABLES]}


class Connection(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(struct.error, OSError):
            while True:
                _, method, _, arguments = (decode(self.rfile, kind) for kind in (I32, STRING, I32, STRUCT))
                if self.server.raw_reply is not None:
                    self.wfile.write(self.server.raw_reply)
                    return
                is_known = "get_table" not in method or method.endswith("_req") == self.server.is_new
                body = answer(method, arguments) if is_known else {1: "Invalid method name", 2: 1}
                header = struct.pack(">I", REPLY if is_known else EXCEPTION) + encode(method)[1] + bytes(4)
                self.wfile.write(header + encode(body)[1])


@pytest.fixture
def metastore():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Connection) as server:
        server.is_new, server.raw_reply = True, None
        server.options = {"metastore": "hive", "uri": f"thrift://127.0.0.1:{server.server_address[1]}"}
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("is_new", [True, False])
def test_lists_and_reads_on_new_and_old_servers(metastore, is_new):
    metastore.is_new = is_new
    assert "shop" in lines_of(metastore.options, "ls")
    assert lines_of(metastore.options, "ls", "shop") == ["moved", "orders"]
    expected = rows_of({"warehouse": EXAMPLE_WAREHOUSE}, "shop.orders")
    assert rows_of(metastore.options, "shop.orders") == rows_of(metastore.options, "shop.moved") == expected


def test_what_is_missing_or_not_paimons_is_named(metastore):
    assert "'shop.none' does not exist" in failure_of(metastore.options, "read", "shop.none")
    assert "'none' does not exist" in failure_of(metastore.options, "ls", "none")
    assert "shop.text_1 is not a Paimon table" in failure_of(metastore.options, "read", "shop.text_1")


def test_servers_are_tried_in_order_and_may_come_from_hive_site(metastore, dead_host, tmp_path):
    uris = f"thrift://{dead_host}, {metastore.options['uri']}"
    setting = f"<property><name>hive.metastore.uris</name><value>{uris}</value></property>"
    (tmp_path / "hive-site.xml").write_text(f"<configuration>{setting}</configuration>")
    assert "shop" in lines_of({"metastore": "hive", "hive-conf-dir": tmp_path}, "ls")
    assert f"cannot reach the Hive metastore at {dead_host}" in failure_of(
        {"metastore": "hive", "uri": f"thrift://{dead_host}"}, "ls"
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"uri": ""}, "uri"),
        ({"uri": "http://localhost"}, "thrift://"),
        ({"hive.metastore.sasl.enabled": "true"}, "sasl"),
    ],
)
def test_wrong_options_are_named(metastore, options, words):
    assert words in failure_of(metastore.options | options, "ls")


HEADER = struct.pack(">I", REPLY) + bytes(8)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (b"", "closed the connection"),
        (b"HTTP/1.1 400 Bad Request\r\n", "does not speak"),
        (HEADER + b"\x0f\0\0\x0b\x7f\xff\xff\xff", "closed the connection"),
        (HEADER + b"\x0f\0\0\x63\0\0\0\x01", "does not speak"),
        (HEADER + b"\x0c\0\0" * 10_000, "does not speak"),
        (HEADER + b"\0", "no result"),
        (HEADER + encode({1: {1: "Derby is down"}})[1], "Derby is down"),
    ],
    ids=range(7),
)
def test_a_bad_reply_is_an_error(metastore, reply, words):
    metastore.raw_reply = reply
    assert words in failure_of(metastore.options, "ls")
