"""Each target on its seeds, on seeded mutations of them, and on every input that once found a fault."""

import random
import subprocess
from pathlib import Path

import pytest
import seeds
from support.paths import DRIVERS

MUTATIONS = 300


def mutate(seed, rng):
    damaged = bytearray(seed or b"\0")
    for _ in range(rng.choice((1, 1, 3, 8))):
        damaged[rng.randrange(len(damaged))] = rng.choice((0, 1, 0x7F, 0x80, 0xFF, rng.randrange(256)))
    return damaged


@pytest.mark.parametrize("target", seeds.TARGETS)
def test_no_input_is_a_finding(target, tmp_path):
    paths = seeds.write(target, tmp_path)
    assert paths
    rng = random.Random(target)
    mutants = [tmp_path / f"mutant-{number}" for number in range(MUTATIONS)]
    for mutant in mutants:
        mutant.write_bytes(mutate(rng.choice(paths).read_bytes(), rng))
    inputs = [*paths, *mutants, *sorted((Path(__file__).parent / "regressions" / target).glob("*"))]
    done = subprocess.run([DRIVERS / f"{target}_fuzzer", *inputs], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"{done.stdout.splitlines()[-1:]}\n{done.stderr}"
    assert len(done.stdout.splitlines()) == len(inputs)
