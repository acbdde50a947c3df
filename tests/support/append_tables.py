"""Small append tables of ids, and what their system tables say of them."""

IDLE = {"write-only": "true"}


def write_each(table, *commits):
    for ids in commits:
        table.write([{"id": id} for id in ids])


def ids_of(table):
    return table.scan(["id"]).to_arrow()["id"].to_pylist()


def files_of(table):
    return sorted(table.system_table("files").scan(), key=lambda file: file["file_path"])


def kinds_of(table):
    return [row["commit_kind"] for row in table.system_table("snapshots").scan()]
