"""Random filters on a table's own values, and reads with and without its global indexes."""

import cpaimon
import pyarrow as pa
import pyarrow.compute as pc

WITHOUT_INDEXES = {"global-index.enabled": "false"}


def literals(table):
    """For each column that a global index can have, its distinct values as a filter spells them."""
    rows = table.scan().to_arrow()
    found = {}
    for field in rows.schema:
        if not pa.types.is_nested(field.type) and not pa.types.is_binary(field.type):
            texts = sorted(set(pc.cast(rows[field.name], pa.string()).drop_null().to_pylist()))
            spelled = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"} if pa.types.is_floating(field.type) else {}
            if texts:
                found[field.name] = ["'" + spelled.get(text, text).replace("'", "''") + "'" for text in texts]
    return found


def random_filter(chance, values, strings, depth=0):
    if depth < 2 and chance.random() < 0.4:
        terms = [random_filter(chance, values, strings, depth + 1) for _ in range(chance.randint(2, 3))]
        return chance.choice(["", "", "", "NOT "]) + "(" + chance.choice([" AND ", " OR "]).join(terms) + ")"
    name = chance.choice(list(values))
    a, b, c = (chance.choice(values[name]) for _ in range(3))
    forms = [f"= {a}"] * 3 + [f"{op} {a}" for op in ("<", "<=", ">", ">=", "<>")]
    forms += [f"IN ({a}, {b}, {c})", f"NOT IN ({a}, {b})", f"BETWEEN {a} AND {b}", "IS NULL", "IS NOT NULL"]
    if name in strings:
        start = a[1:-1][:2].replace("'", "")
        forms += [f"LIKE '{start}%'", f"NOT LIKE '{start}%'", f"LIKE '%{start[-1:]}'", f"ILIKE '{start.upper()}_'"]
    return f"`{name}` {chance.choice(forms)}"


def random_filters(table, chance, count):
    values = literals(table)
    strings = {field.name for field in table.scan().schema if pa.types.is_string(field.type)}
    return [random_filter(chance, values, strings) for _ in range(count if values else 0)]


def rows_of(scan, splits=None):
    """As sorted texts, so that NaN equals NaN."""
    columns = [pc.cast(c, pa.string()) if pa.types.is_temporal(c.type) else c for c in scan.to_arrow(splits).columns]
    return sorted(map(repr, zip(*(column.to_pylist() for column in columns))))


def step_of(scan, name="global index rows"):
    return next((step for step in scan.plan().steps if step.name == name), None)


def compare(table: cpaimon.Table, filter, options=None):
    """Fails unless the indexes leave the result as it is. Gives the number of rows that they ruled out."""
    scan = table.scan(filter=filter, options=options)
    assert rows_of(scan) == rows_of(table.scan(filter=filter, options={**(options or {}), **WITHOUT_INDEXES})), filter
    step = step_of(scan)
    return step.pruned if step else 0
