"""Each request is spoiled in turn, while a job creates a table in a store and commits to it, or keeps one up."""

import cpaimon
import pytest
from support.storage import serve
from support.upkeep_jobs import UPKEEP, UpkeepTrial
from support.writable_stores import (
    DENIED,
    DROPPED,
    KINDS,
    LATE_ERROR,
    LOST_REPLY,
    OBJECT_STORES,
    SENT_TWICE,
    THROTTLED,
    open_store,
)
from support.write_jobs import EFFORT, JOBS, SEED, Job, Sweep, Trial, sample

__all__ = ["serve"]

# What becomes of one request, and of all later ones.
SURVIVED = [(DROPPED, None), (THROTTLED, None), (LOST_REPLY, None), (LATE_ERROR, None), (SENT_TWICE, None)]
FATAL = [(DENIED, None), (DROPPED, DROPPED), (LOST_REPLY, DROPPED), (LOST_REPLY, LOST_REPLY), (LATE_ERROR, DENIED)]
STATUSES = {"ok", "denied", "unreachable", "io", "unknown_outcome"}


class StorePlace:
    def __init__(self, store):
        self.store, self.warehouse, self.table = store, store.root, "db.t"
        self.options = store.options | {"http.retry-delay": "1 ms", "http.max-retries": "2"}

    def clear(self):
        self.store.fill({})

    def files(self):
        return list(self.store.files())

    def save(self):
        return self.store.files()

    def restore(self, files):
        self.store.fill(files)


def sweep_requests(trial, faults, count, where=lambda request: True):
    store, sweep = trial.place.store, Sweep()
    trial.reset()
    trial.driver.run([*trial.steps(), ["close"]])
    total = sum(map(where, store.server.requests))
    for turn in sample(total * len(faults), count, f"{trial.job.options} {total} {store.root}"):
        number, (fault, then) = (turn - 1) // len(faults), faults[turn % len(faults)]
        trial.reset()
        store.faults.spoil(0, fault, then, NthRequest(number, where))
        outcome = trial.driver.run(trial.steps())
        struck = store.faults.where.struck
        store.faults.mend()
        with sweep.case(trial, (number, fault, then, struck), outcome):
            assert outcome.status in ({"ok"} if (fault, then) in SURVIVED else STATUSES)
            spoils_deletes = then is not None or (fault == DENIED and struck.startswith("DELETE"))
            # An upload cannot be aborted if its id never arrived. It then has no part.
            assert spoils_deletes or not any(store.handler.uploads.values())
            # Prepared files stay if it cannot be found out whether the table has them already.
            spoils_deletes |= outcome.status != "ok" and trial.steps()[outcome.steps][0] == "hand over"
            trial.judge(outcome, spoils_deletes, reuses_writers=(number + SEED) % 2 == 0)
    sweep.end()


class NthRequest:
    def __init__(self, number, where):
        self.left, self.where, self.struck = number + 1, where, ""

    def __call__(self, request):
        self.left -= self.where(request)
        if self.left == 0:
            self.struck = f"{request.method} {request.target}"
        return self.left == 0


# Every job on S3, and one on each other store.
CASES = [*(("s3", job) for job in JOBS), *((kind, "dynamic, overtaken") for kind in KINDS if kind != "s3")]


@pytest.mark.parametrize(("kind", "job"), CASES if EFFORT > 1 else CASES[-5:])
def test_commits_are_whole_and_a_rerun_is_harmless(serve, driver, tmp_path, kind, job):
    trial = Trial(JOBS[job], StorePlace(open_store(kind, serve)), driver, tmp_path, threads=2)
    sweep_requests(trial, SURVIVED + FATAL, 3)


UPKEEP_CASES = [*(("s3", job) for job in UPKEEP), *((kind, "write and expire") for kind in KINDS if kind != "s3")]


@pytest.mark.parametrize(("kind", "job"), [UPKEEP_CASES[i - 1] for i in sample(len(UPKEEP_CASES), 3, "upkeep")])
def test_upkeep_loses_nothing_and_a_rerun_finishes_it(serve, driver, tmp_path, kind, job):
    trial = UpkeepTrial(UPKEEP[job], StorePlace(open_store(kind, serve)), driver, tmp_path, threads=2)
    sweep_requests(trial, SURVIVED + FATAL, 2)


@pytest.mark.parametrize("kind", KINDS if EFFORT > 1 else ["s3"])
def test_a_data_file_that_is_uploaded_in_parts(serve, driver, tmp_path, kind):
    job = Job("ow oc", options={"file.compression": "none", "metadata.stats-mode": "none"}, text_size=200_000)
    trial = Trial(job, StorePlace(open_store(kind, serve)), driver, tmp_path, threads=2)
    assert max(map(len, trial.place.store.files().values())) > 8 << 20
    faults = [(LOST_REPLY, None), (DROPPED, None), (DENIED, None), (LOST_REPLY, DROPPED)]
    sweep_requests(trial, faults, 2, lambda request: request.method != "GET" and "data-" in request.target)


@pytest.mark.parametrize("kind", OBJECT_STORES)
def test_a_store_that_ignores_conditional_puts_gets_no_file(serve, kind):
    store = open_store(kind, serve)
    cpaimon.connect(store.root, options=store.options).create_table("db.t", "a INT")
    before, store.handler.ignores_conditions = store.files(), True
    catalog = cpaimon.connect(store.root, options=store.options)
    for change in (
        lambda: catalog.create_table("db.other", "a INT"),
        lambda: catalog.table("db.t").add_column("b", "INT"),
        lambda: catalog.table("db.t").write([{"a": 1}]),
        lambda: catalog.table("db.t").overwrite([]),
    ):
        with pytest.raises(cpaimon.UnsupportedError, match="ignores conditional puts"):
            change()
        assert store.files() == before
