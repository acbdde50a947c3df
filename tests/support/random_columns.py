"""Seeded Arrow columns of any type, with the runs, nulls and lengths that decoders branch on."""

from decimal import Decimal

import pyarrow as pa


def _scalar(rng, kind):
    if pa.types.is_boolean(kind):
        return rng.random() < 0.5
    if pa.types.is_floating(kind):
        return rng.randint(-(2**20), 2**20) / 8
    if pa.types.is_decimal(kind):
        bound = 10 ** rng.randint(1, kind.precision) - 1
        return Decimal(f"{rng.randint(-bound, bound)}e-{kind.scale}")
    if pa.types.is_fixed_size_binary(kind):
        return rng.randbytes(kind.byte_width)
    if pa.types.is_string(kind) or pa.types.is_binary(kind):
        longest = rng.choice([4] * 6 + [16, 16, 40, 200])
        return rng.choice(["", "é", "shared/prefix/"]) + rng.randbytes(rng.randint(0, longest) // 2).hex()
    if pa.types.is_time(kind):
        return rng.randrange(86_400_000)
    bits = rng.randint(1, kind.bit_width if pa.types.is_integer(kind) else kind.bit_width - 12)
    return rng.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1))


def _nulls(rng, count):
    """Stretches with no nulls, some, and nothing else."""
    flags = []
    while len(flags) < count:
        share = rng.choice([0, 0, 0.1, 0.1, 0.6, 1])
        flags += [rng.random() < share for _ in range(rng.choice([5, 90, 1500]))]
    return flags[:count]


def _offsets(rng, nulls):
    offsets = [0]
    for is_null in nulls:
        length = rng.choice([0, 1, 1, 2, 4]) if rng.random() < 0.999 else 1200
        offsets.append(offsets[-1] + (0 if is_null else length))
    return offsets


def random_column(rng, field, count):
    kind = field.type
    nulls = _nulls(rng, count) if field.nullable else [False] * count
    mask = pa.array(nulls, pa.bool_())
    if pa.types.is_struct(kind):
        children = [random_column(rng, child, count) for child in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=mask)
    if pa.types.is_map(kind):
        offsets = _offsets(rng, nulls)
        keys, items = (random_column(rng, f, offsets[-1]) for f in (kind.key_field, kind.item_field))
        return pa.MapArray.from_arrays(offsets, keys, items, type=kind, mask=mask)
    if pa.types.is_list(kind):
        offsets = _offsets(rng, nulls)
        elements = random_column(rng, kind.value_field, offsets[-1])
        return pa.ListArray.from_arrays(offsets, elements, type=kind, mask=mask)
    pool = pa.array([_scalar(rng, kind) for _ in range(rng.choice([1, 5, 300, 1500]))], kind)
    picks = []
    while len(picks) < count:
        picks += [rng.randrange(len(pool))] * (1 if rng.random() < 0.98 else 30)
    return pool.take(pa.array([None if null else pick for null, pick in zip(nulls, picks, strict=False)], pa.int32()))


def random_table(rng, schema, count):
    return pa.table([random_column(rng, field, count) for field in schema], schema=schema)


def random_rows(rng, count):
    """A selection, in stretches as merges, deletions, filters and lookups give."""
    flags = []
    while len(flags) < count:
        share = rng.choice([0, 0.002, 0.45, 0.94, 1])
        flags += [rng.random() < share for _ in range(rng.choice([3, 200, 1300]))]
    return flags[:count]
