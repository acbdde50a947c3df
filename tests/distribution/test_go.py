import json
import shutil
import signal
import subprocess

from support.installed import install
from support.paths import EXAMPLE_WAREHOUSE, ROOT


def test_go_gets_arrow_records(tmp_path):
    variables = install(tmp_path / "prefix")
    folder = shutil.copytree(ROOT / "examples/go", tmp_path / "program")
    subprocess.run(["go", "build", "-o", "read_table"], cwd=folder, env=variables, check=True)

    def start(*flags, table="shop.orders"):
        words = [folder / "read_table", *flags, EXAMPLE_WAREHOUSE, table]
        return subprocess.Popen(words, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def rows(*flags):
        return [json.loads(line) for line in start(*flags).communicate(timeout=60)[0].splitlines()]

    assert {row["item"] for row in rows("-filter", "amount > 100")} == {"espresso machine", "grinder", "cups"}
    assert [row["_row_kind"] for row in rows("-changes", "-filter", "id = 3")] == ["+I", "-D"]
    assert "nothing" in start(table="shop.nothing").communicate(timeout=60)[1]
    with start("-changes", "-follow") as follower:
        lines = [follower.stdout.readline() for _ in range(12)]
        follower.send_signal(signal.SIGINT)
        assert (json.loads(lines[-1])["_snapshot_id"], follower.wait(60)) == (3, 0)
