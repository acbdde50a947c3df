"""Seeded values, selections and damage for the tests of ORC, Avro and Paimon's own formats."""

import contextlib
import decimal

import pyarrow as pa
from support.file_driver import ReadError, read_file


def _integers(chance, count, bits):
    """Stretches of each shape that a run-length encoding treats apart."""
    limit = 2 ** (bits - 1)
    values = []
    while len(values) < count:
        length = chance.choice([1, 3, 9, 100, 600])
        spread = 2 ** chance.randrange(bits)
        start = chance.randrange(-spread, spread)
        step = chance.randrange(-3, 4)
        shape = chance.choice(["steps", "wandering", "noise", "outliers"])
        for _ in range(length):
            if shape in ("steps", "wandering"):
                start += step * (1 if shape == "steps" else chance.randrange(1, 50))
                values.append(start)
            elif shape == "noise" or chance.random() < 0.02:
                values.append(chance.randrange(-spread, spread))
            else:
                values.append(chance.randrange(30))
    return [max(-limit, min(limit - 1, value)) for value in values[:count]]


def _leaves(chance, kind, count):
    if pa.types.is_boolean(kind):
        return [value % 3 == 0 for value in _integers(chance, count, 8)]
    if pa.types.is_integer(kind):
        return _integers(chance, count, kind.bit_width)
    if pa.types.is_floating(kind):
        return [chance.randrange(-(10**6), 10**6) / 8 for _ in range(count)]
    if pa.types.is_decimal(kind):
        limits = [10 ** chance.randint(1, kind.precision) for _ in range(count)]
        return [decimal.Decimal(f"{chance.randrange(1 - n, n)}e-{kind.scale}") for n in limits]
    if pa.types.is_date(kind):
        return _integers(chance, count, 17)
    if pa.types.is_timestamp(kind):
        ticks = {"ms": 10**3, "us": 10**6, "ns": 10**9}[kind.unit]
        seconds = [value if value != -1 else 0 for value in _integers(chance, count, 32)]
        return [n * ticks + chance.choice([0, ticks // 10, chance.randrange(ticks)]) for n in seconds]
    words = ["é" * chance.choice([0, 1, 5, 40]) + str(n) for n in range(chance.choice([9, 900]))]
    texts = [chance.choice(words) for _ in range(count)]
    return texts if pa.types.is_string(kind) else [text.encode() for text in texts]


def random_values(chance, kind, count, null_share):
    if pa.types.is_struct(kind):
        fields = [random_values(chance, field.type, count, null_share) for field in kind]
        values = [dict(zip(kind.names, row, strict=True)) for row in zip(*fields, strict=True)]
    elif pa.types.is_nested(kind):
        is_map = pa.types.is_map(kind)
        lengths = [chance.choice([0, 1, 2, 3, 70 if row % 50 == 0 else 1]) for row in range(count)]
        item = kind.item_type if is_map else kind.value_type
        items = iter(random_values(chance, item, sum(lengths), null_share))
        values = [[(f"k{n}", next(items)) if is_map else next(items) for n in range(length)] for length in lengths]
    else:
        values = _leaves(chance, kind, count)
    return [None if chance.random() < null_share else value for value in values]


def random_table(chance, types, count):
    """Each column has its own share of nulls."""
    return pa.table(
        {
            name: pa.array(random_values(chance, kind, count, chance.choice([0, 0.1, 0.9])), kind)
            for name, kind in types.items()
        }
    )


def selections(chance, count):
    """Dense, sparse, in stretches, and a single row."""
    for share in (0.45, 0.94, 0.002):
        yield [chance.random() < share for _ in range(count)]
    yield [row // 700 % 3 == 1 for row in range(count)]
    only = chance.randrange(count)
    yield [row == only for row in range(count)]


def assert_damage_is_harmless(chance, path, tries, **arguments):
    """Reading gives valid rows or an error, and never crashes."""
    whole = path.read_bytes()
    for _ in range(tries):
        damaged = bytearray(whole)
        for _ in range(chance.choice([1, 3])):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 0xFF, chance.randrange(256)])
        path.write_bytes(damaged)
        with contextlib.suppress(ReadError, UnicodeDecodeError):
            read_file(path, **arguments).table.validate()
