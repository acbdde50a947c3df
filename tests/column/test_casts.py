"""Every cast against Java Paimon's own results, which RecordCasts.java prints.

java_casts.tsv.xz holds those of seed 1 with 6 random values a pair. CPAIMON_CAST_ANSWERS names a
longer recording to use instead.
"""

import lzma
import os
import subprocess
from pathlib import Path

from support.paths import DRIVERS


def recorded_lines():
    if longer := os.environ.get("CPAIMON_CAST_ANSWERS"):
        return Path(longer).read_text().splitlines()
    return lzma.decompress(Path(__file__).with_name("java_casts.tsv.xz").read_bytes()).decode().splitlines()


def test_casts_give_javas_results():
    cases = [line.split("\t") for line in recorded_lines()]
    questions = "".join(f"{question}\n" for question, _ in cases)
    run = subprocess.run([DRIVERS / "column_cast_driver"], input=questions, text=True, capture_output=True, check=True)
    answers = run.stdout.splitlines()
    assert len(answers) == len(cases) > 10_000

    wrong = []
    for (question, expected), answer in zip(cases, answers):
        if question.startswith("="):
            types = question
        if answer != expected:
            wrong.append(f"{types}: {question} gave {answer}, not {expected}")
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(wrong[:: len(wrong) // 40 + 1])
