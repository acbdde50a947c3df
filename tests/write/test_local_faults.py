"""Each allocation and each call to the system is spoiled in turn, while a job writes a table or keeps one up."""

import os
import random
import tempfile
import time
from dataclasses import replace

import pytest
from support.upkeep_jobs import UPKEEP, UpkeepTrial
from support.write_jobs import EFFORT, FOR_GOOD, JOBS, SEED, Job, LocalPlace, Sweep, Trial, sample

STATUSES = {
    "allocation": {"no_memory", "unknown_outcome"},
    "call": {"io", "unknown_outcome"},
    "full disk": {"io", "unknown_outcome"},
    "cancel": {"cancelled"},
    "kill": {"killed"},
}
# The kind, whether it lasts, and the size of a sample.
FAULTS = [
    ("allocation", False, 12),
    ("allocation", True, 4),
    ("call", False, 6),
    ("call", True, 3),
    ("full disk", True, 6),
    ("cancel", False, 3),
    ("kill", False, 3),
]


@pytest.fixture
def place(tmp_path):
    """In memory where that can be had, since a sweep makes and deletes many small files."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else tmp_path) as folder:
        yield LocalPlace(folder)


def threads_for(kind):
    return int(os.environ.get("CPAIMON_TEST_THREADS", "1" if kind == "allocation" else "3"))


def sweep_faults(trial, name, kind, lasts, count):
    sweep = Sweep()
    total = trial.start((kind, 0, 0)).count
    trial.driver.run([["close"]])
    if (name, kind) == ("clean", "full disk"):
        assert total == 0  # It needs no space.
        return
    for number in sample(total, count, f"{name} {kind} {lasts}"):
        fault = (kind, number, FOR_GOOD if lasts else number)
        outcome = trial.start(fault)
        with sweep.case(trial, fault, outcome):
            assert outcome.status in {"ok", *STATUSES[kind]}
            if kind == "full disk" and outcome.status != "ok":
                assert "the disk is full" in outcome.message
            # Deleting a file takes memory and calls too, but no space.
            spoils_deletes = kind in ("allocation", "call") and (
                lasts or trial.job.rewrites or outcome.call == "unlink"
            )
            trial.judge(outcome, spoils_deletes, reuses_writers=(number + SEED) % 2 == 0)
    sweep.end()


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(("kind", "lasts", "count"), FAULTS)
def test_commits_are_whole_and_a_rerun_is_harmless(place, driver, tmp_path, job, kind, lasts, count):
    sweep_faults(Trial(JOBS[job], place, driver, tmp_path, threads_for(kind)), job, kind, lasts, count)


@pytest.mark.parametrize(
    ("job", "kind", "lasts"), [(job, *FAULTS[i - 1][:2]) for job in UPKEEP for i in sample(len(FAULTS), 1, job)]
)
def test_upkeep_loses_nothing_and_a_rerun_finishes_it(place, driver, tmp_path, job, kind, lasts):
    sweep_faults(UpkeepTrial(UPKEEP[job], place, driver, tmp_path, threads_for(kind)), job, kind, lasts, 2)


def test_a_commit_that_cannot_be_synced_is_not_acknowledged(place, driver, tmp_path):
    trial, statuses = Trial(Job("aw ac"), place, driver, tmp_path), []
    for number in range(1, trial.start(("full disk", 0, 0)).count + 1):
        driver.run([["close"]])
        outcome = trial.start(("full disk", number, FOR_GOOD))
        statuses += [outcome.status] * (outcome.call == "fsync")
    assert (set(statuses), statuses[-1]) == ({"io", "unknown_outcome"}, "unknown_outcome")


@pytest.mark.parametrize("job", JOBS)
def test_a_job_that_is_killed_at_random_again_and_again_commits_each_part_once(place, driver, tmp_path, job):
    trial = Trial(replace(JOBS[job], plan=" ".join([JOBS[job].plan] * 3)), place, driver, tmp_path, threads=3)
    chance, steps, kills = random.Random(f"{SEED} {job}"), trial.steps(), 0
    while kills < min(3 * EFFORT, 200):
        place.clear()
        shown = 0
        while shown < len(trial.states) - 1:
            driver.send(steps)
            done = len(driver.process.stdout.read(chance.randrange(1, len(steps) + 1)))
            time.sleep(chance.expovariate(2000))
            driver.process.kill()
            outcome = driver.receive()
            driver.stop(-9)
            acknowledged = sum(step[0] == "commit" for step in steps[: done + outcome.steps])
            before, shown = shown, trial.commits_shown() or 0
            assert outcome.message == ""
            assert max(before, acknowledged) <= shown <= max(before, acknowledged + 1)
            kills += outcome.status == "killed"
    print(f"{kills} faults")
