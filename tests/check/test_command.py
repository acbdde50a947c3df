"""`cpaimon check`: its forms, its status, and its cost on an object store."""

import csv
import json
import os
import subprocess

from support.command import environment, on_terminal, output, run
from support.damage import added_by, rows
from support.paths import COMMAND
from support.storage import cpaimon, s3_options
from support.stores import S3, objects_in, xml_error


def check(root, *words):
    return run("check", root, *words, CPAIMON_WAREHOUSE="")


def test_a_sound_table():
    assert output("check", "shop.orders") == "shop.orders: no faults in 3 snapshots, 1 tag and 17 files\n"
    assert json.loads(output("check", "shop.orders", "--deep", "--format", "json"))["findings"] == []


def test_a_fault_in_every_form(make):
    root = make(rows(1), rows(2))
    (lost,) = added_by(root, 1)
    lost.unlink()
    forms = {form: check(root, "--deep", "--format", form) for form in ("table", "json", "jsonl", "csv")}
    for done in forms.values():
        assert (done.returncode, done.stderr.decode()) == (1, f"cpaimon: error: table '{root}' has 1 fault\n")
    assert forms["table"].stdout.decode().splitlines() == [
        f"lost: bucket-0/{lost.name}: the data file is missing (hurts snapshots 1 to 2)",
        f"{root}: 1 fault in 2 snapshots and 11 files; read 1 row",
    ]
    assert forms["json"].stdout == forms["jsonl"].stdout
    report = json.loads(forms["json"].stdout)
    assert (report["ok"], report["deep"], report["snapshots"], report["rows_read"]) == (False, True, 2, 1)
    assert report["findings"] == [
        {
            "kind": "lost",
            "is_fault": True,
            "path": str(lost),
            "bytes": None,
            "message": "the data file is missing",
            "affects": [{"branch": "main", "kind": "snapshot", "tag": None, "first_id": 1, "last_id": 2}],
        }
    ]
    (row,) = csv.DictReader(forms["csv"].stdout.decode().splitlines())
    assert (row["severity"], row["path"], row["affects"]) == ("fault", str(lost), "snapshots 1 to 2")


def test_advice_alone_is_a_success(make):
    done = check(make(*(rows(id) for id in range(5))))
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.startswith(b"small-files: ")


def test_the_status_survives_a_closed_pipe(make):
    root = make(rows(1))
    added_by(root, 1)[0].unlink()
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([COMMAND, "check", root], stdout=writer, stderr=subprocess.PIPE, env=environment())
    os.close(writer)
    assert done.returncode == 1


def test_a_terminal_gets_no_control_characters_and_no_flood(make):
    root = make([{"id": id, "v": f"\x1b[31m{id}"} for id in range(50)], partitions=["v"])
    (root / "tag").mkdir()
    (root / "tag/tag-\x1b[2J").write_bytes((root / "snapshot/snapshot-1").read_bytes())
    for path in added_by(root, 1):
        path.unlink()
    shown = on_terminal("check", root)
    assert "\x1b" not in shown
    assert (shown.count("lost: "), on_terminal("check", root, "--all").count("lost: ")) == (40, 50)
    assert "To see 10 more findings, use --all." in shown


def test_a_store_is_listed_and_no_data_file_is_asked_for(make, serve):
    root = make(*(rows(id) for id in range(4)))
    objects = objects_in(root, "t")
    lost, short = (f"t/bucket-0/{added_by(root, id)[0].name}" for id in (2, 3))
    server = serve(S3(objects))
    assert cpaimon(s3_options(server), "check", "s3://lake/t").returncode == 0
    assert [each.path for each in server.requests if each.path.endswith(".parquet")] == []
    assert "; read 4 rows" in cpaimon(s3_options(server), "check", "s3://lake/t", "--deep").stdout

    del objects[lost]
    objects[short] = objects[short][:9]
    done = cpaimon(s3_options(server), "check", "s3://lake/t", "--format", "json")
    found = [(each["kind"], each["path"]) for each in json.loads(done.stdout)["findings"]]
    assert (done.returncode, found) == (1, [("lost", f"s3://lake/{lost}"), ("short", f"s3://lake/{short}")])


def test_a_file_that_is_denied_is_not_called_lost(make, serve):
    root = make(rows(1), rows(2))
    store, denied = S3(objects_in(root, "t")), added_by(root, 1)[0].name
    server = serve(lambda request: xml_error(403, "AccessDenied") if denied in request.path else store(request))
    done = cpaimon(s3_options(server), "check", "s3://lake/t", "--deep", "--format", "json")
    report = json.loads(done.stdout)
    assert ([each["kind"] for each in report["findings"]], report["rows_read"]) == (["unreadable"], 1)
    assert "the-secret" not in done.stdout + done.stderr
