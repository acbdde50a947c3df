"""What a key table's changes come to, however a writer chose to spell them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

Change = tuple[str, str, str]  # Its kind, key and row.


def upserts(changes: Sequence[Change]) -> list[str]:
    """What a sink that stores rows by key is left with."""
    last = {key: f"has {row}" if kind[0] == "+" else f"lacks {key}" for kind, key, row in changes}
    return sorted(last.values())


def net_effect(changes: Sequence[Change]) -> list[str]:
    """For a changelog with before-images: the rows that come and go, and that each key's end in the right one."""
    net: Counter[tuple[str, str]] = Counter()
    for kind, key, row in changes:
        net[key, row] += 1 if kind[0] == "+" else -1
    changed = {key for (key, _), count in net.items() if count}
    lines = sorted(f"{count:+} {row}" for (_, row), count in net.items() if count)
    return lines + upserts([change for change in changes if change[1] in changed])
