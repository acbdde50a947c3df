import random


def inputs():
    rng = random.Random(1)
    for _ in range(30):
        yield rng.randbytes(4 * rng.choice([5, 40]))
