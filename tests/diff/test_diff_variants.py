"""A diff compares a VARIANT by its value, since a compaction that shreds it changes its bytes."""

import cpaimon
import pyarrow as pa
import pytest

NO_KEYS, A_B, B_A = "010000", "01020001026162", "01020001026261"
# Each pair is two encodings, as the metadata and value in hexadecimal.
SAME = [
    ((A_B, "020200010002040c010c02"), (A_B, "020200010200040c020c01")),  # The members' bytes swap places.
    ((A_B, "020200010002040c010c02"), (B_A, "020201000002040c010c02")),  # So do the keys in the dictionary.
    ((NO_KEYS, "0c07"), (NO_KEYS, "180700000000000000")),  # 7 in one byte and in eight.
    ((NO_KEYS, "20010f000000"), (NO_KEYS, "200296000000")),  # 1.5 and 1.50
    ((NO_KEYS, "0561"), (NO_KEYS, "400100000061")),  # A short and a long string.
]
DIFFERENT = [
    ((A_B, "020200010002040c010c02"), (A_B, "020200010002040c020c01")),
    ((A_B, "02010000020c03"), (B_A, "02010000020c03")),  # The same value under another key.
    ((NO_KEYS, "1409000000"), (NO_KEYS, "2c09000000")),  # A number and a date.
    ((NO_KEYS, "200119000000"), (NO_KEYS, "200219000000")),  # 2.5 and 0.25
]


@pytest.mark.parametrize("keys", [[], ["id"]])
def test_only_other_values_differ(tmp_path, keys):
    table = cpaimon.connect(tmp_path).create_table("db.t", "id INT, v VARIANT", keys)
    for side in zip(*SAME, *DIFFERENT):
        variants = [{"metadata": bytes.fromhex(metadata), "value": bytes.fromhex(value)} for metadata, value in side]
        table.overwrite(pa.table({"id": range(len(side)), "v": variants}, table.schema))
    different = list(range(len(SAME), len(SAME) + len(DIFFERENT)))
    assert sorted(table.diff(1, 2)["id"].to_pylist()) == sorted(different * 2)
