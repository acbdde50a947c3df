import itertools
import struct

import pyarrow.parquet as pq
from support.paths import WAREHOUSE


def inputs():
    for function in ("rbm32", "rbm64", "hll_sketch", "theta_sketch"):
        files = sorted(WAREHOUSE.glob(f"*.db/{function}/bucket-0/*.parquet"))
        values = [value for path in files for value in pq.ParquetFile(path).read().columns[-1].to_pylist()]
        for first, second in itertools.pairwise(value for value in values if value and len(value) < 12_000):
            yield function.encode() + b"\0" + struct.pack("<H", len(first)) + first + second
