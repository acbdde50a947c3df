from support.paths import ROOT

SAMPLES = ROOT / "tests/scan/splits"


def inputs():
    for path in sorted(SAMPLES.glob("java-*")):
        yield path.read_bytes()
    for path in sorted(SAMPLES.glob("version-*")):
        yield path.read_bytes()[:-4]
