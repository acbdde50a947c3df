from __future__ import annotations

from . import _native


class Compaction:
    _handle: _native.TableHandle
