import random


def inputs():
    rng = random.Random(1)
    for types in range(160):
        yield bytes([types]) + rng.randbytes(2 + 3 * rng.choice([0, 1, 4]))
