"""Changing a table's metadata and files as a faulty writer would, and what `check` then finds."""

import json
import os

import cpaimon
import fastavro
import pyarrow.parquet as pq


def rows(*ids, **more):
    return [{"id": id, "v": f"v{id}", **more} for id in ids]


def snapshot(root, id):
    return json.loads((root / f"snapshot/snapshot-{id}").read_text())


def records(path):
    with open(path, "rb") as file:
        return list(fastavro.reader(file))


def listed(root, id, part="delta"):
    """The manifests in one list of a snapshot."""
    names = records(root / "manifest" / snapshot(root, id)[f"{part}ManifestList"])
    return [root / "manifest" / each["_FILE_NAME"] for each in names]


def added_by(root, id, part="delta"):
    entries = [entry for manifest in listed(root, id, part) for entry in records(manifest) if entry["_KIND"] == 0]
    return [next(root.rglob(entry["_FILE"]["_FILE_NAME"])) for entry in entries]


def edit_records(root, path, change):
    """Changes the list of a metadata file's records in place, and mends the sizes that other files give."""
    with open(path, "rb") as file:
        reader = fastavro.reader(file)
        schema, content = reader.writer_schema, list(reader)
    change(content)
    with open(path, "wb") as file:
        fastavro.writer(file, schema, content)
    size = path.stat().st_size

    def mend_list(manifests):
        for manifest in manifests:
            if manifest["_FILE_NAME"] == path.name:
                manifest["_FILE_SIZE"] = size

    if not path.name.startswith(("manifest-list-", "index-")):
        for each in root.glob("manifest/manifest-list-*"):
            if path.name in [manifest["_FILE_NAME"] for manifest in records(each)]:
                edit_records(root, each, mend_list)
    for each in [*root.glob("snapshot/snapshot-*"), *root.glob("tag/*")]:
        content = json.loads(each.read_text())
        sizes = {f"{key}Size": size for key, value in content.items() if value == path.name and "List" in key}
        each.write_text(json.dumps(content | sizes))


def edit_entry(root, id, **fields):
    """Sets fields of the first entry in a snapshot's delta, or of its file."""

    def change(entries):
        for name, value in fields.items():
            owner = entries[0] if name in entries[0] else entries[0]["_FILE"]
            owner[name] = value(owner[name]) if callable(value) else value

    edit_records(root, listed(root, id)[0], change)


def edit_rows(root, id, change):
    """Replaces the first data file that a snapshot adds, and mends only its size."""
    path = added_by(root, id)[0]
    pq.write_table(change(pq.read_table(path, partitioning=None)), path)
    edit_entry(root, id, _FILE_SIZE=path.stat().st_size)
    return path


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 0xFF
    path.write_bytes(data)


def spell(part):
    name = part.tag if part.kind == "tag" else f"{part.first_id}-{part.last_id}"
    return f"{part.kind} {name}" + ("" if part.branch == "main" else f"@{part.branch}")


def faults(root, **settings):
    """Each as its kind, its path and what it hurts."""
    report = cpaimon.open_table(root).check(**settings)
    assert report.ok == bool(report) == (not report.faults)
    return [(each.kind, type(root)(each.path), ", ".join(map(spell, each.affects))) for each in report.faults]


def said(root, **settings):
    return [f"{each.kind}: {each.message}" for each in cpaimon.open_table(root).check(**settings).findings]


def fingerprint(root):
    return {path: (os.stat(path).st_mtime_ns, os.stat(path).st_size) for path in [root, *root.rglob("*")]}
